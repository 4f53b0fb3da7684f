package results

import (
	"maps"
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A series is a cell's decoding, by the independent units that it was measured in.
type series map[int]span

func (s series) total() (total span) {
	for _, part := range s {
		total = total.plus(part)
	}
	return total
}

// rates returns the rate of all units, and a function for that of all but one.
func (s series) rates() (all float64, without func(unit int) float64) {
	total := s.total()
	return total.rate(), func(unit int) float64 {
		return span{tokens: total.tokens - s[unit].tokens, time: total.time - s[unit].time}.rate()
	}
}

// An interval is an estimate with 95% bounds, which are nil if there is too little to tell them.
type interval struct {
	estimate  float64
	low, high *float64
}

// jackknife bounds a positive statistic by how its logarithm moves as each unit is left out.
// A pooled rate is a ratio of sums, for which this is sound with as few as three units.
func jackknife(units []int, estimate float64, without func(unit int) float64) interval {
	n := float64(len(units))
	if n < 2 {
		return interval{estimate: estimate}
	}
	var logs []float64
	for _, unit := range units {
		logs = append(logs, math.Log(without(unit)))
	}
	spread, _ := stats.StandardDeviationSample(logs) // its one error is for no input
	standardError := spread * (n - 1) / math.Sqrt(n)
	factor := math.Exp(distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * standardError)
	if math.IsNaN(factor) || math.IsInf(factor, 0) {
		return interval{estimate: estimate}
	}
	return interval{estimate, new(estimate / factor), new(estimate * factor)}
}

func (s series) rate() interval {
	rate, without := s.rates()
	return jackknife(slices.Sorted(maps.Keys(s)), rate, without)
}

// over returns the ratio of two rates. A unit is left out of both at once, so that what slowed
// them both does not widen the interval.
func (s series) over(base series) interval {
	units := maps.Clone(s)
	maps.Copy(units, base)
	rate, without := s.rates()
	baseRate, baseWithout := base.rates()
	return jackknife(slices.Sorted(maps.Keys(units)), rate/baseRate, func(unit int) float64 { return without(unit) / baseWithout(unit) })
}
