package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/results"
)

// A cell is one side's samples at one combination of settings.
type cell struct {
	results.PlannedCell
	index   int                  // in its file
	summary *results.CellSummary // nil for a probe
	seen    []results.Observation
	tried   bool // whether it has a sample or a failure
	failed  bool // whether a failure is on record
	drafted bool // whether any sample drafted a token
}

func (c *cell) works() bool { return len(c.seen) > 0 }

// reason says why a cell does not work.
func (c *cell) reason() string { return c.summary.Warnings[len(c.summary.Warnings)-1] }

type fileCells struct {
	summary results.Summary
	cells   []*cell
}

func readCells(f *results.File) fileCells {
	all := fileCells{summary: f.Summarize()}
	for i, seen := range f.Observations() {
		c := &cell{PlannedCell: f.Header.Cells[i], index: i, seen: seen}
		if !c.Probe {
			c.summary = &all.summary.Cells[i]
		}
		all.cells = append(all.cells, c)
	}
	for _, s := range f.Samples {
		c := all.cells[s.Cell]
		c.tried = c.tried || !s.Prime
		c.drafted = c.drafted || s.Totals != nil && s.Totals.Drafted > 0 || slices.ContainsFunc(s.Deliveries, func(d results.Delivery) bool { return d.Drafted > 0 })
	}
	for _, failure := range f.Failures {
		all.cells[failure.Cell].tried, all.cells[failure.Cell].failed = true, true
	}
	return all
}

func settingsOf(cells []*cell) (all []results.Cell) {
	for _, c := range cells {
		all = append(all, c.Cell)
	}
	return all
}

// A side is the cells of a file that have one role.
type side struct {
	Side
	file          *results.File
	cells, probes []*cell
}

// newSide takes a sweep's cells for a head's.
func newSide(f *results.File, all fileCells, role string) *side {
	s := &side{Side: Side{Side: results.Side{Role: role}, Stamp: f.Header.Stamp, Engines: []results.Engine{}}, file: f}
	for _, described := range f.Header.Sides {
		if described.Role == role {
			s.Side.Side = described
		}
	}
	if s.isImported() {
		s.addEngine(f.Header.Import.Engine)
	}
	for _, c := range all.cells {
		if cmp.Or(c.Role, results.Head) != role {
			continue
		}
		if c.Probe {
			s.probes = append(s.probes, c)
		} else {
			s.cells = append(s.cells, c)
		}
		if c.works() && !c.Probe {
			s.addEngine(f.Launches[c.seen[0].Launch-1].Engine)
		}
	}
	return s
}

func (s *side) checkMeasured() error {
	if slices.ContainsFunc(s.cells, (*cell).works) {
		return nil
	}
	if i := slices.IndexFunc(s.cells, func(c *cell) bool { return c.tried }); i >= 0 {
		return fmt.Errorf("no cell of the %s was measured. %s", s.Role, s.cells[i].reason())
	}
	return fmt.Errorf("no cell of the %s was measured before the run ended; raise --budget", s.Role)
}

func (s *side) addEngine(e results.Engine) {
	if !slices.ContainsFunc(s.Engines, func(other results.Engine) bool { return other.Spec == e.Spec && maps.Equal(other.Settings, e.Settings) }) {
		s.Engines = append(s.Engines, e)
	}
}

// A unit is what counts as one piece of evidence. It is a launch, since a process can be fast or
// slow for its whole life; only a stored run of a single launch has to go by its samples.
type unit int

type unitOf func(results.Observation) unit

func byLaunch(o results.Observation) unit { return unit(o.Round) }
func bySample(o results.Observation) unit { return unit(o.Number) }

// A series has a value for each unit.
type series map[unit]float64

func (s series) mean() estimate.Mean {
	var values []float64
	for _, u := range slices.Sorted(maps.Keys(s)) {
		values = append(values, s[u])
	}
	return estimate.Of(values)
}

// combine returns a value for each unit that all of some series have.
func combine(value func([]float64) float64, all ...series) series {
	combined := series{}
	for u := range all[0] {
		var values []float64
		for _, s := range all {
			if v, ok := s[u]; ok {
				values = append(values, v)
			}
		}
		if len(values) == len(all) {
			combined[u] = value(values)
		}
	}
	return combined
}

// reduce returns a value for each group that has one. value returns NaN for a group that does not.
func reduce[T any](groups map[unit][]T, value func([]T) float64) series {
	s := series{}
	for u, group := range groups {
		if v := value(group); !math.IsNaN(v) && !math.IsInf(v, 0) {
			s[u] = v
		}
	}
	return s
}

func each[T any](all []T, value func(T) float64) (values []float64) {
	for _, item := range all {
		values = append(values, value(item))
	}
	return values
}

func sum[T any](all []T, value func(T) float64) (total float64) {
	for _, item := range all {
		total += value(item)
	}
	return total
}

// curvesOf groups things that differ in context alone, each group by ascending context.
func curvesOf[T any](all []T, settings func(T) results.Cell) (curves [][]T) {
	position := map[string]int{}
	for _, item := range all {
		key := curveKey(settings(item))
		if _, ok := position[key]; !ok {
			position[key], curves = len(curves), append(curves, nil)
		}
		curves[position[key]] = append(curves[position[key]], item)
	}
	for _, curve := range curves {
		slices.SortStableFunc(curve, func(a, b T) int { return cmp.Compare(settings(a).Context, settings(b).Context) })
	}
	return curves
}
