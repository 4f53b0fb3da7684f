package results

import (
	"time"

	"github.com/montanaflynn/stats"
)

// A Turn is what a sample of the multi-turn workload adds.
type Turn struct {
	// Held is how many of the prompt's tokens the engine had been through before.
	Held int `json:"held,omitempty"`
	// A prime has these instead: the times to save and restore the state that it left, and its size.
	Save       time.Duration `json:"save_ns,omitempty"`
	Restore    time.Duration `json:"restore_ns,omitempty"`
	StateBytes int64         `json:"state_bytes,omitempty"`
}

// Latency returns the time from the request to its last token.
func (s *Sample) Latency() time.Duration { return s.Deliveries[len(s.Deliveries)-1].At }

// meanOver returns the mean of a figure over the samples that have it, or nil.
func meanOver(samples []*Sample, figure func(*Sample) (value float64, known bool)) *float64 {
	var values []float64
	for _, s := range samples {
		if value, known := figure(s); known {
			values = append(values, value)
		}
	}
	if mean, err := stats.Mean(values); err == nil {
		return &mean
	}
	return nil
}

func (c *cellData) measureCalls() {
	c.LatencyMS = meanOver(c.samples, func(s *Sample) (float64, bool) { return milliseconds(s.Latency()), true })
	c.ValidShare = meanOver(c.samples, func(s *Sample) (float64, bool) {
		if s.Valid != nil && *s.Valid {
			return 1, true
		}
		return 0, s.Valid != nil
	})
	if c.ValidShare == nil {
		c.unknown("the workload is not tool-call", "valid_share")
	} else if *c.ValidShare < 1 {
		c.warn("Some tool calls are not valid under their schema; run decodebench check, or raise --tokens if they were cut short.")
	}
}

func (c *cellData) measureTurns() {
	if c.samples[0].Turn == nil {
		c.unknown("the workload is not multi-turn", "reprefilled_tokens", "save_ms", "restore_ms", "state_bytes")
		return
	}
	c.ReprefilledTokens = meanOver(c.samples, func(s *Sample) (float64, bool) {
		if s.Turn == nil || s.CachedTokens < 0 {
			return 0, false
		}
		return float64(max(0, s.Turn.Held-s.CachedTokens)), true
	})
	saved := func(figure func(*Turn) float64) *float64 {
		return meanOver(c.requests, func(s *Sample) (float64, bool) {
			if s.Turn == nil || s.Turn.Save == 0 {
				return 0, false
			}
			return figure(s.Turn), true
		})
	}
	c.SaveMS = saved(func(t *Turn) float64 { return milliseconds(t.Save) })
	c.RestoreMS = saved(func(t *Turn) float64 { return milliseconds(t.Restore) })
	if bytes := saved(func(t *Turn) float64 { return float64(t.StateBytes) }); bytes != nil {
		c.StateBytes = new(int64(*bytes))
	} else {
		c.unknown("the engine cannot save its state", "save_ms", "restore_ms", "state_bytes")
	}
}
