package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/decodebench/decodebench/internal/chart"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// mostCurves is how many share a chart before each family gets one of its own.
const mostCurves = 6

func tick(v float64) string { return strconv.FormatFloat(v, 'f', -1, 32) }

func tokensTick(v float64) string { return units.Tokens(int(v)) }

func byContext(title, unit string, label func(float64) string, series ...chart.Series) chart.Lines {
	return chart.Lines{Title: title, XTitle: "context, in tokens", XLabel: tokensTick, LogX: true, YTitle: unit, YLabel: label, Series: series}
}

// chartsOf draws a figure against context, to one scale. A curve has the same style whatever the figure.
func chartsOf(curves []curve, read reading, title, unit string, label func(float64) string) (charts []chart.Lines) {
	groups, isSplit := [][]curve{curves}, len(curves) > mostCurves && len(families(curves)) < len(curves)
	if isSplit {
		groups = families(curves)
	}
	var top float64
	for _, group := range groups {
		lines := byContext(title, unit, label)
		for i, c := range group {
			name := c.name()
			if isSplit {
				name, lines.Title = c.depth, joined(title, c.family)
			}
			if s := c.series(name, i, read); len(s.Points) > 0 {
				lines.Series = append(lines.Series, s)
			}
		}
		if top = max(top, chart.Reach(lines.Series)); len(lines.Series) > 0 {
			charts = append(charts, lines)
		}
	}
	for i := range charts {
		charts[i].Top = top
	}
	return charts
}

// readFigure reads a figure that has no interval.
func readFigure(of func(results.CellSummary) *float64, tip func(results.CellSummary) string) reading {
	return func(c results.CellSummary) (chart.Point, bool) {
		if of(c) == nil {
			return chart.Point{}, false
		}
		return chart.Point{Y: *of(c), Tip: tip(c)}, true
	}
}

var (
	readStepTime = readFigure(func(c results.CellSummary) *float64 { return c.StepMS },
		func(c results.CellSummary) string { return figure(*c.StepMS) + " ms a step" })
	readAcceptance = readFigure(func(c results.CellSummary) *float64 { return c.AcceptanceRate }, func(c results.CellSummary) string {
		if c.BreakEvenAcceptance == nil {
			return percent(*c.AcceptanceRate) + " accepted"
		}
		return fmt.Sprintf("%s accepted; it breaks even at %s", percent(*c.AcceptanceRate), percent(*c.BreakEvenAcceptance))
	})
	readBandwidth = readFigure(func(c results.CellSummary) *float64 { return c.BandwidthShare }, func(c results.CellSummary) string {
		return fmt.Sprintf("%s of %s GB/s, for %s a step", percent(*c.BandwidthShare), optional(c.BandwidthGBps, figure), size(c.BytesPerStep))
	})
)

// speedCharts has step time too where some cells have nothing else, as with random weights.
func speedCharts(curves []curve) []chart.Lines {
	charts := chartsOf(curves, readSpeed, "Decode speed", "tok/s", tick)
	if len(having(curves, readSpeed)) < len(curves) {
		return append(charts, chartsOf(curves, readStepTime, "Step time", "ms", tick)...)
	}
	return charts
}

// ofAWhole makes charts of shares reach 100%.
func ofAWhole(charts []chart.Lines) []chart.Lines {
	for i := range charts {
		charts[i].Top = max(1, charts[i].Top)
	}
	return charts
}

// deepest returns the curve of a family that drafts the most.
func deepest(family []curve) curve {
	return slices.MaxFunc(family, func(a, b curve) int { return int(a.cells[0].Draft - b.cells[0].Draft) })
}

// positionCharts has a chart for each family's deepest draft, with a line for each context.
func positionCharts(curves []curve) (charts []chart.Lines) {
	placed := having(curves, func(c results.CellSummary) (chart.Point, bool) { return chart.Point{}, len(c.AcceptanceByPosition) > 0 })
	for _, family := range families(placed) {
		c := deepest(family)
		lines := chart.Lines{Title: joined("By position", c.name()), XTitle: "position in the draft", XLabel: tick, YTitle: "accepted", YLabel: percent}
		for _, cell := range c.cells {
			s := chart.Series{Name: "at " + units.Tokens(cell.Context), Style: len(lines.Series)}
			for i, share := range cell.AcceptanceByPosition {
				s.Points = append(s.Points, chart.Point{X: float64(i + 1), Y: share, Tip: fmt.Sprintf("Position %d, %s: %s accepted", i+1, s.Name, percent(share))})
			}
			if len(s.Points) > 0 {
				lines.Series = append(lines.Series, s)
			}
		}
		charts = append(charts, lines)
	}
	return charts
}
