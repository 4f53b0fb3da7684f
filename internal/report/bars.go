package report

import (
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/internal/chart"
	"github.com/decodebench/decodebench/internal/units"
)

// These keep a terminal's chart small, and within 80 columns.
const (
	barWidth     = 10
	barsAcross   = 4
	mostBarLines = 40
)

// bars adds a chart of speed, with a row for each context and a column for each draft depth, all to one scale.
func (d *document) bars(curves []curve) {
	curves = timedCurves(curves)
	var fastest float64
	var cells, lines int
	for _, c := range curves {
		for _, cell := range c.cells {
			fastest, cells = max(fastest, *cell.DecodeTPS), cells+1
		}
	}
	if cells < 2 || fastest <= 0 {
		return
	}
	for _, family := range families(curves) {
		for some := range slices.Chunk(family, barsAcross) {
			contexts := contextsOf(some)
			if lines > 0 && lines+len(contexts) > mostBarLines {
				d.list("", []string{"The other curves are in --format html."})
				return
			}
			lines += len(contexts) + 3
			columns := []column{columnOf(contexts, "tok/s", false, units.Tokens)}
			for _, c := range some {
				columns = append(columns, columnOf(contexts, c.depth, true, func(context int) string {
					return optional(c.at(context).DecodeTPS, func(v float64) string {
						return fmt.Sprintf("%s %*s", chart.Bar(v/fastest, barWidth), max(4, len(figure(fastest))), figure(v))
					})
				}))
			}
			d.titledTable(some[0].family, columns)
		}
	}
}

// titledTable adds a plain table right under a title, which may be empty.
func (d *document) titledTable(title string, columns []column) {
	var table document
	table.table(columns)
	if d.list("", known(title)); title == "" {
		d.startBlock()
	}
	d.WriteString(table.String())
}
