package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/chart"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// A curve is the measured cells that differ in context alone, by ascending context.
type curve struct {
	family string // the settings that vary over the run, other than how it drafts
	depth  string
	cells  []results.CellSummary
}

func (c curve) name() string { return joined(c.family, c.depth) }

// contextOf is the context that was asked for, which engines that count a little differently share.
func contextOf(c results.CellSummary) int { return cmp.Or(c.RequestedContext, c.Context) }

// curvesOf returns a run's curves, with each family's together.
func curvesOf(s results.Summary) []curve {
	cells := slices.DeleteFunc(slices.Clone(s.Cells), func(c results.CellSummary) bool { return c.Status != results.OK })
	g := gridOf(results.Summary{Cells: cells})
	var curves []curve
	for _, group := range grouped(cells, func(c results.CellSummary) string { return g.label(c.Cell, g.depth(c.Cell)) }) {
		slices.SortStableFunc(group, func(a, b results.CellSummary) int { return cmp.Compare(contextOf(a), contextOf(b)) })
		curves = append(curves, curve{strings.TrimSuffix(g.label(group[0].Cell, ""), ", "), "draft " + g.depth(group[0].Cell), group})
	}
	return slices.Concat(families(curves)...)
}

func families(curves []curve) [][]curve {
	return grouped(curves, func(c curve) string { return c.family })
}

// grouped returns the items that share a key, in the order in which the keys first come.
func grouped[T any](items []T, key func(T) string) (groups [][]T) {
	position := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := position[k]; !ok {
			position[k], groups = len(groups), append(groups, nil)
		}
		groups[position[k]] = append(groups[position[k]], item)
	}
	return groups
}

func contextsOf(curves []curve) (contexts []int) {
	for _, c := range curves {
		for _, cell := range c.cells {
			contexts = append(contexts, contextOf(cell))
		}
	}
	slices.Sort(contexts)
	return slices.Compact(contexts)
}

// at returns the curve's cell at a context, which has no figures if there is none.
func (c curve) at(context int) results.CellSummary {
	if i := slices.IndexFunc(c.cells, func(cell results.CellSummary) bool { return contextOf(cell) == context }); i >= 0 {
		return c.cells[i]
	}
	return results.CellSummary{}
}

// A reading gives a cell's point, but for its place across. ok is false if the cell lacks the figure.
type reading func(results.CellSummary) (p chart.Point, ok bool)

func (c curve) series(name string, style int, read reading) chart.Series {
	s := chart.Series{Name: name, Style: style}
	for _, cell := range c.cells {
		if p, ok := read(cell); ok {
			p.X, p.Tip = float64(contextOf(cell)), fmt.Sprintf("%s, at %s: %s", name, units.Tokens(cell.Context), p.Tip)
			s.Points = append(s.Points, p)
		}
	}
	return s
}

// having keeps the curves that have a figure somewhere.
func having(curves []curve, read reading) []curve {
	return slices.DeleteFunc(slices.Clone(curves), func(c curve) bool {
		return !slices.ContainsFunc(c.cells, func(cell results.CellSummary) bool { _, ok := read(cell); return ok })
	})
}

func readSpeed(c results.CellSummary) (chart.Point, bool) {
	if c.DecodeTPS == nil {
		return chart.Point{}, false
	}
	tip := figure(*c.DecodeTPS) + " tok/s"
	if c.DecodeTPSLow != nil {
		tip += " (" + bounds(c.DecodeTPSLow, c.DecodeTPSHigh, figure) + ")"
	}
	return chart.Point{Y: *c.DecodeTPS, Low: c.DecodeTPSLow, High: c.DecodeTPSHigh, Tip: tip}, true
}

// fastestAt returns the curve that is fastest at a context, which one of them must have a speed at.
func fastestAt(curves []curve, context int) (best curve) {
	for _, c := range curves {
		if speed, most := c.at(context).DecodeTPS, best.at(context).DecodeTPS; speed != nil && (most == nil || *speed > *most) {
			best = c
		}
	}
	return best
}

// timedCurves returns the curves of the cells that have a speed.
func timedCurves(curves []curve) []curve {
	timed := having(curves, readSpeed)
	for i, c := range timed {
		timed[i].cells = slices.DeleteFunc(slices.Clone(c.cells), func(cell results.CellSummary) bool { return cell.DecodeTPS == nil })
	}
	return timed
}
