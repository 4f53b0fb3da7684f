package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// Estimate prints a dry run.
func Estimate(w io.Writer, format string, e bench.Estimate) error {
	switch format {
	case JSON:
		return writeJSON(w, e)
	case CSV:
		return writeCSV(w, e.Cells)
	}
	d := &document{markdown: format == Markdown}
	g := newGrid(e.Cells, func(c bench.CellEstimate) results.Cell { return c.Cell })
	d.list("", []string{"Model: " + e.Cells[0].Model, "Settings: " + strings.Join(g.fixed, ", ")})
	marks, notes := g.notes(func(i int) (results.Status, []string) { return e.Cells[i].Status, e.Cells[i].Warnings })
	d.table(append(g.keyColumns(),
		g.column("KV", func(i int) string { return size(e.Cells[i].KVBytes) }),
		g.column("memory", func(i int) string { return size(e.Cells[i].MemoryBytes) }),
		g.column("time a round", func(i int) string { return optional(e.Cells[i].Seconds, seconds) }),
		marks))
	d.list("Notes", notes)
	time := "The engine cannot foresee its speed; bound the time with --budget."
	if e.TotalSeconds != nil {
		time = fmt.Sprintf("A round takes roughly %s, and the sweep %s.", seconds(*e.RoundSeconds), seconds(*e.TotalSeconds))
	}
	d.list("", []string{fmt.Sprintf("%d cells, in at most %s of memory. %s Nothing was measured.", len(e.Cells), units.Bytes(e.MemoryBytes), time)})
	return d.writeTo(w)
}
