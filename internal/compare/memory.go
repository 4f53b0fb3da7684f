package compare

import (
	"math"

	"github.com/montanaflynn/stats"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/results"
)

// testMemory judges a curve's memory at its longest context, where it is greatest.
func (j *judge) testMemory(c *curve) {
	growth := func(duels []duel, of func(duel) results.Observation) float64 {
		var grew []float64
		for _, d := range duels {
			if of(d).Grew != nil {
				grew = append(grew, *of(d).Grew)
			}
		}
		median, _ := stats.Median(grew) // NaN if there is none
		return median
	}
	if loss := reduce(c.duels(), func(duels []duel) float64 { return growth(duels, headOf) - growth(duels, baseOf) }); len(loss) > 1 || len(loss) > 0 && !j.stored {
		t := j.add(configs.MemoryGrowth, difference(math.NaN()), loss, c.pairs...)
		t.Base, t.Head = known(growth(c.allDuels(), baseOf)), known(growth(c.allDuels(), headOf))
	}
	p := c.longest()
	if p.base.AllocatedContext != p.head.AllocatedContext || c.lostLongest {
		j.note("Where the sides did not allocate the same context, their memory is not compared; give both the same --context or --allocate.")
		return
	}
	if base, head := p.base.summary.KVAllocatedBytes, p.head.summary.KVAllocatedBytes; base != nil && head != nil && *base > 0 && *head > 0 {
		t := j.add(configs.KVAllocated, moreIsWorse, series{0: math.Log(float64(*head) / float64(*base))}, p)
		t.exact, t.Launches, t.Base, t.Head = true, p.speed.Launches, new(float64(*base)), new(float64(*head))
	}
	j.testPeak(configs.PeakRSS, p, func(o results.Observation) *results.Peak { return o.PeakRSS })
	j.testPeak(configs.PeakDevice, p, func(o results.Observation) *results.Peak {
		if o.PeakDevice == nil && o.Reported.Device != nil {
			return &results.Peak{Bytes: *o.Reported.Device}
		}
		return o.PeakDevice
	})
}

func (j *judge) testPeak(metric string, p *pair, reading func(results.Observation) *results.Peak) {
	peak := func(duels []duel, of func(duel) results.Observation) (largest float64) {
		for _, d := range duels {
			if r := reading(of(d)); r != nil {
				largest = max(largest, float64(r.Bytes))
			}
		}
		return largest
	}
	if loss := reduce(p.duels, func(duels []duel) float64 { return math.Log(peak(duels, headOf) / peak(duels, baseOf)) }); len(loss) > 0 {
		t := j.add(metric, moreIsWorse, loss, p)
		t.Base, t.Head = new(peak(p.all, baseOf)), new(peak(p.all, headOf))
	}
}
