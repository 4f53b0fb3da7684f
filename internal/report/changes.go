package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/chart"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

var metricNames = map[string]string{
	configs.Speed: "Decode speed", configs.Acceptance: "Acceptance", configs.KVAllocated: "KV allocated", configs.PeakRSS: "Peak RSS",
	configs.PeakDevice: "Peak device memory", configs.MemoryGrowth: "Memory growth for each request", configs.ContextCost: "Cost of context",
	configs.Cliff: "Cliffs", configs.AfterLongPrompt: "Speed after a long prompt", configs.SpeedKept: "Speed kept at long context",
	configs.Status: "Cells that stopped working", compare.StepTime: "Step time", compare.TokensPerStep: "Tokens a step",
}

func comparisonTitle(c compare.Comparison) string {
	if c.Method == compare.Checked {
		return "Checks of " + c.Head.Name
	}
	if c.Base == nil {
		return "Budgets of " + cmp.Or(c.Head.Name, modelName(c.Head.Stamp))
	}
	return cmp.Or(c.Head.Name, "the head") + " against " + cmp.Or(c.Base.Name, "the base")
}

// comparisonArticle has a section for each metric. One with no regression is folded, unless it is of speed.
func comparisonArticle(c compare.Comparison) page.Article {
	var cells []results.Cell
	for _, change := range c.Changes {
		cells = append(cells, change.Cell)
	}
	var open, folded []page.Section
	for _, changes := range grouped(c.Changes, func(c compare.Change) string { return c.Metric }) {
		section := page.Section{Heading: cmp.Or(metricNames[changes[0].Metric], changes[0].Metric), Changes: changeRows(changes, pairing.Varying(cells))}
		if changes[0].Metric == configs.Speed {
			section.Charts = []chart.Lines{sidesChart(c)}
		}
		if isOfCell(changes[0]) || slices.ContainsFunc(changes, func(c compare.Change) bool { return c.Verdict == compare.Regression }) {
			open = append(open, section)
		} else {
			section.Heading, section.Folded = section.Heading+": "+tally(changes), true
			folded = append(folded, section)
		}
	}
	if len(open) > 0 {
		open[0].Note = "The dot is the head's change from the base, and the bar its 95% interval. The solid line is no change; the shaded side of the dashed threshold is a loss."
		if c.Method != compare.Stored {
			open[0].Note += " A change pairs the sides' samples, so it can differ from the ratio of their speeds."
		}
	}
	stamp := c.Head.Stamp
	return page.Article{
		Title: comparisonTitle(c), Verdict: string(c.Verdict), Lead: c.Summary, Facts: known(modelName(stamp), hardware(stamp.Host), started(stamp)),
		Sections: withContent(slices.Concat(open, []page.Section{{Heading: "Findings", Lists: verdicts(c)}}, folded, []page.Section{
			{Heading: "Warnings", Lists: filled(page.List{Lines: c.Notes})},
			{Heading: "Stamp", Lists: []page.List{{Lines: measured(c)}}},
		})...),
	}
}

func tally(changes []compare.Change) string {
	var parts []string
	for _, alike := range grouped(changes, outcome) {
		parts = append(parts, fmt.Sprint(len(alike), " ", outcome(alike[0])))
	}
	return joined(parts...)
}

// changeRows draws one metric's changes to one scale.
func changeRows(changes []compare.Change, varying []string) (rows []page.Change) {
	var drawn []chart.Change
	for _, c := range changes {
		drawn = append(drawn, chart.Change{Value: c.Change, Low: c.Low, High: c.High, Threshold: c.Threshold})
	}
	span := chart.Span(drawn)
	for i, c := range changes {
		row := page.Change{
			Label: pairing.Label(c.Cell, c.FromContext, varying), Change: optional(c.Change, signed), Verdict: outcome(c), Tip: c.Explanation, Strip: drawn[i].Strip(span),
		}
		if c.Base != nil || c.Head != nil {
			row.Values = optional(c.Base, writerOf(c.Metric)) + " → " + optional(c.Head, writerOf(c.Metric))
		}
		if c.Metric == configs.Speed && row.Values != "" {
			row.Values += " tok/s"
		}
		if c.Low != nil {
			row.Interval = bounds(c.Low, c.High, signed)
		}
		if c.Threshold != nil {
			row.Threshold = "threshold " + signed(*c.Threshold)
		}
		rows = append(rows, row)
	}
	return rows
}

func writerOf(metric string) func(float64) string {
	switch {
	case metric == configs.Acceptance:
		return percent
	case strings.HasSuffix(metric, "_bytes"):
		return signedAs(func(v float64) string { return units.Bytes(int64(v)) })
	}
	return signedAs(figure)
}

// signedAs lets a writer of sizes take a negative one.
func signedAs(write func(float64) string) func(float64) string {
	return func(v float64) string {
		if v < 0 {
			return "-" + write(-v)
		}
		return write(v)
	}
}

// sidesChart has the speed of each side against context.
func sidesChart(c compare.Comparison) chart.Lines {
	var both results.Summary
	for _, change := range c.Changes {
		for i, speed := range []*float64{change.Base, change.Head} {
			if change.Role = []string{results.Base, results.Head}[i]; change.Metric == configs.Speed {
				both.Cells = append(both.Cells, results.CellSummary{Cell: change.Cell, Status: results.OK, DecodeTPS: speed})
			}
		}
	}
	lines := byContext("Each side's speed", "tok/s", tick)
	pairs := grouped(timedCurves(curvesOf(both)), func(c curve) string { return strings.TrimPrefix(c.name(), c.cells[0].Role) })
	for style, pair := range pairs {
		for _, side := range pair {
			s := side.series(side.name(), style, readSpeed)
			s.Dashed = side.cells[0].Role == results.Base
			lines.Series = append(lines.Series, s)
		}
	}
	return lines
}
