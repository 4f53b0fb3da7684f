package results

import (
	"math"

	"github.com/montanaflynn/stats"
)

// clockTolerance is how far the engine's own decode time may be from ours without a warning.
const clockTolerance = 0.05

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
		c.StepMS = new(milliseconds(total.time) / float64(total.steps))
		c.TokensPerStep = new(float64(total.tokens) / float64(total.steps))
	}
	all := gaps(c.samples)
	median, _ := stats.Median(all) // these fail only on no input, and the cell has been timed
	rare, _ := stats.PercentileNearestRank(all, 99)
	c.GapP50MS, c.GapP99MS = &median, &rare
}

func (c *cellData) measureAcceptance() {
	t := tallyDrafts(c.samples)
	if t.drafted == 0 {
		c.unknown("nothing is drafted", "acceptance_rate", "acceptance_by_position")
		return
	}
	c.AcceptanceRate = new(float64(t.accepted) / float64(t.drafted))
	if t.stepsMerged {
		c.unknown("the engine does not report each step's drafts", "acceptance_by_position")
		return
	}
	for i, drafted := range t.draftedAt {
		c.AcceptanceByPosition = append(c.AcceptanceByPosition, float64(t.acceptedAt[i])/float64(drafted))
	}
}

// measurePrefill takes prefill_tps over every token computed for the cell, the document's too, and
// ttft_ms over the samples, which find the document in the cache.
func (c *cellData) measurePrefill() {
	var prefill span
	for _, s := range c.requests {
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
		theirs.time += s.EngineDecode
		// The engine's clock starts after one step, however many steps we received together.
		for _, d := range s.Deliveries[1:] {
			theirs.tokens += d.Tokens
		}
		theirs.tokens += max(0, s.Deliveries[0].Steps-1) * s.Deliveries[0].Tokens / max(1, s.Deliveries[0].Steps)
	}
	c.EngineDecodeTPS = new(theirs.rate())
	if math.Abs(*c.EngineDecodeTPS / *c.DecodeTPS - 1) > clockTolerance {
		c.warn("The engine's own clock is over %.0f%% from decodebench's (see engine_decode_tps); deliveries may be buffered or the machine busy, so raise --tokens or lower --threads.",
			100*clockTolerance)
	}
}

func (c *cellData) measureMemory() {
	reported := c.samples[len(c.samples)-1].Reported
	c.KVBytes = c.best("kv_bytes", reported.KV, c.computed.KV)
	c.KVAllocatedBytes = c.best("kv_allocated_bytes", reported.KVAllocated, c.computed.KVAllocated)
	c.RecurrentBytes = c.best("recurrent_bytes", reported.Recurrent, c.computed.Recurrent)
	c.DraftKVBytes = c.best("draft_kv_bytes", reported.DraftKV, c.computed.DraftKV)
	c.PeakRSSBytes = c.peak("peak_rss_bytes", func(s *Sample) *Peak { return s.PeakRSS })
	if c.Backend == "cpu" {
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
