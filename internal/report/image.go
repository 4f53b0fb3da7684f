package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/decodebench/decodebench/internal/chart"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/units"
)

// writeImage draws speed against context. Several runs are named by what differs between them.
func writeImage(w io.Writer, runs []Run) error {
	var models, machines, settings []string
	for _, r := range runs {
		var engines []string
		for _, c := range r.Cells {
			engines = append(engines, engineName(r.Summary, c.Cell))
		}
		models, machines, settings = append(models, modelName(r.Stamp)), append(machines, hardware(r.Stamp.Host)), append(settings, joined(distinct(engines)...))
	}
	names := make([]string, len(runs))
	for _, values := range [][]string{models, machines, settings} {
		for i := range names {
			names[i] = joined(names[i], ifKnown(len(distinct(values))-1, values[i]))
		}
	}
	lines := byContext(joined(distinct(models)...)+" on "+joined(distinct(machines)...), "tok/s", tick)
	for i, r := range runs {
		name := joined(names[i], ifKnown(len(names)-len(distinct(names)), fmt.Sprint("run ", i+1)))
		for _, c := range timedCurves(curvesOf(r.Summary)) {
			lines.Series = append(lines.Series, c.series(joined(name, c.name()), len(lines.Series), readSpeed))
		}
	}
	captions := []string{"Decode speed by decodebench. Draft 0 is plain decoding; upright bars are 95% intervals."}
	switch {
	case len(lines.Series) == 0:
		captions = []string{"No cell has a speed."}
	case slices.ContainsFunc(runs, func(r Run) bool { return isImported(r.Summary) }):
		captions = []string{"Decode speed. Imported figures follow their own tool's definition of it."}
	}
	if len(runs) == 1 {
		captions = append(captions, joined(facts(runs[0].Summary)...))
	}
	_, err := io.WriteString(w, lines.Image(captions...))
	return err
}

func writeComparisonImage(w io.Writer, c compare.Comparison) error {
	lines := sidesChart(c)
	lines.Title = fmt.Sprintf("%s: %s", comparisonTitle(c), c.Verdict)
	_, err := io.WriteString(w, lines.Image(c.Summary, title(c.Head.Stamp)))
	return err
}

// Badge returns an image of a run's best speed at its shortest context.
func (r Run) Badge() string {
	value, timed := "no speed", timedCurves(curvesOf(r.Summary))
	if contexts := contextsOf(timed); len(contexts) > 0 {
		value = fmt.Sprintf("%s tok/s at %s", figure(*fastestAt(timed, contexts[0]).at(contexts[0]).DecodeTPS), units.Tokens(contexts[0]))
	}
	return chart.Badge(modelName(r.Stamp), value, "decodebench: "+title(r.Stamp)+": "+value)
}
