package compare

import (
	"math"
	"sort"

	"github.com/decodebench/decodebench/internal/estimate"
)

const (
	// leastLaunches is how many of each side a live verdict needs.
	leastLaunches = 3
	// alarmChance is the chance, shared among all cells, that noise alone passes for a loss at one look.
	alarmChance = 0.001
	// gainChance is the same for each cell's improvement, which fails nobody's build.
	gainChance = 0.005
	// mostLaunchesForeseen is where a verdict counts as out of reach.
	mostLaunchesForeseen = 2000
)

// A scale relates a metric to its loss, which is 0 for no change and grows as the head gets worse.
type scale struct {
	loss   func(amount float64) float64 // that an amount in the terms of a threshold comes to
	change func(loss float64) float64   // NaN where the base gives no ratio
}

var (
	lessIsWorse = scale{func(t float64) float64 { return -math.Log1p(-t) }, func(loss float64) float64 { return math.Expm1(-loss) }}
	moreIsWorse = scale{math.Log1p, math.Expm1}
)

// difference is the scale of a loss that is a difference, of which one amounts to perLoss of change.
func difference(perLoss float64) scale {
	return scale{func(t float64) float64 { return t }, func(loss float64) float64 { return loss * perLoss }}
}

// A test is a Change as it is worked out.
type test struct {
	Change
	scale
	loss  estimate.Mean
	exact bool    // it needs no more than one launch
	limit float64 // the threshold, as a loss
	// allowed is the loss that is accepted, and may be infinite.
	allowed float64
	needs   []*pair // whose samples it rests on
	// least and alarm are what it was decided with: the launches that it needs, and the chance of a false alarm.
	least int
	alarm float64
}

func known(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return new(v + 0) // never −0
}

func (t *test) margin(m estimate.Mean, tail float64) float64 {
	if t.exact {
		return 0
	}
	return m.Margin(tail)
}

// verdictOf is the rule. A pass needs the 95% interval clear of the threshold. Every test must pass,
// so that needs no correction. A regression needs far more, since any test at any look can raise it.
func (t *test) verdictOf(m estimate.Mean) Verdict {
	beyond := m.Value - t.allowed
	switch {
	case m.N < t.least && !t.exact:
		return Inconclusive
	case beyond+t.margin(m, estimate.Tail) < t.limit:
		return Pass
	case beyond >= t.limit && beyond > t.margin(m, t.alarm):
		return Regression
	default:
		return Inconclusive
	}
}

// decide sets the verdict and the figures.
func (t *test) decide() {
	m := t.loss
	t.Verdict, t.Threshold = t.verdictOf(m), known(t.change(t.limit+t.allowed))
	if math.IsInf(t.allowed, 1) {
		t.Threshold = nil
	}
	if m.N == 0 {
		return
	}
	t.Change.Change = known(t.change(m.Value))
	if margin := t.margin(m, estimate.Tail); !math.IsInf(margin, 1) {
		a, b := t.change(m.Value-margin), t.change(m.Value+margin)
		t.Low, t.High = known(min(a, b)), known(max(a, b))
	}
	t.Improved = t.Verdict == Pass && -m.Value > max(t.limit, t.margin(m, gainChance))
	if t.Verdict != Inconclusive || m.Freedom == 0 {
		return
	}
	t.Detectable = known(math.Abs(t.change(t.allowed + max(t.limit, t.margin(m, t.alarm)))))
}

// launchesNeeded returns how many would decide the test if its estimate held, or 0 if no number would.
func (t *test) launchesNeeded() int {
	if t.loss.Freedom == 0 {
		return leastLaunches
	}
	more := sort.Search(mostLaunchesForeseen, func(more int) bool { return t.verdictOf(t.loss.With(t.loss.N+more)) != Inconclusive })
	if more == mostLaunchesForeseen {
		return 0
	}
	return t.loss.N + more
}

// surelyAbove reports whether a mean's 95% interval is above a value.
func surelyAbove(m estimate.Mean, value float64) bool { return m.Value-m.Margin(estimate.Tail) > value }
