package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/decodebench/decodebench/configs"
	shape "github.com/decodebench/decodebench/internal/curve"
	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// A Budget is one of the head's cells, held to one limit. One that is broken is a Regression.
type Budget struct {
	results.Cell
	Name        string   `json:"budget"`
	Limit       float64  `json:"limit"`
	Value       *float64 `json:"value"`
	Low         *float64 `json:"low"`
	High        *float64 `json:"high"`
	Verdict     Verdict  `json:"verdict"`
	Explanation string   `json:"explanation"`
}

// A figure is what a kind of budget limits.
type figure struct {
	name    string
	atLeast bool
	write   func(float64) string
	// ofCurve says that it rests on shorter contexts too, so that the shortest has none.
	ofCurve bool
	// reported is the figure as a sweep reports it, if a sweep does.
	reported func(curve []*cell, i int) *float64
	// inUnit is the figure in one unit, given the observations at each context. Without it, it is exact.
	inUnit func(contexts []int, seen [][]results.Observation, i int) float64
}

func withUnit(unit string) func(float64) string {
	return func(v float64) string {
		return fmt.Sprintf("%.*f %s", max(0, 2-int(math.Log10(max(v, 0.001)))), v, unit)
	}
}

func ofCell(value func([]results.Observation) float64) func([]int, [][]results.Observation, int) float64 {
	return func(_ []int, seen [][]results.Observation, i int) float64 { return value(seen[i]) }
}

func rate(seen []results.Observation) float64 {
	return sum(seen, func(o results.Observation) float64 { return float64(o.Tokens) }) / sum(seen, func(o results.Observation) float64 { return o.Time.Seconds() })
}

func meanOf(value func(results.Observation) float64) func([]results.Observation) float64 {
	return func(seen []results.Observation) float64 { return sum(seen, value) / float64(len(seen)) }
}

var figures = map[string]figure{
	configs.MinSpeed: {name: "speed", atLeast: true, write: withUnit("tok/s"), inUnit: ofCell(rate),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.DecodeTPS }},
	configs.MaxStep: {name: "step time", write: withUnit("ms"), inUnit: ofCell(meanOf(results.Observation.StepTime)),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.StepMS }},
	configs.MaxTTFT: {name: "time to first token", write: withUnit("ms"),
		inUnit:   ofCell(meanOf(func(o results.Observation) float64 { return o.Deliveries[0].At.Seconds() })),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.TTFTMS }},
	configs.MaxGap: {name: "the 99th percentile of gaps", write: withUnit("ms"), inUnit: ofCell(rareGap),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.GapP99MS }},
	configs.MinAcceptance: {name: "acceptance", atLeast: true, write: percent,
		inUnit: ofCell(func(seen []results.Observation) float64 { // half a token keeps a unit that accepted none
			return (0.5 + sum(seen, func(o results.Observation) float64 { return float64(o.Accepted) })) / sum(seen, func(o results.Observation) float64 { return float64(o.Drafted) })
		}),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.AcceptanceRate }},
	configs.MinSpeedKept: {name: "the share of short-context speed", atLeast: true, write: percent, ofCurve: true,
		inUnit: func(_ []int, seen [][]results.Observation, i int) float64 { return rate(seen[i]) / rate(seen[0]) },
		reported: func(c []*cell, i int) *float64 {
			if c[0].summary.DecodeTPS == nil || c[i].summary.DecodeTPS == nil {
				return nil
			}
			return known(*c[i].summary.DecodeTPS / *c[0].summary.DecodeTPS)
		}},
	configs.MaxKVPerToken: {name: "KV for each token", write: func(v float64) string { return fmt.Sprintf("%.0f bytes", v) },
		reported: func(c []*cell, i int) *float64 {
			if c[i].summary.KVBytes == nil {
				return nil
			}
			return known(float64(*c[i].summary.KVBytes) / float64(c[i].summary.Context))
		}},
	configs.NoCliff: {name: "step time over what the rest of the curve predicts", ofCurve: true, write: func(v float64) string { return fmt.Sprintf("%.2f", v) },
		inUnit: func(contexts []int, seen [][]results.Observation, i int) float64 {
			return shape.Jumps(contexts, each(seen, meanOf(results.Observation.StepTime)))[i]
		}},
}

func rareGap(seen []results.Observation) float64 {
	var gaps []float64
	for _, o := range seen {
		for i, d := range o.Deliveries[1:] {
			gaps = append(gaps, (d.At - o.Deliveries[i].At).Seconds())
		}
	}
	rare, _ := stats.PercentileNearestRank(gaps, 99) // NaN if there is none
	return rare
}

// applies reports whether a budget is for the ith cell of a curve.
func applies(b configs.Budget, c results.Cell, i int) bool {
	return b.Where.Picks(pairing.Settings(c)) && (i > 0 || !figures[b.Name].ofCurve) && (c.Draft != 0 || b.Name != configs.MinAcceptance)
}

