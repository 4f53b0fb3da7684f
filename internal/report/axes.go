package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/pairing"

	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// An axis is a setting that may differ between cells, other than context and draft.
type axis struct {
	name  string
	value func(results.Cell) string
}

var axes = []axis{
	{"side", func(c results.Cell) string { return c.Role }},
	{"engine", func(c results.Cell) string { return c.Engine }},
	{"model", func(c results.Cell) string { return c.Model }},
	{"params", pairing.Params},
	{"backend", func(c results.Cell) string { return c.Backend }},
	{"workload", func(c results.Cell) string { return c.Workload }},
	{"KV type", func(c results.Cell) string { return c.KVType }},
	{"threads", func(c results.Cell) string { return c.Threads.String() }},
}

// A grid knows which settings vary over some cells, so that the others are said once.
type grid struct {
	cells    []results.Cell
	varying  []axis
	fixed    []string // each a name and its value
	drafters []string
}

func newGrid[Row any](rows []Row, cell func(Row) results.Cell) grid {
	var g grid
	for _, row := range rows {
		c := cell(row)
		if g.cells = append(g.cells, c); c.Draft > 0 && !slices.Contains(g.drafters, c.Drafter) {
			g.drafters = append(g.drafters, c.Drafter)
		}
	}
	for _, a := range axes {
		if slices.ContainsFunc(g.cells, func(c results.Cell) bool { return a.value(c) != a.value(g.cells[0]) }) {
			g.varying = append(g.varying, a)
		} else if len(g.cells) > 0 && a.value(g.cells[0]) != "" && a.name != "model" { // the model has a line of its own
			g.fixed = append(g.fixed, a.name+" "+a.value(g.cells[0]))
		}
	}
	if len(g.drafters) == 1 {
		g.fixed = append(g.fixed, "drafter "+g.drafters[0])
	}
	return g
}

// depth writes a cell's draft depth, with its drafter if there are several.
func (g grid) depth(c results.Cell) string {
	if len(g.drafters) > 1 && c.Draft > 0 {
		return fmt.Sprintf("%d (%s)", c.Draft, c.Drafter)
	}
	return c.Draft.String()
}

// label names a cell's varying settings, followed by more.
func (g grid) label(c results.Cell, more string) string {
	var parts []string
	for _, a := range g.varying {
		if part := a.value(c); a.name == "threads" {
			parts = append(parts, "threads "+part)
		} else if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(append(parts, more), ", ")
}

// order returns the cells' indices with the draft depths of each context together.
func (g grid) order() []int {
	first, indices := map[string]int{}, make([]int, len(g.cells))
	family := make([]int, len(g.cells))
	for i, c := range g.cells {
		label := g.label(c, "")
		if _, ok := first[label]; !ok {
			first[label] = i
		}
		indices[i], family[i] = i, first[label]
	}
	slices.SortStableFunc(indices, func(a, b int) int {
		return slices.Compare([]int{family[a], g.cells[a].Context}, []int{family[b], g.cells[b].Context})
	})
	return indices
}

// column returns a column with a value for each cell, in order.
func (g grid) column(heading string, value func(cell int) string) column {
	c := column{heading: heading}
	for _, i := range g.order() {
		c.values = append(c.values, value(i))
	}
	return c
}

// keyColumns returns the columns that tell the cells apart.
func (g grid) keyColumns() (columns []column) {
	for _, a := range g.varying {
		c := g.column(a.name, func(i int) string { return a.value(g.cells[i]) })
		c.left = true
		columns = append(columns, c)
	}
	return append(columns,
		g.column("context", func(i int) string { return units.Tokens(g.cells[i].Context) }),
		g.column("draft", func(i int) string { return g.depth(g.cells[i]) }))
}

// notes numbers the cells' warnings. It returns a column of each cell's status and numbers, and
// the numbered lines. A warning that every cell has gets no number.
func (g grid) notes(of func(cell int) (results.Status, []string)) (column, []string) {
	counts := map[string]int{}
	for i := range g.cells {
		_, warnings := of(i)
		for _, warning := range warnings {
			counts[warning]++
		}
	}
	var general, numbered []string
	numbers := map[string]int{}
	c := g.column("notes", func(i int) string {
		status, warnings := of(i)
		var marks []string
		if status != results.OK {
			marks = append(marks, string(status))
		}
		for _, warning := range warnings {
			if counts[warning] == len(g.cells) {
				if !slices.Contains(general, warning) {
					general = append(general, warning)
				}
				continue
			}
			if numbers[warning] == 0 {
				numbers[warning] = len(numbered) + 1
				numbered = append(numbered, fmt.Sprintf("(%d) %s", numbers[warning], warning))
			}
			marks = append(marks, fmt.Sprintf("(%d)", numbers[warning]))
		}
		return strings.Join(marks, " ")
	})
	if c.left = true; strings.Join(c.values, "") == "" {
		c.heading = ""
	}
	return c, append(general, numbered...)
}
