package results

import (
	"math"

	"github.com/montanaflynn/stats"
)

const (
	// clockTolerance is how far the engine's own decode time may be from ours without a warning.
	clockTolerance = 0.05
	// leastPlaced is the share of drafts whose position must be known for acceptance_by_position.
	leastPlaced = 0.9
)

func (c *cellData) measureRate() {
	units := c.byRound()
	if len(units) == 1 {
		units = c.bySample()
		c.warn("The figures come from a single launch, and another may differ by more than the interval says; raise --budget or --runs.")
	}
	rate := units.rate()
	c.DecodeTPS, c.DecodeTPSLow, c.DecodeTPSHigh = &rate.estimate, rate.low, rate.high
	if rate.low == nil {
		c.unknown("there is only one sample", "decode_tps_low", "decode_tps_high")
	}
}

func (c *cellData) measureSteps() {
	if total := c.byRound().total(); total.stepsUnknown {
		c.unknown("the engine does not report its steps", "step_ms", "tokens_per_step")
	} else {
		c.StepMS = new(milliseconds(total.time) / total.steps)
		c.TokensPerStep = new(float64(total.tokens) / total.steps)
	}
	median, rare := medianAndRare(gaps(c.samples))
	c.GapP50MS, c.GapP99MS = &median, &rare
}

func (c *cellData) measureAcceptance() {
	t := tallyDrafts(c.samples)
	if !t.told && c.Draft != 0 {
		c.warn("The server does not say whether it speculates, so the draft depth is not confirmed; use its own kind of --engine if there is one.")
		return
	}
	if t.drafted == 0 {
		c.unknown("nothing is drafted", "acceptance_rate", "acceptance_by_position")
		return
	}
	c.AcceptanceRate = new(float64(t.accepted) / float64(t.drafted))
	if float64(t.placed) < leastPlaced*float64(t.drafted) {
		c.unknown("the engine does not report each step's drafts", "acceptance_by_position")
		return
	}
	for i, drafted := range t.draftedAt {
		if drafted <= 0 {
			break
		}
		c.AcceptanceByPosition = append(c.AcceptanceByPosition, float64(t.acceptedAt[i])/float64(drafted))
	}
}

// measurePrefill takes prefill_tps over every token computed for the cell, the document's too, and
// ttft_ms over the samples, which find the document in the cache.
func (c *cellData) measurePrefill() {
	var prefill span
	for _, s := range c.requests {
		if s.CachedTokens < 0 {
			c.unknown("the engine does not say how much of a prompt it had cached", "prefill_tps")
			prefill = span{}
			break
		}
		prefill = prefill.plus(span{tokens: s.PromptTokens - s.CachedTokens, time: s.Deliveries[0].At})
	}
	if prefill.tokens > 0 && prefill.time > 0 {
		c.PrefillTPS = new(prefill.rate())
	} else {
		c.unknown("every prompt token came from the cache", "prefill_tps")
	}
	var waits []float64
	for _, s := range c.samples {
		waits = append(waits, milliseconds(s.Deliveries[0].At))
	}
	mean, _ := stats.Mean(waits)
	c.TTFTMS = &mean
}

func (c *cellData) checkEngineClock() {
	var theirs span
	for _, s := range c.samples {
		if s.EngineDecode <= 0 {
			return
		}
		theirs = theirs.plus(span{tokens: s.tokens() - 1, time: s.EngineDecode})
	}
	c.EngineDecodeTPS = new(theirs.rate())
	if math.Abs(*c.EngineDecodeTPS / *c.DecodeTPS - 1) > clockTolerance {
		c.warn("The engine's own clock is over %.0f%% from decodebench's (see engine_decode_tps); deliveries may be buffered or the machine busy, so raise --tokens or lower --threads.",
			100*clockTolerance)
	}
}

func (c *cellData) measureMemory() {
	reported := c.samples[len(c.samples)-1].Reported
	c.KVBytes = c.best("kv_bytes", reported.KV, c.planned.Computed.KV)
	c.KVAllocatedBytes = c.best("kv_allocated_bytes", reported.KVAllocated, c.planned.Computed.KVAllocated)
	c.RecurrentBytes = c.best("recurrent_bytes", reported.Recurrent, c.planned.Computed.Recurrent)
	c.DraftKVBytes = c.best("draft_kv_bytes", reported.DraftKV, c.planned.Computed.DraftKV)
	c.PeakRSSBytes = c.peak("peak_rss_bytes", func(s *Sample) *Peak { return s.PeakRSS })
	if c.PeakRSSBytes == nil {
		c.unknown("the engine's process is not decodebench's to watch", "peak_rss_bytes")
	}
	if c.PeakDeviceBytes = c.peak("peak_device_bytes", func(s *Sample) *Peak { return s.PeakDevice }); c.PeakDeviceBytes == nil {
		c.PeakDeviceBytes = c.best("peak_device_bytes", reported.Device, nil)
	}
	if c.Backend == "cpu" && c.PeakDeviceBytes == nil {
		c.unknown("the cpu backend uses no device", "peak_device_bytes")
	}
}

// best prefers the engine's figure to the one that the header implies.
func (c *cellData) best(field string, reported, computed *int64) *int64 {
	if reported != nil {
		c.Sources[field] = Reported
		return reported
	}
	if computed != nil {
		c.Sources[field] = Computed
	}
	return computed
}

// peak leaves out the way down, where the process still holds what a longer context touched.
func (c *cellData) peak(field string, of func(*Sample) *Peak) (largest *int64) {
	for _, s := range c.requests {
		if p := of(s); p != nil && !s.Down && (largest == nil || p.Bytes > *largest) {
			largest, c.Sources[field] = &p.Bytes, Measured
			if p.OfLaunch {
				c.Sources[field] = MeasuredOfLaunch
			}
		}
	}
	return largest
}