// CheckBudgets returns an error if a budget applies to none of a head's cells, and so could not fail.
func CheckBudgets(planned []results.PlannedCell, budgets []configs.Budget) error {
	heads := slices.DeleteFunc(slices.Clone(planned), func(c results.PlannedCell) bool { return c.Probe || c.Role == results.Base })
	for _, b := range budgets {
		_, used := figures[b.Name]
		if !used {
			return fmt.Errorf("there is no budget named %q; upgrade decodebench", b.Name)
		}
		used = false
		for _, curve := range curvesOf(heads, func(c results.PlannedCell) results.Cell { return c.Cell }) {
			for i, c := range curve {
				used = used || applies(b, c.Cell, i)
			}
		}
		if !used {
			need := map[string]string{configs.MinAcceptance: " that drafts", configs.MinSpeedKept: " with a shorter one beside it", configs.NoCliff: " with a shorter one beside it"}[b.Name]
			return fmt.Errorf("the budget %s for %s applies to no cell; add such a cell%s to the grid, or change the budget", b.Name, cmp.Or(b.Where.String(), "all cells"), need)
		}
	}
	return nil
}

func (j *judge) holdToBudgets() []Budget {
	all := []Budget{}
	for _, curve := range curvesOf(j.head.cells, func(c *cell) results.Cell { return c.Cell }) {
		for i, c := range curve {
			if j.base == nil && !c.failed && launchesOf(c) < leastLaunches && (c.works() || !c.tried) {
				j.undecided = append(j.undecided, c.index)
			}
			for _, b := range j.gate.Budgets {
				if applies(b, c.Cell, i) {
					all = append(all, j.hold(b, curve, i))
				}
			}
		}
	}
	return all
}

func launchesOf(c *cell) int {
	rounds := map[int]bool{}
	for _, o := range c.seen {
		rounds[o.Round] = true
	}
	return len(rounds)
}

func (j *judge) hold(limit configs.Budget, curve []*cell, i int) (b Budget) {
	c, f := curve[i], figures[limit.Name]
	b = Budget{Cell: c.summary.Cell, Name: limit.Name, Limit: limit.Limit, Verdict: Inconclusive}
	if b.Context, b.Role = c.Context, ""; limit.Name == configs.NoCliff {
		b.Limit = 1 + j.gate.Threshold(configs.Cliff)
	}
	defer func() { b.Explanation = j.label(b.Cell, nil) + ": " + b.Explanation }()
	if c.tried && !c.works() {
		b.Verdict, b.Explanation = Regression, fmt.Sprintf("the cell does not work, so it cannot keep %s. %s", limit.Name, c.reason())
		return b
	}
	needs := []*cell{c}
	if f.ofCurve {
		needs = slices.DeleteFunc(slices.Clone(curve), func(c *cell) bool { return c.tried && !c.works() })
	}
	i = slices.Index(needs, c)
	logs := f.logs(needs, i)
	if f.reported != nil && c.works() {
		b.Value = f.reported(needs, i)
	} else if logs.N > 0 {
		b.Value = new(math.Exp(logs.Value))
	}
	if b.Value == nil || f.ofCurve && i == 0 {
		b.Value, b.Explanation = nil, fmt.Sprintf("%s is not known, so %s cannot be checked.", f.name, limit.Name)
	} else {
		b.judge(f, logs)
	}
	if b.Value != nil && b.Verdict == Inconclusive || !c.tried || launchesOf(c) < leastLaunches {
		for _, c := range needs {
			j.undecided = append(j.undecided, c.index)
		}
	}
	return b
}

// logs returns the mean of the figure's logarithm over launches, or over samples if there is one launch.
func (f figure) logs(needs []*cell, i int) estimate.Mean {
	unitOf := byLaunch
	if launchesOf(needs[i]) == 1 {
		unitOf = bySample
	}
	var contexts []int
	units := map[unit][][]results.Observation{}
	for k, c := range needs {
		contexts = append(contexts, c.Context)
		for _, o := range c.seen {
			if units[unitOf(o)] == nil {
				units[unitOf(o)] = make([][]results.Observation, len(needs))
			}
			units[unitOf(o)][k] = append(units[unitOf(o)][k], o)
		}
	}
	if f.inUnit == nil {
		return estimate.Mean{}
	}
	return reduce(units, func(seen [][]results.Observation) float64 { return math.Log(f.inUnit(contexts, seen, i)) }).mean()
}

func (b *Budget) judge(f figure, logs estimate.Mean) {
	factor, value := 1.0, f.write(*b.Value)
	if f.inUnit != nil {
		factor = math.Exp(logs.Margin(estimate.Tail))
	}
	low, high := *b.Value/factor, *b.Value*factor
	if !math.IsInf(factor, 1) {
		b.Low, b.High = known(low), known(high)
	}
	if b.High != nil && f.inUnit != nil {
		value += fmt.Sprintf(" (%s to %s)", f.write(low), f.write(high))
	}
	kept, broken, bound := high <= b.Limit, low > b.Limit, "at most "
	if f.atLeast {
		kept, broken, bound = low >= b.Limit, high < b.Limit, "at least "
	}
	outcome := "may break"
	if kept {
		b.Verdict, outcome = Pass, "keeps"
	} else if broken {
		b.Verdict, outcome = Regression, "breaks"
	}
	b.Explanation = fmt.Sprintf("%s is %s, which %s the budget of %s.", f.name, value, outcome, bound+f.write(b.Limit))
	if b.Name == configs.NoCliff && broken {
		b.Explanation = fmt.Sprintf("there is a cliff on the way to %s: %s", units.Tokens(b.Context), b.Explanation)
	}
}
