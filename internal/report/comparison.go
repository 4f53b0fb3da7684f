package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/results"
)

// Comparison prints a verdict. CSV has its changes, or its budgets if it has no base.
func Comparison(w io.Writer, format string, c compare.Comparison) error {
	switch {
	case format == JSON:
		return writeJSON(w, c)
	case format == JUnit:
		return writeJUnit(w, c)
	case format == HTML:
		return page.Report(w, []page.Article{comparisonArticle(c)})
	case format == SVG:
		return writeComparisonImage(w, c)
	case format == CSV && c.Base == nil:
		return writeCSV(w, c.Budgets)
	case format == CSV:
		return writeCSV(w, c.Changes)
	}
	d := &document{markdown: format == Markdown}
	d.headline("decodebench: "+string(c.Verdict), c.Summary)
	d.speeds(slices.DeleteFunc(slices.Clone(c.Changes), func(c compare.Change) bool { return !isOfCell(c) }))
	d.lists(verdicts(c))
	d.list("Notes", c.Notes)
	d.fold("How it was measured", func() { d.list("Measured", measured(c)) })
	return d.writeComment(w)
}

func isOfCell(c compare.Change) bool {
	return c.Metric == configs.Speed || c.Metric == compare.StepTime || c.Metric == configs.Status
}

func signed(change float64) string {
	return strings.Replace(fmt.Sprintf("%+.1f%%", 100*change), "-0.0", "+0.0", 1)
}

func (d *document) speeds(changes []compare.Change) {
	if len(changes) == 0 {
		return
	}
	g := newGrid(changes, func(c compare.Change) results.Cell { return c.Cell })
	columns := g.keyColumns()
	for _, f := range changeFigures {
		c := g.column(f.heading, func(i int) string { return f.value(changes[i]) })
		if c.left = f.heading == "verdict"; slices.ContainsFunc(c.values, func(v string) bool { return v != unknown }) {
			columns = append(columns, c)
		}
	}
	d.longTable(columns)
}

func speedOf(c compare.Change, value *float64) string {
	if c.Metric == compare.StepTime {
		return optional(value, figure) + " ms/step"
	}
	return optional(value, figure)
}

var changeFigures = []struct {
	heading string
	value   func(compare.Change) string
}{
	{"base tok/s", func(c compare.Change) string { return speedOf(c, c.Base) }},
	{"head tok/s", func(c compare.Change) string { return speedOf(c, c.Head) }},
	{"paired change", func(c compare.Change) string { return optional(c.Change, signed) }},
	{"95% interval", func(c compare.Change) string { return bounds(c.Low, c.High, signed) }},
	{"step time", func(c compare.Change) string { return optional(c.StepTimeChange, signed) }},
	{"tok/step", func(c compare.Change) string {
		if c.Draft == 0 {
			return unknown
		}
		return optional(c.TokensPerStepChange, signed)
	}},
	{"launches", func(c compare.Change) string { return strconv.Itoa(c.Launches) }},
	{"verdict", outcome},
}

func outcome(c compare.Change) string {
	switch {
	case c.Improved:
		return "improved"
	case c.Verdict == compare.Pass && c.Accepted != "":
		return "accepted"
	}
	return string(c.Verdict)
}

// verdicts explains every test that is not a plain pass, and names the rest.
func verdicts(c compare.Comparison) []page.List {
	var improved, accepted, passed, alsoOpen []string
	doubted := map[string]bool{} // the metrics that do not pass everywhere
	for _, change := range c.Changes {
		doubted[change.Metric] = doubted[change.Metric] || change.Verdict != compare.Pass
	}
	hasWorse := doubted[configs.Speed] || doubted[compare.StepTime] || doubted[configs.Status]
	found := map[compare.Verdict][]string{}
	for _, change := range c.Changes {
		switch {
		case change.Verdict == compare.Inconclusive && hasWorse && !isOfCell(change): // it would bury the cells that matter
			if !slices.Contains(alsoOpen, change.Metric) {
				alsoOpen = append(alsoOpen, change.Metric)
			}
		case change.Verdict != compare.Pass:
			found[change.Verdict] = append(found[change.Verdict], change.Explanation)
		case change.Improved:
			improved = append(improved, change.Explanation)
		case change.Accepted != "":
			accepted = append(accepted, change.Explanation)
		}
		if !doubted[change.Metric] && !isOfCell(change) && !slices.Contains(passed, change.Metric) {
			passed = append(passed, change.Metric)
		}
	}
	for _, b := range c.Budgets {
		found[b.Verdict] = append(found[b.Verdict], b.Explanation)
	}
	if len(alsoOpen) > 0 {
		found[compare.Inconclusive] = append(found[compare.Inconclusive], "Not decided for every curve: "+strings.Join(alsoOpen, ", "))
	}
	return filled(
		page.List{Heading: "Failed checks", Lines: failureLines(c.Checks)},
		page.List{Heading: "Regressions", Lines: found[compare.Regression]},
		page.List{Heading: "Inconclusive", Lines: found[compare.Inconclusive]},
		page.List{Heading: "Improvements", Lines: improved},
		page.List{Heading: "Accepted losses", Lines: accepted},
		page.List{Heading: "Budgets kept", Lines: found[compare.Pass]},
		page.List{Heading: "Also passed", Lines: known(joined(passed...))})
}

func measured(c compare.Comparison) (lines []string) {
	if c.Method == compare.Checked {
		return []string{"Head: " + c.Head.Name, "Method: checks alone"}
	}
	for _, side := range []*compare.Side{c.Base, c.Head} {
		if side != nil {
			lines = append(lines, sideLine(side))
		}
	}
	lines = append(lines, hostAndModel(c.Head.Stamp)...)
	method := map[string]string{
		compare.Interleaved: "both sides took turns", compare.Alternated: "the sides' launches alternated",
		compare.Stored: "the sides ran separately", compare.Alone: "there is no base",
	}[c.Method]
	if c.Seconds != nil && c.Method != compare.Stored {
		method += ", for " + seconds(*c.Seconds)
	}
	return append(lines, "Method: "+method, toolLine(c.Head.Stamp))
}

func sideLine(side *compare.Side) string {
	var parts []string
	if side.Commit != "" {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%.*s %s", shortHash, side.Commit, side.Subject)))
	}
	for _, e := range side.Engines {
		if name := strings.TrimSpace(e.Name + " " + e.Version); !slices.Contains(parts, name) {
			parts = append(parts, name)
		}
	}
	return fmt.Sprintf("%s: %s (%s)", map[string]string{results.Base: "Base", results.Head: "Head"}[side.Role], cmp.Or(side.Name, "a sweep"), cmp.Or(strings.Join(parts, "; "), "did not run"))
}
