package report

import (
	"slices"
	"strconv"

	"github.com/decodebench/decodebench/results"
)

// Warnings returns each of the cells' warnings once.
func Warnings(s results.Summary) (distinct []string) {
	for _, cell := range s.Cells {
		for _, warning := range cell.Warnings {
			if !slices.Contains(distinct, warning) {
				distinct = append(distinct, warning)
			}
		}
	}
	return distinct
}

func gridOf(s results.Summary) grid {
	return newGrid(s.Cells, func(c results.CellSummary) results.Cell { return c.Cell })
}

// sweepTable returns a row for each cell, and the notes that the rows refer to.
func sweepTable(s results.Summary, g grid) (columns []column, notes []string) {
	columns = g.keyColumns()
	for _, f := range sweepFigures {
		c := g.column(f.heading, func(i int) string { return f.value(s.Cells[i]) })
		if slices.ContainsFunc(c.values, func(v string) bool { return v != unknown }) {
			columns = append(columns, c)
		}
	}
	marks, notes := g.notes(func(i int) (results.Status, []string) { return s.Cells[i].Status, s.Cells[i].Warnings })
	return append(columns, marks), notes
}

func (d *document) sweep(s results.Summary) {
	g := gridOf(s)
	columns, notes := sweepTable(s, g)
	d.list("", stampLines(s, g))
	d.table(columns)
	d.list("Notes", notes)
	d.bars(curvesOf(s))
	d.list("", remarks(s))
	d.lists(findings(s, g))
}

// sweepFigures are the table's columns. One that no cell has a value for is left out.
var sweepFigures = []struct {
	heading string
	value   func(results.CellSummary) string
}{
	{"tok/s", func(c results.CellSummary) string { return optional(c.DecodeTPS, figure) }},
	{"95% interval", func(c results.CellSummary) string { return bounds(c.DecodeTPSLow, c.DecodeTPSHigh, figure) }},
	{"speedup", func(c results.CellSummary) string {
		if c.Draft == 0 {
			return unknown
		}
		return optional(c.Speedup, ratio)
	}},
	{"accepted", func(c results.CellSummary) string { return optional(c.AcceptanceRate, percent) }},
	{"break-even", func(c results.CellSummary) string { return optional(c.BreakEvenAcceptance, percent) }},
	{"tok/step", func(c results.CellSummary) string { return optional(c.TokensPerStep, figure) }},
	{"step ms", func(c results.CellSummary) string { return optional(c.StepMS, figure) }},
	{"bandwidth", func(c results.CellSummary) string { return optional(c.BandwidthShare, percent) }},
	{"call ms", func(c results.CellSummary) string { return onlyWith(c.ValidShare, optional(c.LatencyMS, figure)) }},
	{"valid", func(c results.CellSummary) string { return optional(c.ValidShare, percent) }},
	{"first token ms", func(c results.CellSummary) string { return onlyWith(c.ReprefilledTokens, optional(c.TTFTMS, figure)) }},
	{"prefilled again", func(c results.CellSummary) string { return optional(c.ReprefilledTokens, whole) }},
	{"save ms", func(c results.CellSummary) string { return optional(c.SaveMS, figure) }},
	{"restore ms", func(c results.CellSummary) string { return optional(c.RestoreMS, figure) }},
	{"state", func(c results.CellSummary) string { return size(c.StateBytes) }},
	{"prefill/s", func(c results.CellSummary) string { return optional(c.PrefillTPS, figure) }},
	{"KV", func(c results.CellSummary) string { return size(c.KVBytes) }},
	{"peak RSS", func(c results.CellSummary) string { return size(c.PeakRSSBytes) }},
	{"device", func(c results.CellSummary) string { return size(c.PeakDeviceBytes) }},
	{"tok/J", func(c results.CellSummary) string { return optional(c.TokensPerJoule, figure) }},
	{"samples", func(c results.CellSummary) string {
		if c.Unknown["samples"] != "" {
			return unknown
		}
		return strconv.Itoa(c.Samples)
	}},
}

// onlyWith keeps a figure that every cell has for the workload whose point it is.
func onlyWith(mark *float64, text string) string {
	if mark == nil {
		return unknown
	}
	return text
}

func whole(v float64) string { return strconv.FormatFloat(v, 'f', 0, 64) }
