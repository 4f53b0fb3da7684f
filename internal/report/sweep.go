package report

import (
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/decodebench/decodebench/results"
)

// A sweepJSON is what --format json prints for one result.
type sweepJSON struct {
	results.Summary
	Notes []string `json:"notes"`
}

// A sweepRow is a cell, and enough of its stamp to tell runs apart in a spreadsheet.
type sweepRow struct {
	results.CellSummary
	Started string `json:"started"`
	CPU     string `json:"cpu"`
	Commit  string `json:"commit"`
}

// Sweeps prints the summaries of one or more result files.
func Sweeps(w io.Writer, format string, summaries ...results.Summary) error {
	rows, runs := []sweepRow{}, []sweepJSON{}
	page := &document{markdown: format == Markdown}
	for _, s := range summaries {
		for _, cell := range s.Cells {
			rows = append(rows, sweepRow{cell, s.Stamp.Started.Format(time.RFC3339), s.Stamp.Host.CPU, s.Stamp.Tool.Commit})
		}
		runs = append(runs, sweepJSON{s, remarks(s)})
		page.sweep(s)
	}
	switch {
	case format == CSV:
		return writeCSV(w, rows)
	case format == JSON && len(runs) == 1:
		return writeJSON(w, runs[0])
	case format == JSON:
		return writeJSON(w, map[string]any{"cells": rows, "runs": runs})
	default:
		return page.writeTo(w)
	}
}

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

func (d *document) sweep(s results.Summary) {
	g := newGrid(s.Cells, func(c results.CellSummary) results.Cell { return c.Cell })
	d.list("", stampLines(s, g))
	columns := g.keyColumns()
	for _, f := range sweepFigures {
		c := g.column(f.heading, func(i int) string { return f.value(s.Cells[i]) })
		if slices.ContainsFunc(c.values, func(v string) bool { return v != unknown }) {
			columns = append(columns, c)
		}
	}
	marks, notes := g.notes(func(i int) (results.Status, []string) { return s.Cells[i].Status, s.Cells[i].Warnings })
	d.table(append(columns, marks))
	d.list("Notes", notes)
	d.list("", remarks(s))
	d.findings(s, g)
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
	{"samples", func(c results.CellSummary) string { return strconv.Itoa(c.Samples) }},
}

// onlyWith keeps a figure that every cell has for the workload whose point it is.
func onlyWith(mark *float64, text string) string {
	if mark == nil {
		return unknown
	}
	return text
}

func whole(v float64) string { return strconv.FormatFloat(v, 'f', 0, 64) }
