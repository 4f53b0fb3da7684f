package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// comparison plans the world's engine against itself.
func (w *world) comparison(settings ...string) *Plan {
	p, err := w.plan(100, settings...)
	testkit.Must(w.t, err)
	sweep := p.Sweep
	sweep.Engines = []Engine{p.Engines[0], p.Engines[0]}
	sweep.Engines[0].Role, sweep.Engines[1].Role = results.Base, results.Head
	p, err = NewPlan(sweep)
	testkit.Must(w.t, err)
	return p
}

// rounds runs a comparison that wants the cells which wanted picks, for so many rounds.
func (w *world) rounds(p *Plan, rounds int, wanted func(results.PlannedCell) bool) *results.File {
	p.Undecided = func(f *results.File) (cells []int) {
		for i, c := range f.Header.Cells {
			if f.Rounds() < rounds && wanted(c) {
				cells = append(cells, i)
			}
		}
		return cells
	}
	log := w.newLog(p)
	testkit.Must(w.t, p.Run(w.t.Context(), log, nil))
	return log.File
}

func TestPartnersTakeTurnsAndNeitherAlwaysGoesFirst(t *testing.T) {
	w := &world{t: t, slowdown: func(*fake) float64 { return 100 }}
	f := w.rounds(w.comparison(), 2, func(c results.PlannedCell) bool { return c.Context == 2048 })
	turns := map[int]string{}
	for _, s := range f.Samples {
		if c := f.Header.Cells[s.Cell]; !s.Prime {
			turns[f.Launches[s.Launch-1].Group] += fmt.Sprintf("%c%d ", c.Role[0], c.Draft)
		}
	}
	for group, want := range map[int]string{1: "b0 h0 h0 b0 ", 3: "b2 h2 h2 b2 ", 5: "h2 b2 b2 h2 ", 7: "h0 b0 b0 h0 "} {
		if turns[group] != strings.Repeat(want, 2) {
			t.Errorf("group %d went %q", group, turns[group])
		}
	}
	if first, later := f.Launches[0], f.Launches[6]; first.Side != 0 || later.Side != 1 {
		t.Errorf("sides %d and %d were loaded first; want the base, then its head", first.Side, later.Side)
	}
	if w.mostAlive != 2 || w.alive() != 0 || f.End.Reason != results.EndedDecided || len(f.Failures) > 0 {
		t.Errorf("%d alive at once and %d left, ended by %s, with failures %v", w.mostAlive, w.alive(), f.End.Reason, f.Failures)
	}
}

func TestAFastEngineGetsMoreSamplesALaunch(t *testing.T) {
	for factor, want := range map[float64]int{0.01: mostPaced, 1: 20, 100: 2 * leastPerVisit} {
		w := &world{t: t, slowdown: func(*fake) float64 { return factor }}
		f := w.rounds(w.comparison("context", "1k", "draft", "0", "tokens", "30"), 1, func(results.PlannedCell) bool { return true })
		if cells := f.Summarize().Cells; cells[0].Samples != want || cells[1].Samples != want {
			t.Errorf("at %v times the step, %d and %d samples; want %d", factor, cells[0].Samples, cells[1].Samples, want)
		}
	}
}

func TestAProbeAllocatesOnlyWhatItNeeds(t *testing.T) {
	w := &world{t: t}
	f := w.rounds(w.comparison("draft", "0", "allocate", "64k"), 1, func(c results.PlannedCell) bool { return c.Probe })
	if len(w.launched) != 2 || w.launched[0].settings.Context != 1024+26 || len(f.Summarize().Cells) != 4 {
		t.Errorf("%d launches, of which the first has %+v", len(w.launched), w.launched[0].settings)
	}
}

func TestShardsCoverTheGridAndSplitNoRatio(t *testing.T) {
	w := &world{t: t}
	testkit.Property(t, 40, func(t *rapid.T) {
		of, comparing := rapid.IntRange(1, 9).Draw(t, "shards"), rapid.Bool().Draw(t, "comparing")
		grid := []string{"runs", "12", "threads", rapid.SampledFrom([]string{"1", "1,2", "1..3"}).Draw(t, "threads")}
		plan := func(more ...string) *Plan {
			if comparing {
				return w.comparison(slices.Concat(grid, more)...)
			}
			p, err := w.plan(100, slices.Concat(grid, more)...)
			testkit.Must(t, err)
			return p
		}
		runs, seeds := map[string]int{}, map[string][]uint32{}
		for index := 1; index <= of; index++ {
			p, together := plan("shard", fmt.Sprintf("%d/%d", index, of)), map[string]int{}
			for _, c := range p.cells[:p.gridCells()] {
				key := fmt.Sprint(c.Cell)
				if runs[key] += p.policy().Runs; slices.Contains(seeds[key], p.seed) {
					t.Fatalf("two shards write the same text in %s", key)
				}
				seeds[key] = append(seeds[key], p.seed)
				together[fmt.Sprint(c.Threads, comparing && c.Draft > 0)]++
			}
			for unit, cells := range together {
				if cells != 4 { // two contexts, and two sides or two depths
					t.Fatalf("shard %d has %d cells of %s", index, cells, unit)
				}
			}
		}
		whole := plan()
		for _, c := range whole.cells[:whole.gridCells()] {
			if got := runs[fmt.Sprint(c.Cell)]; got < 12 || got >= 12+of {
				t.Fatalf("%v gets %d runs", c.Cell, got)
			}
		}
	})
}
