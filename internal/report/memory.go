package report

import (
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/internal/chart"
	"github.com/decodebench/decodebench/results"
)

// A memoryKind is a figure in bytes. Its field is its name in a cell's sources.
type memoryKind struct {
	name, field string
	of          func(results.CellSummary) *int64
}

var (
	stateKinds = []memoryKind{
		{"KV in use", "kv_bytes", func(c results.CellSummary) *int64 { return c.KVBytes }},
		{"KV allocated", "kv_allocated_bytes", func(c results.CellSummary) *int64 { return c.KVAllocatedBytes }},
		{"recurrent state", "recurrent_bytes", func(c results.CellSummary) *int64 { return c.RecurrentBytes }},
		{"drafter's KV", "draft_kv_bytes", func(c results.CellSummary) *int64 { return c.DraftKVBytes }},
	}
	peakKinds = []memoryKind{
		{"Peak RSS", "peak_rss_bytes", func(c results.CellSummary) *int64 { return c.PeakRSSBytes }},
		{"Peak device memory", "peak_device_bytes", func(c results.CellSummary) *int64 { return c.PeakDeviceBytes }},
	}
)

// read leaves out a kind that the model does not have.
func (k memoryKind) read(c results.CellSummary) (chart.Point, bool) {
	bytes := k.of(c)
	if bytes == nil || *bytes == 0 {
		return chart.Point{}, false
	}
	return chart.Point{Y: float64(*bytes), Tip: joined(size(bytes), string(c.Sources[k.field]))}, true
}

// memoryCharts has the decode state of each family's deepest draft, once for those that agree, and the peaks.
func memoryCharts(curves []curve) (charts []chart.Lines) {
	for _, family := range families(curves) {
		c := deepest(family)
		lines := byContext(joined("Decode state", c.name()), "", tick)
		for i, kind := range stateKinds {
			if s := c.series(kind.name, i, kind.read); len(s.Points) > 0 {
				lines.Series = append(lines.Series, s)
			}
		}
		if len(lines.Series) > 0 {
			charts = append(charts, lines)
		}
	}
	if alike := grouped(charts, func(l chart.Lines) string { return fmt.Sprint(l.Series) }); len(alike) == 1 && len(charts) > 1 {
		charts = charts[:1]
		charts[0].Title = joined("Decode state", deepest(curves).depth)
	}
	for _, kind := range peakKinds {
		charts = slices.Concat(charts, chartsOf(curves, kind.read, kind.name, "", tick))
	}
	for i := range charts {
		inBinaryUnits(&charts[i])
	}
	return charts
}

// inBinaryUnits rescales a chart of bytes, so that its ticks are round.
func inBinaryUnits(l *chart.Lines) {
	most, unit := max(l.Top, chart.Reach(l.Series)), 1.0
	l.YTitle = "bytes"
	for _, name := range []string{"KiB", "MiB", "GiB"} {
		if most >= 1024*unit {
			l.YTitle, unit = name, 1024*unit
		}
	}
	l.Top /= unit
	for _, s := range l.Series {
		for i := range s.Points {
			s.Points[i].Y /= unit
		}
	}
}
