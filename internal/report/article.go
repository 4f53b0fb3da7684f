package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/decodebench/decodebench/internal/chart"
	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/internal/textfile"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// Article lays out a run for a page: as a verdict if it is a comparison.
func (r Run) Article() page.Article {
	s, g, curves := r.Summary, gridOf(r.Summary), curvesOf(r.Summary)
	columns, notes := sweepTable(s, g)
	cells := page.Section{Heading: "All cells", Table: tableOf(columns), Folded: len(s.Cells) > mostOpenRows}
	if r.verdict != nil {
		article := comparisonArticle(*r.verdict)
		cells.Folded, cells.Lists = true, filled(page.List{Lines: notes})
		article.Sections = append(article.Sections, cells)
		return article
	}
	acceptance := slices.Concat(chartsOf(curves, readAcceptance, "By context", "accepted", percent), positionCharts(curves))
	return page.Article{Title: modelName(s.Stamp), Subtitle: "on " + hardware(s.Stamp.Host), Facts: facts(s), Lead: lead(curves), Tiles: tiles(s, curves), Sections: withContent(
		page.Section{Heading: "Findings", InColumns: true, Lists: append(findings(s, g), filled(page.List{Heading: "Bear in mind", Lines: remarks(s)})...)},
		page.Section{Heading: "Speed against context", Charts: speedCharts(curves), Note: "Draft 0 is plain decoding. Upright bars are 95% intervals."},
		page.Section{
			Heading: "Speed-up from speculation", Maps: speedupMaps(curves),
			Note: "Blue is faster than plain decoding, and orange is slower. ≈ marks a figure that noise could explain.",
		},
		page.Section{Heading: "Acceptance", Charts: ofAWhole(acceptance), Note: "The share of drafted tokens that the model kept."},
		page.Section{Heading: "Memory", Charts: memoryCharts(curves), Note: "Each point says whether it was measured, reported by the engine or computed."},
		bandwidthSection(s, curves),
		page.Section{Heading: "Warnings", Lists: filled(page.List{Lines: notes})},
		cells,
		page.Section{Heading: "Stamp", Lists: []page.List{{Lines: stampLines(s, g)}}},
		page.Section{Heading: "Repeat this run", Commands: r.repeatCommands(), Note: "With the result file, --like also checks that the model and the workloads are the same."},
	)}
}

func withContent(sections ...page.Section) []page.Section {
	return slices.DeleteFunc(sections, func(s page.Section) bool {
		return len(s.Lists)+len(s.Changes)+len(s.Charts)+len(s.Maps)+len(s.Commands) == 0 && s.Table == nil
	})
}

// bandwidthSection says why there is no share, where there is none.
func bandwidthSection(s results.Summary, curves []curve) page.Section {
	section := page.Section{Heading: "Share of memory bandwidth", Charts: ofAWhole(chartsOf(curves, readBandwidth, "Bandwidth in use", "share", percent))}
	if len(section.Charts) > 0 {
		section.Note = "The bytes that a step must read, over what the memory can deliver in its time. Near 100%, only reading less makes decoding faster."
		return section
	}
	var reasons []string
	for _, c := range s.Cells {
		if c.Status == results.OK {
			reasons = append(reasons, "There is no figure: "+cmp.Or(c.Unknown["bandwidth_share"], "it was not measured")+".")
		}
	}
	section.Lists = filled(page.List{Lines: distinct(reasons)})
	return section
}

func speedupMaps(curves []curve) (maps []page.Map) {
	paired := having(curves, func(c results.CellSummary) (chart.Point, bool) { return chart.Point{}, c.Draft > 0 && c.Speedup != nil })
	for _, family := range families(paired) {
		contexts := contextsOf(family)
		m := page.Map{Title: joined("Speed over plain decoding", family[0].family), Corner: "context", Columns: columnOf(contexts, "", false, units.Tokens).values}
		for _, c := range family {
			row := page.MapRow{Label: c.depth}
			for _, context := range contexts {
				row.Shades = append(row.Shades, shadeOf(c, c.at(context)))
			}
			m.Rows = append(m.Rows, row)
		}
		maps = append(maps, m)
	}
	return maps
}

// shadeOf colours only what the interval bears out.
func shadeOf(c curve, cell results.CellSummary) page.Shade {
	if cell.Speedup == nil {
		return page.Shade{Text: unknown, Tip: "Not measured"}
	}
	shade := page.Shade{Text: ratio(*cell.Speedup), Tip: fmt.Sprintf("%s, at %s: %s", c.name(), units.Tokens(cell.Context), speedupOf(cell))}
	if isWithinNoise(cell) {
		shade.Text = "≈" + shade.Text
		return shade
	}
	const levelsPerDoubling = 3
	doublings := math.Log2(*cell.Speedup)
	shade.Level = int(math.Copysign(min(3, math.Ceil(levelsPerDoubling*math.Abs(doublings))), doublings))
	return shade
}

func tableOf(columns []column) *page.Table {
	t := &page.Table{Rows: make([][]page.Entry, len(columns[0].values))}
	for _, c := range columns {
		t.Headings = append(t.Headings, page.Entry{Text: c.heading, Left: c.left})
		for i, value := range c.values {
			t.Rows[i] = append(t.Rows[i], page.Entry{Text: textfile.Printable(value), Left: c.left})
		}
	}
	return t
}
