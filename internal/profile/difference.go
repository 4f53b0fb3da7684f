package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/results"
)

// To be named as what grew, a time must have this share of all growth, and add this share to the whole.
const (
	leastOfGrowth = 0.2
	leastOfWhole  = 0.02
)

// The axes that are not just a setting's name.
const (
	AxisSide    = "side"
	AxisContext = "context"
)

// settingAxes are in the order that their differences are listed, between those of sides and of contexts.
var settingAxes = []string{"engine", "params", "backend", "workload", "kv_type", "threads", "draft"}

// A Difference is what changes in a step from one cell to another, which differs from it on one axis.
type Difference struct {
	Axis     string `json:"axis"`
	From     string `json:"from"` // the cells' labels
	To       string `json:"to"`
	FromCell int    `json:"from_cell"` // and their numbers
	ToCell   int    `json:"to_cell"`
	Per      string `json:"per"`
	Step     Shift  `json:"step"`
	// Operations and Functions have the largest change first. Each is nil unless both cells have timings,
	// or a CPU profile.
	Operations []Shift `json:"operations"`
	Functions  []Shift `json:"functions"`
	// Grew names the operations, or without those the functions, that account for the growth.
	Grew []string `json:"grew"`
	// File is the difference of the CPU profiles, if both cells have one.
	File string `json:"file"`
}

// differences sets each head against its base, each value of a setting against the first, and each
// longest context against the shortest. On each axis, longer contexts come first.
func differences(all []Cell) []Difference {
	cells := slices.DeleteFunc(slices.Clone(all), func(c Cell) bool { return c.Status != results.OK })
	var everyPlanned, planned []results.Cell
	for _, c := range all {
		everyPlanned = append(everyPlanned, c.Planned())
	}
	for _, c := range cells {
		planned = append(planned, c.Planned())
	}
	found := []Difference{}
	add := func(axis string, cells []Cell, pairs [][2]int) {
		slices.SortStableFunc(pairs, func(a, b [2]int) int { return cells[b[1]].RequestedContext - cells[a[1]].RequestedContext })
		for _, pair := range pairs {
			if from, to := cells[pair[0]], cells[pair[1]]; from.Status == results.OK && to.Status == results.OK {
				found = append(found, differenceOf(axis, from, to))
			}
		}
	}
	add(AxisSide, all, sidePairs(everyPlanned)) // a cell that failed must not change who is whose partner
	for _, axis := range append(slices.Clone(settingAxes), AxisContext) {
		var pairs [][2]int
		for _, line := range linesAlong(axis, planned) {
			others := line[1:]
			if axis == AxisContext && len(others) > 0 {
				others = others[len(others)-1:]
			}
			for _, other := range others {
				pairs = append(pairs, [2]int{line[0], other})
			}
		}
		add(axis, cells, pairs)
	}
	return found
}

// linesAlong groups the indices of cells that differ on one axis alone, in the order of the plan.
func linesAlong(axis string, cells []results.Cell) (lines [][]int) {
	positions := map[string]int{}
	for i, c := range cells {
		settings := pairing.Settings(c)
		switch delete(settings, axis); axis {
		case "draft":
			delete(settings, "drafter")
		case "engine": // each has its own name for the model, and its own parameters
			delete(settings, "model")
			delete(settings, "params")
		}
		key := fmt.Sprintf("%q %q", c.Role, settings)
		if _, seen := positions[key]; !seen {
			positions[key], lines = len(lines), append(lines, nil)
		}
		if line := &lines[positions[key]]; axis != "engine" || len(*line) == 0 || cells[(*line)[0]].Engine != c.Engine {
			*line = append(*line, i)
		}
	}
	return lines
}

func differenceOf(axis string, from, to Cell) Difference {
	d := Difference{Axis: axis, From: from.Label, To: to.Label, FromCell: from.Number, ToCell: to.Number, Per: from.Per}
	if to.Per != from.Per {
		d.Per = PerToken
	}
	of := func(kind func(take) map[string]float64) []Shift {
		return shifts(from.tally.series(d.Per, kind), to.tally.series(d.Per, kind))
	}
	d.Step, d.Operations, d.Functions = of(wallOf)[0], of(operationsOf), of(functionsOf)
	if d.Step.Name, d.Grew = d.Per, grew(d.Operations); d.Operations == nil {
		d.Grew = grew(d.Functions)
	}
	d.Functions = d.Functions[:min(len(d.Functions), mostFunctions)]
	return d
}

// grew names the times whose growth is a good part of all growth, and stands out from the noise.
func grew(shifts []Shift) []string {
	var whole, growth float64
	for _, s := range shifts {
		whole, growth = whole+s.FromMS, growth+max(0, s.ChangeMS)
	}
	names := []string{}
	for _, s := range shifts {
		if s.ChangeMS >= max(leastOfGrowth*growth, leastOfWhole*whole) && *cmp.Or(s.LowMS, &s.ChangeMS) > 0 {
			names = append(names, s.Name)
		}
	}
	return names
}
