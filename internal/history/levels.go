package history

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/results"
)

const (
	// enoughForOwnDrift is how many commits it takes for a series to show its own noise.
	enoughForOwnDrift = 8
	// leastVariance keeps figures that agree exactly from making any difference certain.
	leastVariance = 1e-6
	// falseMarkChance is the chance that noise alone marks a series.
	falseMarkChance = 0.01
	// mostOfAChange is the share that one step must have for a change to be put there.
	mostOfAChange = 0.75
)

// A level is the logarithm of speed at a commit. If a comparison ties it to an earlier one, it is
// that parent's level plus their paired ratio, which the machine's drift is no part of.
type level struct {
	link       // its variance is what it adds to its parent's
	parent int // −1 for none
}

type levels []level

func (t *track) levels(ids []string, chosenDrift *float64, host results.Host) (all levels) {
	position := map[string]int{}
	for i, id := range ids {
		position[id] = i
	}
	parents := map[int]int{} // the latest that each was compared with
	for commits := range t.links {
		base, hasBase := position[commits[0]]
		head, hasHead := position[commits[1]]
		if before, linked := parents[head]; hasBase && hasHead && base < head && (!linked || base > before) {
			parents[head] = base
		}
	}
	drift := t.drift(ids, chosenDrift, host)
	for i, id := range ids {
		if parent, linked := parents[i]; linked {
			step := pooled(t.links[[2]string{ids[parent], id}])
			all = append(all, level{link{all[parent].value + step.value, step.variance}, parent})
			continue
		}
		runs := t.measured(id)
		all = append(all, level{link{runs.Value, max(leastVariance, drift*drift/float64(runs.N))}, -1})
	}
	return all
}

func pooled(links []link) (mean link) {
	n := float64(len(links))
	for _, l := range links {
		mean.value, mean.variance = mean.value+l.value/n, mean.variance+l.variance/n/n
	}
	mean.variance = max(mean.variance, leastVariance)
	return mean
}

// drift returns the standard deviation of one run's speed. A long series shows it in the differences
// between neighbours, of which a few real changes, or a steady slope, move the median little.
func (t *track) drift(ids []string, chosen *float64, host results.Host) float64 {
	var steps, variances []float64
	for i, id := range ids {
		if variances = append(variances, t.readings[id][0].variance); i > 0 {
			steps = append(steps, t.readings[id][0].value-t.readings[ids[i-1]][0].value)
		}
	}
	within, _ := stats.Median(variances)
	switch {
	case chosen != nil:
		return math.Sqrt(within + *chosen**chosen/2)
	case len(ids) < enoughForOwnDrift:
		return math.Sqrt(within + math.Pow(compare.UsualDrift(host), 2)/2)
	}
	deviation, _ := stats.MedianAbsoluteDeviation(steps)
	const normalConsistency = 1.4826
	fewSteps := 1 + 8/float64(len(steps)) // so few may agree by chance
	return max(math.Sqrt(within), fewSteps*normalConsistency*deviation/math.Sqrt2)
}

// A contrast is the mean level from one commit on, less that up to an earlier one.
type contrast struct {
	from, to       int
	size, variance float64
}

func (c contrast) certainty() float64 { return math.Abs(c.size) / math.Sqrt(c.variance) }

// contrast compares the levels first to from with the levels to to last.
func (all levels) contrast(first, from, to, last int) contrast {
	c, weights := contrast{from: from, to: to}, make([]float64, last+1)
	for i := first; i <= last; i++ {
		if i <= from {
			weights[i] = -1 / float64(from-first+1)
		} else if i >= to {
			weights[i] = 1 / float64(last-to+1)
		}
		c.size += weights[i] * all[i].value
	}
	for i, l := range slices.Backward(all[:last+1]) { // an error in a level is in all that descend from it
		if c.variance += weights[i] * weights[i] * l.variance; l.parent >= 0 {
			weights[l.parent] += weights[i]
		}
	}
	return c
}

// changePoints returns the changes of at least a size, in order. It takes the most certain one, and
// looks again before and after it. A change may span commits, so that many small losses add up to one.
func changePoints(all levels, least float64) []contrast {
	looks := float64(len(all)) * (1 + math.Log2(float64(len(all))))
	needed := distuv.UnitNormal.Quantile(1 - falseMarkChance/2/looks)
	var split func(first, last int) []contrast
	split = func(first, last int) []contrast {
		best, found := all.mostCertain(first, last, least)
		if !found || best.certainty() < needed {
			return nil
		}
		return slices.Concat(split(first, best.from), []contrast{best}, split(best.to, last))
	}
	return split(0, len(all)-1)
}

func (all levels) mostCertain(first, last int, least float64) (best contrast, found bool) {
	for from := first; from < last; from++ {
		for gap := 1; from+gap/2 < last; gap *= 2 {
			to := min(from+gap, last)
			for width := 0; width == 0 || width/2 < min(from-first, last-to); width = 2*width + 1 {
				c := all.contrast(max(first, from-width), from, to, min(last, to+width))
				if math.Abs(c.size) >= least && (!found || c.certainty() > best.certainty()) {
					best, found = c, true
				}
			}
		}
	}
	return all.sharpen(best), found
}

// sharpen moves a change that spans commits to the one step that has most of it, if there is one.
func (all levels) sharpen(c contrast) contrast {
	sharp, largest := c, mostOfAChange
	for i := c.from; i < c.to; i++ {
		if share := all.contrast(c.from, i, i+1, c.to).size / c.size; share > largest && (all[i+1].value-all[i].value)/c.size > mostOfAChange {
			sharp.from, sharp.to, largest = i, i+1, share
		}
	}
	return sharp
}
