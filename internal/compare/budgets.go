package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/decodebench/decodebench/configs"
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

// applies reports whether a budget is for the ith cell of a curve.
func applies(b configs.Budget, c results.Cell, i int) bool {
	return b.Where.Picks(pairing.Settings(c)) && (i > 0 || !figures[b.Name].ofCurve) && (c.Draft != 0 || b.Name != configs.MinAcceptance) &&
		(c.Workload == "tool-call" || b.Name != configs.MinValid)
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
			need := map[string]string{configs.MinAcceptance: " that drafts", configs.MinValid: " of the tool-call workload",
				configs.MinSpeedKept: " with a shorter one beside it", configs.NoCliff: " with a shorter one beside it"}[b.Name]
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
