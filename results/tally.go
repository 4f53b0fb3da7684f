package results

import (
	"slices"
	"time"
)

// loopBelow is the share of distinct 4-grams under which an output counts as a loop.
const loopBelow = 0.5

func (s *Sample) loops() bool { return s.Distinct != nil && *s.Distinct < loopBelow }

// A span is the decoding of one or more samples: everything after the first step.
type span struct {
	tokens, steps int
	time          time.Duration
	stepsUnknown  bool
}

// decoding returns the sample's span. Whatever arrived with the first token is outside it, since
// the time that it took cannot be told from the prefill's.
func (s *Sample) decoding() span {
	var total span
	start := s.Deliveries[0].At
	for _, d := range s.Deliveries {
		if d.At > start {
			total = total.plus(span{d.Tokens, d.Steps, 0, d.Steps == 0})
			total.time = d.At - start
		}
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
	stepsMerged           bool // some delivery held the drafts of several steps
}

func tallyDrafts(samples []*Sample) (t draftTally) {
	for _, s := range samples {
		for _, d := range s.Deliveries {
			t.drafted, t.accepted = t.drafted+d.Drafted, t.accepted+d.Accepted
			if d.Steps != 1 {
				t.stepsMerged = t.stepsMerged || d.Drafted > 0
				continue
			}
			for len(t.draftedAt) < d.Drafted {
				t.draftedAt, t.acceptedAt = append(t.draftedAt, 0), append(t.acceptedAt, 0)
			}
			for i := range d.Drafted {
				t.draftedAt[i]++
			}
			for i := range d.Accepted {
				t.acceptedAt[i]++
			}
		}
	}
	return t
}

// gaps returns the milliseconds between successive deliveries, sorted.
func gaps(samples []*Sample) (all []float64) {
	for _, s := range samples {
		for i, d := range s.Deliveries[1:] {
			all = append(all, milliseconds(d.At-s.Deliveries[i].At))
		}
	}
	slices.Sort(all)
	return all
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
