package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/check"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// StateChecks prints what check found: a row for each cell, and the reasons of whatever did not pass.
func StateChecks(w io.Writer, format string, r check.Report) error {
	switch format {
	case JSON:
		return writeJSON(w, r)
	case CSV:
		return writeCSV(w, r.Checks)
	}
	page := &document{markdown: format == Markdown}
	page.headline("decodebench check: "+string(r.Status), r.Summary)
	var cells []results.Cell
	statuses := map[string]check.Status{}
	for _, c := range r.Checks {
		if !slices.ContainsFunc(cells, func(seen results.Cell) bool { return fmt.Sprint(seen) == fmt.Sprint(c.Cell) }) {
			cells = append(cells, c.Cell)
		}
		statuses[fmt.Sprint(c.Cell, c.Name)] = c.Status
	}
	g := newGrid(cells, func(c results.Cell) results.Cell { return c })
	columns := g.keyColumns()
	for _, name := range check.Names() {
		c := g.column(name, func(i int) string {
			return map[check.Status]string{"": unknown, check.Pass: "pass", check.Fail: "FAIL", check.Unsupported: "unsupported"}[statuses[fmt.Sprint(cells[i], name)]]
		})
		if c.left = true; slices.ContainsFunc(c.values, func(v string) bool { return v != unknown }) {
			columns = append(columns, c)
		}
	}
	page.table(columns)
	page.list("Failed", failureLines(r.Checks))
	page.list("Unsupported", reasons(r.Checks))
	page.list("Checked", append(slices.Clone(r.Engines), strings.Join(append([]string{"model " + cells[0].Model}, g.fixed...), ", "),
		"--format json says what each pass covered."))
	return page.writeTo(w)
}

// failureLines returns each failure, and under it the command that reproduces it.
func failureLines(checks []check.Result) (lines []string) {
	g := newGrid(checks, func(c check.Result) results.Cell { return c.Cell })
	for _, c := range checks {
		if c.Status == check.Fail {
			where := g.label(c.Cell, fmt.Sprintf("%s, draft %s", units.Tokens(c.Context), g.depth(c.Cell)))
			lines = append(lines, fmt.Sprintf("%s (%s): %s", c.Name, where, c.Detail), "Reproduce it with: "+c.Command)
		}
	}
	return lines
}

// reasons returns each reason for which checks are unsupported, once.
func reasons(checks []check.Result) (lines []string) {
	var details []string
	names := map[string][]string{}
	for _, c := range checks {
		if c.Status == check.Unsupported && !slices.Contains(names[c.Detail], c.Name) {
			if names[c.Detail] = append(names[c.Detail], c.Name); len(names[c.Detail]) == 1 {
				details = append(details, c.Detail)
			}
		}
	}
	for _, detail := range details {
		lines = append(lines, strings.Join(names[detail], ", ")+": "+detail)
	}
	return lines
}
