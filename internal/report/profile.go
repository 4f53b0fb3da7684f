package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/decodebench/decodebench/internal/profile"
	"github.com/decodebench/decodebench/results"
)

// These keep a page short, and within a wide terminal. JSON has more, and the pprof files all.
const (
	shownOperations  = 8
	shownFunctions   = 10
	shownDifferences = 6
	cellsPerTable    = 6
)

// Profile prints where the time of a step goes in each cell, and what differs between cells.
func Profile(w io.Writer, format string, r profile.Report) error {
	switch format {
	case JSON:
		return writeJSON(w, r)
	case CSV:
		return writeCSV(w, profileRows(r))
	}
	page, g := &document{markdown: format == Markdown}, newGrid(r.Cells, profile.Cell.Planned)
	header := stampLines(results.Summary{Stamp: r.Stamp, Engines: r.Engines, Cells: []results.CellSummary{{Cell: r.Cells[0].Cell}}}, g)
	for _, side := range r.Sides {
		if len(r.Sides) > 1 || side.Commit != "" {
			header = append(header, fmt.Sprintf("The %s: %s", side.Role, strings.TrimSpace(fmt.Sprintf("%s %.*s", side.Name, shortHash, side.Commit))))
		}
	}
	page.list("", header)
	page.stepTimes(r.Cells, g)
	page.topFunctions(r.Cells)
	page.differences(r.Differences)
	page.list("Files", profileFiles(r))
	return page.writeTo(w)
}

func (d *document) stepTimes(cells []profile.Cell, g grid) {
	keys := append([]column{g.column("cell", func(i int) string { return strconv.Itoa(cells[i].Number) })}, g.keyColumns()...)
	of := func(heading string, value func(profile.Cell) *float64) column {
		return g.column(heading, func(i int) string { return optional(value(cells[i]), figure) })
	}
	marks, notes := g.notes(func(i int) (results.Status, []string) { return cells[i].Status, cells[i].Warnings })
	operations := timeColumns(cells, g, func(c profile.Cell) []profile.Time { return c.Operations })
	title := "Time"
	if len(operations) > 0 {
		title += " by operation"
	}
	d.headline(title, "Milliseconds per step. CPU is the sum over all threads.")
	d.table(slices.Concat(keys, []column{of("step", func(c profile.Cell) *float64 { return c.StepMS })}, operations, []column{
		of("CPU", func(c profile.Cell) *float64 { return c.CPUMS }), marks,
	}))
	phases := timeColumns(cells, g, func(c profile.Cell) []profile.Time { return c.Phases })
	if len(phases) > 1 && len(g.drafters) > 0 {
		d.headline("Time by phase", "Milliseconds per step.")
		d.table(slices.Concat(keys, phases, []column{of("tok/step", func(c profile.Cell) *float64 { return c.TokensPerStep })}))
	}
	d.list("Notes", notes)
}

// largestFirst returns the names of some cells' times, by their sum.
func largestFirst(cells []profile.Cell, kind func(profile.Cell) []profile.Time) []string {
	sums := map[string]float64{}
	for _, c := range cells {
		for _, t := range kind(c) {
			sums[t.Name] += t.MS
		}
	}
	return slices.SortedFunc(maps.Keys(sums), func(a, b string) int { return cmp.Or(cmp.Compare(sums[b], sums[a]), cmp.Compare(a, b)) })
}

// timeOf writes the sum of the times that have one of some names.
func timeOf(times []profile.Time, names ...string) string {
	named := slices.DeleteFunc(slices.Clone(times), func(t profile.Time) bool { return !slices.Contains(names, t.Name) })
	if len(named) == 0 {
		return unknown
	}
	return figure(profile.Total(named))
}

func timeColumns(cells []profile.Cell, g grid, kind func(profile.Cell) []profile.Time) (columns []column) {
	names := largestFirst(cells, kind)
	for _, name := range names[:min(len(names), shownOperations)] {
		columns = append(columns, g.column(name, func(i int) string { return timeOf(kind(cells[i]), name) }))
	}
	if len(names) > shownOperations {
		columns = append(columns, g.column("the rest", func(i int) string { return timeOf(kind(cells[i]), names[shownOperations:]...) }))
	}
	return columns
}

func (d *document) topFunctions(cells []profile.Cell) {
	cells = slices.DeleteFunc(slices.Clone(cells), func(c profile.Cell) bool { return c.Functions == nil })
	if len(cells) > 0 {
		d.headline("Time by function", "CPU milliseconds per step, without callees.")
	}
	for some := range slices.Chunk(cells, cellsPerTable) {
		names := largestFirst(some, func(c profile.Cell) []profile.Time { return c.Functions })
		names = names[:min(len(names), shownFunctions)]
		columns := []column{columnOf(names, "function", true, shortName)}
		for _, c := range some {
			columns = append(columns, columnOf(names, "cell "+strconv.Itoa(c.Number), false, func(name string) string { return timeOf(c.Functions, name) }))
		}
		d.table(columns)
	}
}

func profileFiles(r profile.Report) []string {
	if r.Folder == "" {
		return nil
	}
	lines := []string{"In " + r.Folder + ", with these figures in profile.json."}
	if r.CPUFile != "" {
		lines = append(lines, "Every cell's CPU samples, by label: "+viewCommand(r.CPUFile))
	}
	if i := slices.IndexFunc(r.Differences, func(d profile.Difference) bool { return d.File != "" }); i >= 0 {
		lines = append(lines, "What changed in a step between two cells, such as "+filepath.Base(r.Differences[i].File)+".")
	}
	if i := slices.IndexFunc(r.Cells, func(c profile.Cell) bool { return c.HeapFile != "" }); i >= 0 {
		lines = append(lines, "Each cell's heap, such as "+filepath.Base(r.Cells[i].HeapFile)+".")
	}
	return lines
}

func viewCommand(path string) string { return "go tool pprof -http : " + shellquote.Join(path) }
