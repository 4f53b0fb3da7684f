package report

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/results"
)

// A Run is what a report needs of a result file, so that its samples need not be kept.
type Run struct {
	results.Summary
	path     string
	verdict  *compare.Comparison // of a saved comparison, for a page
	launches [][]launch          // of each cell, for GoBench
}

// NewRun derives from a file what a format shows. path is for the command that repeats the run.
func NewRun(file *results.File, path, format string) Run {
	r := Run{Summary: file.Summarize(), path: path}
	switch {
	case format == GoBench:
		r.launches = launchesOf(file)
	case format == HTML && compare.HasBase(file):
		r.verdict = new(compare.Within(file, r.Settings().Gate))
	}
	return r
}

// OpenRun is NewRun for a saved file, whose samples it keeps only if the format needs them. It also
// returns the size of a last line that was cut short.
func OpenRun(path, format string) (_ Run, cutBytes int, _ error) {
	if format != GoBench {
		summary, cutBytes, err := results.SummarizeFile(path)
		if err != nil || format != HTML || len(summary.Sides) < 2 {
			return Run{Summary: summary, path: path}, cutBytes, err
		}
	}
	file, err := results.Open(path)
	if err != nil {
		return Run{}, 0, err
	}
	return NewRun(file, path, format), file.CutBytes, nil
}

// Settings returns the run's resolved configuration. What an imported one lacks is zero.
func (r Run) Settings() (c configs.Config) {
	_ = json.Unmarshal(r.Config, &c) // a report does without what is damaged
	return c
}

// isImported reports whether another tool measured a result, which has speeds but no launches.
func isImported(s results.Summary) bool {
	return slices.ContainsFunc(s.Cells, func(c results.CellSummary) bool { return c.DecodeTPS != nil && c.Launches == 0 })
}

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

// Runs prints one or more results.
func Runs(w io.Writer, format string, runs ...Run) error {
	switch format {
	case JSON, CSV:
		return writeCells(w, format, runs)
	case HTML:
		var articles []page.Article
		for _, r := range runs {
			articles = append(articles, r.Article())
		}
		return page.Report(w, articles)
	case SVG:
		return writeImage(w, runs)
	case GoBench:
		return writeGoBench(w, runs)
	}
	d := &document{markdown: format == Markdown}
	for _, r := range runs {
		if d.markdown {
			d.comment(r)
		} else {
			d.sweep(r.Summary)
		}
	}
	return d.writeComment(w)
}

func writeCells(w io.Writer, format string, runs []Run) error {
	rows, whole := []sweepRow{}, []sweepJSON{}
	for _, r := range runs {
		for _, cell := range r.Cells {
			rows = append(rows, sweepRow{cell, r.Stamp.Started.Format(time.RFC3339), r.Stamp.Host.CPU, r.Stamp.Tool.Commit})
		}
		whole = append(whole, sweepJSON{r.Summary, remarks(r.Summary)})
	}
	switch {
	case format == CSV:
		return writeCSV(w, rows)
	case len(whole) == 1:
		return writeJSON(w, whole[0])
	default:
		return writeJSON(w, map[string]any{"cells": rows, "runs": whole})
	}
}
