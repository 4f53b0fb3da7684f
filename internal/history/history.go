// Package history puts one machine's stored results in commit order, and finds where speed changed.
package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/results"
)

// A History is the speed of each cell at each commit.
type History struct {
	Host    results.Host `json:"host"`
	Commits []Commit     `json:"commits"` // oldest first
	Series  []Series     `json:"series"`
	Notes   []string     `json:"notes"`
}

// A Commit is a version of the engine.
type Commit struct {
	// ID is a git hash, or else the engine's version.
	ID      string    `json:"commit"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"` // of the commit if that is known, else of its first run
}

// A Series is one cell over the commits at which it was measured.
type Series struct {
	results.Cell
	// Group names the settings that it shares with its neighbours, and Label what tells it from them.
	Group   string   `json:"group"`
	Label   string   `json:"label"`
	Points  []Point  `json:"points"`
	Changes []Change `json:"change_points"`
	// Overall is from the first point to the last, or nil if there is only one.
	Overall *Change `json:"overall"`
}

// A Point is a cell at one commit.
type Point struct {
	Commit    string  `json:"commit"`
	DecodeTPS float64 `json:"decode_tps"` // as measured, whatever the machine was doing
	// Change is from the series' first point. Paired says that a comparison ties it to an earlier one.
	Change           float64  `json:"change"`
	Paired           bool     `json:"paired"`
	ChangePoint      bool     `json:"change_point"`
	AcceptanceRate   *float64 `json:"acceptance_rate"`
	KVAllocatedBytes *int64   `json:"kv_allocated_bytes"`
}

// A Change is a difference in speed between two commits.
type Change struct {
	From    string  `json:"from"`
	To      string  `json:"to"`
	Change  float64 `json:"change"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Gradual bool    `json:"gradual"` // measured commits lie between the two, and none has most of it
}

// A Builder gathers results a file at a time, so that their samples need not be kept.
type Builder struct {
	Gate configs.Gate

	commits  map[string]Commit
	series   map[string]*track
	unplaced int
	builds   map[string]int // the number of each imported commit that has one
	caveats  []string       // of imported results
}

// Commits returns those that have been seen, by time, or by build number if all were imported with one.
func (b *Builder) Commits() []Commit {
	if len(b.builds) == len(b.commits) {
		return slices.SortedFunc(maps.Values(b.commits), func(x, y Commit) int { return cmp.Or(b.builds[x.ID]-b.builds[y.ID], cmp.Compare(x.ID, y.ID)) })
	}
	return slices.SortedFunc(maps.Values(b.commits), func(x, y Commit) int { return cmp.Or(x.Time.Compare(y.Time), cmp.Compare(x.ID, y.ID)) })
}

// Finish works out the history, given the commits in their order.
func (b *Builder) Finish(host results.Host, commits []Commit) History {
	h := History{Host: host, Commits: commits, Series: []Series{}, Notes: append([]string{}, b.caveats...)}
	tracks := slices.SortedFunc(maps.Values(b.series), func(x, y *track) int {
		return cmp.Or(cmp.Compare(x.family, y.family), cmp.Compare(x.cell.Context, y.cell.Context), cmp.Compare(x.cell.Draft, y.cell.Draft), cmp.Compare(x.cell.Drafter, y.cell.Drafter))
	})
	var cells []results.Cell
	for _, t := range tracks {
		cells = append(cells, t.cell)
	}
	varying := pairing.Varying(cells)
	isDrafter := func(name string) bool { return name == "drafter" }
	ofGroup := slices.DeleteFunc(slices.Clone(varying), isDrafter)
	ofLabel := slices.DeleteFunc(varying, func(name string) bool { return !isDrafter(name) })
	group, taken := "", map[string]int{}
	for i, t := range tracks {
		if i == 0 || t.family != tracks[i-1].family {
			group = pairing.Describe(t.cell, ofGroup)
			if taken[group]++; taken[group] > 1 { // another model file, text or sampling
				group = pairing.Describe(t.cell, ofGroup, fmt.Sprint("set-up ", taken[group]))
			}
		}
		s := b.seriesOf(t, commits, host)
		s.Group, s.Label = group, pairing.Label(t.cell, nil, ofLabel)
		h.Series = append(h.Series, s)
	}
	if b.unplaced > 0 {
		h.Notes = append(h.Notes, fmt.Sprintf("Runs of uncommitted changes, or of an engine with no version, are left out: %d.", b.unplaced))
	}
	return h
}

func (b *Builder) seriesOf(t *track, commits []Commit, host results.Host) Series {
	s := Series{Cell: t.cell, Changes: []Change{}}
	var ids []string
	for _, commit := range commits {
		if t.readings[commit.ID] != nil {
			ids = append(ids, commit.ID)
		}
	}
	levels := t.levels(ids, b.Gate.Drift, host)
	for i, id := range ids {
		latest := t.readings[id][len(t.readings[id])-1]
		s.Points = append(s.Points, Point{
			Commit: id, DecodeTPS: math.Exp(t.measured(id).Value), Change: math.Expm1(levels[i].value - levels[0].value), Paired: levels[i].parent >= 0,
			AcceptanceRate: latest.acceptance, KVAllocatedBytes: latest.kvAllocated,
		})
	}
	change := func(c contrast) Change {
		margin := estimate.NormalMargin(c.variance, estimate.Tail)
		return Change{ids[c.from], ids[c.to], math.Expm1(c.size), math.Expm1(c.size - margin), math.Expm1(c.size + margin), c.to > c.from+1}
	}
	for _, c := range changePoints(levels, math.Log1p(b.Gate.Threshold(configs.Speed))) {
		s.Changes, s.Points[c.to].ChangePoint = append(s.Changes, change(c)), true
	}
	if last := len(ids) - 1; last > 0 {
		s.Overall = new(change(levels.contrast(0, 0, last, last)))
		s.Overall.Gradual = len(s.Changes) == 0 && last > 1
	}
	return s
}
