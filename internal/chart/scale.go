package chart

import (
	"math"
	"slices"
)

const (
	// margin is the percentage of the width that is left clear at each end.
	margin = 5
	// leastLabelGap is the percentage of the width that a label needs on a phone.
	leastLabelGap = 12
	// headroom is how far above the highest estimate an interval may stretch the axis.
	headroom = 1.4
)

// ticks returns round values from 0 to at least most.
func ticks(most float64) []float64 {
	if !(most > 1e-9 && most < 1e30) {
		most = 1
	}
	step := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if most <= 6*step*factor {
			step *= factor
			break
		}
	}
	all := []float64{0}
	for all[len(all)-1] < most {
		all = append(all, float64(len(all))*step)
	}
	return all
}

// Reach returns the value that an axis must reach to show some series.
func Reach(series []Series) float64 {
	var estimate, bound float64
	for _, s := range series {
		for _, p := range s.Points {
			if estimate = max(estimate, p.Y); p.High != nil {
				bound = max(bound, *p.High)
			}
		}
	}
	return max(estimate, min(bound, headroom*estimate))
}

// An xAxis has the distinct values, in order.
type xAxis struct {
	values []float64
	log    bool
}

func newXAxis(series []Series, log bool) xAxis {
	a := xAxis{log: log}
	for _, s := range series {
		for _, p := range s.Points {
			a.values = append(a.values, p.X)
		}
	}
	slices.Sort(a.values)
	a.values = slices.Compact(a.values)
	return a
}

// at returns a value's place as a percentage. On a logarithmic axis, 0 is one doubling before the next value.
func (a xAxis) at(x float64) float64 {
	scaled := func(x float64) float64 {
		if !a.log {
			return x
		}
		if i := slices.IndexFunc(a.values, func(v float64) bool { return v > 0 }); x <= 0 && i >= 0 {
			x = a.values[i] / 2
		}
		return math.Log2(x)
	}
	first, last := scaled(a.values[0]), scaled(a.values[len(a.values)-1])
	if !(last > first) {
		return 50
	}
	return margin + (100-2*margin)*(scaled(x)-first)/(last-first)
}

// labelled returns the values that have room for a label, from the last back.
func (a xAxis) labelled() (values []float64) {
	for _, x := range slices.Backward(a.values) {
		if len(values) == 0 || a.at(values[len(values)-1])-a.at(x) >= leastLabelGap {
			values = append(values, x)
		}
	}
	return values
}

// dodge returns how far the ith of n series is moved sideways, so that intervals do not hide one another.
func (a xAxis) dodge(i, n int) float64 {
	gap := min(0.6, margin/float64(n))
	if len(a.values) == 1 {
		gap = min(14, 90/float64(n))
	}
	return gap * (float64(i) - float64(n-1)/2)
}
