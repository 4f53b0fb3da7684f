package completions

import (
	"time"

	"github.com/decodebench/decodebench/engine"
)

// timings are llama.cpp's running account of a request, which other servers have taken up.
type timings struct {
	Cached      *int    `json:"cache_n"`
	Prompt      int     `json:"prompt_n"`
	PromptMS    float64 `json:"prompt_ms"`
	Predicted   int     `json:"predicted_n"`
	PredictedMS float64 `json:"predicted_ms"`
	Drafted     int     `json:"draft_n"`
	Accepted    int     `json:"draft_n_accepted"`
	// Verifications marks mesh-llm, whose Prompt includes the cached tokens.
	Verifications *int `json:"native_mtp_verifications"`
}

// A stepLog keeps the last timings of each step that the stream showed.
type stepLog []timings

// add relies on the tokens of one step sharing their time.
func (l *stepLog) add(t timings) {
	if n := len(*l); n > 0 && (*l)[n-1].PredictedMS == t.PredictedMS {
		(*l)[n-1] = t
	} else {
		*l = append(*l, t)
	}
}

func (l stepLog) result() engine.Result {
	result := engine.Result{CachedTokens: engine.UnknownCount}
	if len(l) == 0 {
		return result
	}
	last := l[len(l)-1]
	result.PromptTokens = last.Prompt
	result.Prefill, result.Decode = duration(last.PromptMS), duration(last.PredictedMS)
	if last.Cached != nil {
		if result.CachedTokens = *last.Cached; last.Verifications == nil {
			result.PromptTokens += *last.Cached
		}
	}
	totals := &engine.Totals{Steps: max(0, last.Predicted-1-last.Accepted), Drafted: last.Drafted, Accepted: last.Accepted}
	if last.Verifications != nil { // more, if accepted drafts were thrown away
		totals.Steps = max(totals.Steps, *last.Verifications)
	}
	if len(l) == 1+totals.Steps && l[0].Drafted == 0 {
		totals.DraftedAt, totals.AcceptedAt = l.byPosition()
	}
	result.Totals = totals
	return result
}

// byPosition needs every step to have been shown.
func (l stepLog) byPosition() (draftedAt, acceptedAt []int) {
	const absurd = 1 << 12
	for i, t := range l[1:] {
		drafted, accepted := t.Drafted-l[i].Drafted, t.Accepted-l[i].Accepted
		if accepted < 0 || accepted > drafted || drafted > absurd {
			return nil, nil
		}
		for position := range drafted {
			if position == len(draftedAt) {
				draftedAt, acceptedAt = append(draftedAt, 0), append(acceptedAt, 0)
			}
			if draftedAt[position]++; position < accepted {
				acceptedAt[position]++
			}
		}
	}
	return draftedAt, acceptedAt
}

func duration(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
