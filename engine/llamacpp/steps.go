package llamacpp

import (
	"slices"

	"github.com/decodebench/decodebench/engine"
)

// A stepper turns events into steps. The server counts no steps, sends each token of a step as an
// event of its own, and sends none for a token that is part of a character. But every step makes
// one token besides the drafts that it accepts, so steps are always tokens less accepted drafts.
type stepper struct {
	depth   int // the most that a step drafts, or UnknownCount
	deliver func(engine.Delivery)

	done    timings         // the counts at the end of the last delivery
	pending engine.Delivery // the text and ids since then
	// uncounted is the number of events that came without counts, as some forks send them.
	uncounted int
}

func (s *stepper) take(e *event) {
	if e.Timings == nil || s.uncounted > 0 {
		if !e.Stop {
			s.uncounted++
			s.deliver(engine.Delivery{Tokens: 1, Text: e.Content, LogProbs: e.logProbs()})
		}
		return
	}
	d := &s.pending
	if len(d.LogProbs) == len(d.IDs) && !e.Stop {
		d.LogProbs = append(d.LogProbs, e.logProbs()...)
	}
	d.Text, d.IDs = d.Text+e.Content, append(d.IDs, e.Tokens...)
	d.Tokens, d.Drafted, d.Accepted = e.Timings.Predicted-s.done.Predicted, e.Timings.Drafted-s.done.Drafted, e.Timings.Accepted-s.done.Accepted
	d.Steps = d.Tokens - d.Accepted
	whole := d.Steps > 0 && (s.depth < 1 || d.Drafted <= d.Steps*s.depth)
	if d.Tokens < 1 || !whole && !e.Stop {
		return
	}
	if !whole { // the limit fell inside the last step
		d.Steps = min(d.Tokens, max(1, d.Steps, (d.Drafted+s.depth-1)/max(1, s.depth)))
	}
	if len(d.IDs) != d.Tokens {
		d.IDs, d.LogProbs = nil, nil
	}
	s.deliver(*d)
	s.done, s.pending = *e.Timings, engine.Delivery{IDs: d.IDs[:0]}
}

func (e *event) logProbs() [][]engine.LogProb {
	if len(e.Probabilities) != 1 || len(e.Probabilities[0].Top) == 0 {
		return nil
	}
	return [][]engine.LogProb{e.Probabilities[0].Top}
}

// settle returns what the last event's timings add to a stream that had no counts.
func (s *stepper) settle(final *timings) (recount []int, totals *engine.Totals) {
	if s.uncounted == 0 {
		return nil, nil
	}
	recount = slices.Repeat([]int{1}, s.uncounted)
	recount[s.uncounted-1] += max(0, final.Predicted-s.uncounted) // those that were parts of characters
	totals = &engine.Totals{Steps: final.Predicted - 1 - final.Accepted, Drafted: final.Drafted, Accepted: final.Accepted}
	for _, depth := range final.ByDepth {
		totals.DraftedAt, totals.AcceptedAt = append(totals.DraftedAt, depth.Drafted), append(totals.AcceptedAt, depth.Accepted)
	}
	return recount, totals
}
