package results

import (
	"cmp"
	"slices"

	"github.com/montanaflynn/stats"
)

// cacheMultiple is how many times the cache a step must read for memory to be what limits it.
const cacheMultiple = 2

// measureTraffic holds the bytes of a step against the bandwidth of the memory that they are in.
func (c *cellData) measureTraffic() {
	if c.BytesPerStep = c.planned.StepBytes; c.BytesPerStep == nil {
		c.unknown(cmp.Or(c.planned.StepBytesUnknown, "the model's GGUF is not known"), "bytes_per_step", "bandwidth_share")
		return
	}
	if cache := c.file.Header.Stamp.Host.CacheBytes; c.Backend == "cpu" && *c.BytesPerStep < cacheMultiple*cache {
		c.FitsInCache = true
		c.unknown("the model fits in the CPU's cache, or nearly, so memory does not limit it", "bandwidth_share", "bandwidth_gbps")
		return
	}
	switch c.BandwidthGBps = c.bandwidth(); {
	case c.BandwidthGBps == nil:
		c.unknown("the bandwidth of this backend's memory is not known", "bandwidth_share", "bandwidth_gbps")
	case c.StepMS == nil:
		c.unknown("the engine does not report its steps", "bandwidth_share")
	default:
		c.BandwidthShare = new(float64(*c.BytesPerStep) / *c.StepMS / 1e6 / *c.BandwidthGBps)
	}
}

// bandwidth returns the median reading beside the cell's samples, or the rated figure of its GPUs
// if they agree: a layer runs on one of them at a time.
func (c *cellData) bandwidth() *float64 {
	var readings []float64
	if c.Backend != "cpu" {
		for _, d := range c.file.Header.Stamp.Host.Devices {
			if d.Backend == c.Backend && d.BandwidthGBps != nil && !c.planned.Attached {
				readings = append(readings, *d.BandwidthGBps)
			}
		}
		if readings = slices.Compact(readings); len(readings) != 1 {
			return nil
		}
		return &readings[0]
	}
	for _, s := range c.requests {
		if s.BandwidthGBps > 0 {
			readings = append(readings, s.BandwidthGBps)
		}
	}
	if median, err := stats.Median(readings); err == nil {
		return &median
	}
	return nil
}

// priceDrafts sets what a draft cell's step costs in plain steps, and the acceptance that pays for it.
func (c *cellData) priceDrafts(plain *cellData) {
	cost := plain.steps(c).over(c.steps(plain))
	c.StepCost, c.StepCostLow, c.StepCostHigh = &cost.estimate, cost.low, cost.high
	if drafted := tallyDrafts(c.samples).drafted; drafted > 0 {
		c.BreakEvenAcceptance = new(max(0, cost.estimate-1) * c.byRound().total().steps / float64(drafted))
	}
}

// steps returns a series whose rate is steps a second, in the units that pair with another cell's.
func (c *cellData) steps(other *cellData) series {
	const parts = 1 << 10 // of a step, as a span may end inside one
	units := c.byRound()
	if min(c.Launches, other.Launches) < 2 {
		units = c.bySample()
	}
	for unit, s := range units {
		units[unit] = span{tokens: int(parts * s.steps), time: s.time}
	}
	return units
}
