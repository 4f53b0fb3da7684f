package report

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/history"
	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/internal/textfile"
	"github.com/decodebench/decodebench/results"
)

// Listing returns what a site's index shows of a run that is published under a name.
func (r Run) Listing(name string) page.Run {
	listed := page.Run{
		Name: name, Started: r.Stamp.Started.UTC(), Hardware: textfile.Printable(hardware(r.Stamp.Host)), Model: textfile.Printable(modelName(r.Stamp)), Curves: []page.Curve{},
	}
	if r.verdict != nil {
		listed.Kind = string(r.verdict.Verdict)
	} else if isImported(r.Summary) {
		listed.Kind = "imported"
	}
	config := r.Settings()
	for _, c := range timedCurves(curvesOf(r.Summary)) {
		cell := c.cells[0].Cell
		engine := textfile.Printable(engineName(r.Summary, cell))
		curve := page.Curve{
			Engine: engine, Label: briefly(c.name()), Plain: cell.Draft <= 0, Key: r.keyOf(cell, config),
			SetUp: briefly(joined(engine, pairing.Describe(cell, []string{"params", "backend", "workload", "kv_type", "threads", "drafter"}, c.depth))),
		}
		if commit, ok := history.Place(r.Summary, cell); ok {
			curve.Commit = &page.Commit{ID: textfile.Printable(commit.ID), Time: commit.Time.UTC()}
		}
		for _, cell := range c.cells {
			point := []float64{float64(contextOf(cell)), brief(*cell.DecodeTPS)}
			if cell.DecodeTPSLow != nil && cell.DecodeTPSHigh != nil {
				point = append(point, brief(*cell.DecodeTPSLow), brief(*cell.DecodeTPSHigh))
			}
			if point[1] > 0 {
				curve.Points = append(curve.Points, point)
			}
		}
		if len(curve.Points) > 0 {
			listed.Curves = append(listed.Curves, curve)
		}
	}
	return listed
}

// briefly drops from a label the settings that a server does not reveal.
func briefly(label string) string {
	return joined(slices.DeleteFunc(strings.Split(textfile.Printable(label), ", "), func(part string) bool {
		return part == results.Unknown || part == "threads "+results.Unknown
	})...)
}

// keyOf hashes all that must agree for two curves to differ by their commit alone.
func (r Run) keyOf(c results.Cell, config configs.Config) string {
	texts := slices.DeleteFunc(slices.Clone(r.Stamp.Workloads), func(w results.Workload) bool { return w.Name != c.Workload })
	c.Role, c.Context, c.AllocatedContext = "", 0, 0
	h := r.Stamp.Host
	hash := sha256.Sum256(fmt.Appendln(nil, c, texts, r.Stamp.Model.SHA256, hardware(h), h.CPU, h.Threads, h.OS, config.Thinking, config.Tokens, config.Allocate, isImported(r.Summary)))
	return fmt.Sprintf("%x", hash[:6])
}

// brief rounds to six significant digits, more than any measurement has.
func brief(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 6, 64), 64)
	return v
}
