package results

import "time"

// loopBelow is the share of distinct 4-grams under which an output counts as a loop.
const loopBelow = 0.5

// Loops reports whether the output repeats itself, which makes drafts far too easy.
func (s *Sample) Loops() bool { return s.Distinct != nil && *s.Distinct < loopBelow }

// burstGap is the share of a token's mean time within which deliveries count as arriving together.
const burstGap = 0.25

// A span is the decoding of one or more samples: everything after the first step.
type span struct {
	tokens       int
	steps        float64
	time         time.Duration
	stepsUnknown bool
}

func (s *Sample) tokens() (count int) {
	if s.digest != nil {
		return s.digest.tokens
	}
	for _, d := range s.Deliveries {
		count += d.Tokens
	}
	return count
}

// firstBurst returns how many deliveries arrived with the first token.
func (s *Sample) firstBurst() int {
	all := s.Deliveries
	together := time.Duration(burstGap * float64(all[len(all)-1].At-all[0].At) / float64(s.tokens()))
	n := 1
	for n < len(all) && all[n].At-all[n-1].At <= together {
		n++
	}
	return n
}

// decoding returns the sample's span. Whatever arrived with the first token is outside it, since
// the time that it took cannot be told from the prefill's.
func (s *Sample) decoding() (total span) {
	if s.digest != nil {
		return s.digest.decoding
	}
	first := s.firstBurst()
	steps := 0
	for _, d := range s.Deliveries[first:] {
		total.tokens, steps, total.stepsUnknown = total.tokens+d.Tokens, steps+d.Steps, total.stepsUnknown || d.Steps == 0
	}
	total.steps, total.time = float64(steps), s.Deliveries[len(s.Deliveries)-1].At-s.Deliveries[first-1].At
	if s.Totals != nil && s.Totals.Steps > 0 && total.tokens > 0 { // they cover all tokens but one
		total.steps, total.stepsUnknown = float64(s.Totals.Steps*total.tokens)/float64(s.tokens()-1), false
	}
	return total
}

func (s span) plus(t span) span {
	return span{s.tokens + t.tokens, s.steps + t.steps, s.time + t.time, s.stepsUnknown || t.stepsUnknown}
}

func (s span) rate() float64 { return float64(s.tokens) / s.time.Seconds() }

// A draftTally counts speculation.
type draftTally struct {
	drafted, accepted int
	// draftedAt[i] and acceptedAt[i] count the steps that drafted, and accepted, more than i.
	draftedAt, acceptedAt []int
	placed                int  // of the drafted tokens, how many are in draftedAt
	told                  bool // whether the engine counts steps at all
}

func tallyDrafts(samples []*Sample) (t draftTally) {
	for _, s := range samples {
		if s.digest != nil {
			t.add(s.digest.drafts)
			continue
		}
		if s.Totals != nil {
			t.drafted, t.accepted, t.told = t.drafted+s.Totals.Drafted, t.accepted+s.Totals.Accepted, true
			for i, drafted := range s.Totals.DraftedAt {
				t.place(i, drafted, s.Totals.AcceptedAt[i])
			}
			continue
		}
		for _, d := range s.Deliveries {
			t.drafted, t.accepted, t.told = t.drafted+d.Drafted, t.accepted+d.Accepted, t.told || d.Steps > 0 || d.Drafted > 0
			for i := 0; d.Steps == 1 && i < d.Drafted; i++ {
				t.place(i, 1, min(1, max(0, d.Accepted-i)))
			}
		}
	}
	return t
}

func (t *draftTally) add(other draftTally) {
	t.drafted, t.accepted, t.told = t.drafted+other.drafted, t.accepted+other.accepted, t.told || other.told
	for i, drafted := range other.draftedAt {
		t.place(i, drafted, other.acceptedAt[i])
	}
}

func (t *draftTally) place(position, drafted, accepted int) {
	if position == len(t.draftedAt) {
		t.draftedAt, t.acceptedAt = append(t.draftedAt, 0), append(t.acceptedAt, 0)
	}
	t.draftedAt[position] += drafted
	t.acceptedAt[position] += accepted
	t.placed += drafted
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
