package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/history"
	"github.com/decodebench/decodebench/results"
)

const (
	// seriesPerTable and mostSubject keep a table within a wide terminal.
	seriesPerTable = 6
	mostSubject    = 40
)

type historyRow struct {
	results.Cell
	history.Point
}

// History prints speed by commit. Of the changes from first to last, it tells of those beyond threshold.
func History(w io.Writer, format string, h history.History, threshold float64) error {
	rows := []historyRow{}
	var marked, overall []string
	var groups [][]history.Series
	for i, s := range h.Series {
		if i == 0 || s.Group != h.Series[i-1].Group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], s)
		label := strings.TrimPrefix(s.Group+", "+s.Label, ", ")
		for _, p := range s.Points {
			rows = append(rows, historyRow{s.Cell, p})
		}
		for _, c := range s.Changes {
			marked = append(marked, label+": "+changeText(c))
		}
		if c := s.Overall; c != nil && (len(s.Points) > 2 || len(s.Changes) == 0) && math.Abs(c.Change) >= threshold && (c.High < 0 || c.Low > 0) {
			overall = append(overall, fmt.Sprintf("%s: %s; to measure it in one run: decodebench compare %.10s %.10s", label, changeText(*c), c.From, c.To))
		}
	}
	switch format {
	case JSON:
		return writeJSON(w, h)
	case CSV:
		return writeCSV(w, rows)
	}
	page := &document{markdown: format == Markdown}
	page.list("", []string{"Machine: " + machine(h.Host), "Each entry is tok/s as measured, and the change since the first commit; ! marks a change point."})
	for _, group := range groups {
		if group[0].Group != "" {
			page.list("", []string{group[0].Group})
		}
		for some := range slices.Chunk(group, seriesPerTable) {
			page.table(historyColumns(h.Commits, some))
		}
	}
	if len(marked) == 0 {
		marked = []string{"None stands out from the noise."}
	}
	page.list("Change points", marked)
	page.list("From first to last", overall)
	page.list("Notes", h.Notes)
	return page.writeTo(w)
}

func changeText(c history.Change) string {
	size := withBounds(c.Change, &c.Low, &c.High, signed)
	if c.Gradual {
		return fmt.Sprintf("%s, little by little from %.10s to %.10s", size, c.From, c.To)
	}
	return fmt.Sprintf("%s from %.10s to %.10s", size, c.From, c.To)
}

func historyColumns(commits []history.Commit, series []history.Series) []column {
	entries := map[[2]string]string{}
	for _, s := range series {
		for _, p := range s.Points {
			entries[[2]string{s.Label, p.Commit}] = fmt.Sprintf("%s %6s%s", figure(p.DecodeTPS), signed(p.Change), map[bool]string{true: " !", false: "  "}[p.ChangePoint])
		}
	}
	commits = slices.DeleteFunc(slices.Clone(commits), func(c history.Commit) bool {
		return !slices.ContainsFunc(series, func(s history.Series) bool { return entries[[2]string{s.Label, c.ID}] != "" })
	})
	columns := []column{columnOf(commits, "commit", true, func(c history.Commit) string { return fmt.Sprintf("%.10s", c.ID) })}
	for _, s := range series {
		columns = append(columns, columnOf(commits, s.Label, false, func(c history.Commit) string { return entries[[2]string{s.Label, c.ID}] }))
	}
	return append(columns, columnOf(commits, "subject", true, func(c history.Commit) string { return fmt.Sprintf("%.*s", mostSubject, c.Subject) }))
}
