package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// order writes the samples as side and context: A1 is draft 0 at 1k.
func order(f *results.File) string {
	var turns []string
	for _, s := range f.Samples {
		if !s.Prime {
			turns = append(turns, fmt.Sprintf("%c%d", 'A'+f.Launches[s.Launch-1].Side, f.Header.Cells[s.Cell].Context/1024))
		}
	}
	return strings.Join(turns, " ")
}

func TestSidesTakeTurnsInABBABlocksUpAndDown(t *testing.T) {
	f, _ := (&world{t: t}).sweep("runs", "12")
	const first, second = "A1 B1 B1 A1 A2 B2 B2 A2 A2 B2 B2 A2 A1 B1 B1 A1", "B1 A1 A1 B1 B2 A2 A2 B2 B2 A2 A2 B2 B1 A1 A1 B1"
	if got, want := order(f), first+" "+second+" "+first; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSidesThatDoNotFitTogetherRunOneAfterAnother(t *testing.T) {
	w := &world{t: t, memory: func(engine.Settings) int64 { return 60 }}
	f, s := w.sweep("runs", "2")
	if got, want := order(f), "A1 A2 B1 B2 B1 B2 A1 A2"; got != want || w.mostAlive != 1 || !hasWarning(s.Cells[2], "one after another") {
		t.Errorf("got %s with %d alive at once and warnings %q, want %s", got, w.mostAlive, s.Cells[2].Warnings, want)
	}
}

func TestDraftDepthsStayTogetherWhenTheGridIsSplit(t *testing.T) {
	w := &world{t: t, memory: func(engine.Settings) int64 { return 25 }}
	_, s := w.sweep("runs", "3", "kv-type", "f16,q8_0")
	if w.mostAlive != 2 || slices.ContainsFunc(s.Cells, func(c results.CellSummary) bool { return len(c.Warnings) > 0 }) {
		t.Errorf("%d were alive at once; cells: %+v", w.mostAlive, s.Cells)
	}
}

func TestCellsShareTasksAndSeedsAndLaunchesDoNot(t *testing.T) {
	f, _ := (&world{t: t}).sweep("runs", "40")
	type slot struct{ round, number int }
	first, tasks, seeds := map[slot]results.Sample{}, map[int]bool{}, map[uint32]bool{}
	for _, s := range f.Samples {
		if s.Prime {
			continue
		}
		at := slot{f.Launches[s.Launch-1].Round, s.Number}
		if earlier, ok := first[at]; ok && (earlier.Task != s.Task || earlier.Seed != s.Seed) {
			t.Fatalf("%+v has task %d and %d, seed %d and %d", at, earlier.Task, s.Task, earlier.Seed, s.Seed)
		}
		first[at], tasks[s.Task], seeds[s.Seed] = s, true, true
	}
	if len(tasks) != 40 || len(seeds) != 40 {
		t.Errorf("40 samples had %d tasks and %d seeds", len(tasks), len(seeds))
	}
}

func TestTheDocumentIsPrefilledOncePerLaunch(t *testing.T) {
	w := &world{t: t}
	w.sweep("runs", "12", "context", "8k..64k", "draft", "0")
	if computed := w.launched[0].computed; computed > 64<<10+2500 {
		t.Errorf("a launch computed %d tokens to reach 64k", computed)
	}
}

func TestRunsAreSpreadOverEnoughLaunches(t *testing.T) {
	testkit.Property(t, 200, func(t *rapid.T) {
		p := policy{Runs: rapid.IntRange(1, 200).Draw(t, "runs"), most: mostSamplesPerLaunch}
		taken, launches := 0, 0
		for ; p.wanted(taken) > 0; launches++ {
			if p.wanted(taken) > p.samplesPerLaunch() || p.samplesPerLaunch() > mostSamplesPerLaunch {
				t.Fatalf("a launch takes %d of at most %d", p.wanted(taken), p.samplesPerLaunch())
			}
			taken += p.wanted(taken)
		}
		if taken != p.Runs || launches != p.launches() || launches < min(p.Runs, enoughLaunches) {
			t.Fatalf("%d samples in %d launches", taken, launches)
		}
	})
}

func noisy(e *fake) float64 { return float64(1 + slices.Index(e.launched, e)%3) }

func TestSamplingStops(t *testing.T) {
	for name, c := range map[string]struct {
		slowdown    func(*fake) float64
		settings    []string
		ended       string
		least, most time.Duration
	}{
		"when tight":                          {nil, nil, results.EndedTight, 6 * time.Second, 12 * time.Second},
		"at the default budget":               {noisy, nil, results.EndedBudget, 44 * time.Second, autoBudget},
		"at a given budget":                   {noisy, []string{"budget", "20s"}, results.EndedBudget, 14 * time.Second, 20 * time.Second},
		"at a given budget before all runs":   {nil, []string{"budget", "20s", "runs", "400"}, results.EndedBudget, 14 * time.Second, 20 * time.Second},
		"after all runs, however long":        {nil, []string{"runs", "100"}, results.EndedRuns, 70 * time.Second, 100 * time.Second},
		"after one round that is over budget": {func(*fake) float64 { return 100 }, nil, results.EndedBudget, 80 * time.Second, 100 * time.Second},
	} {
		f, s := (&world{t: t, slowdown: c.slowdown}).sweep(c.settings...)
		if s.Ended != c.ended || f.End.Elapsed < c.least || f.End.Elapsed > c.most || s.Cells[3].Status != results.OK {
			t.Errorf("%s: ended by %q after %v, with the last cell %s", name, s.Ended, f.End.Elapsed, s.Cells[3].Status)
		}
	}
}

func TestAGivenBudgetIsKeptEvenInTheFirstRound(t *testing.T) {
	_, s := (&world{t: t}).sweep("budget", "2400ms")
	if s.Cells[0].Status != results.OK || !hasWarning(s.Cells[0], "single launch") || !hasWarning(s.Cells[3], "raise --budget") {
		t.Errorf("cells: %+v", s.Cells)
	}
}

func statuses(s results.Summary) (all string) {
	for _, cell := range s.Cells {
		all += fmt.Sprintf("%s:%d ", cell.Status, cell.Samples)
	}
	return all
}

func TestACellThatCrashesFailsAlone(t *testing.T) {
	w := &world{t: t, sabotage: func(e *fake, r *engine.Request) error {
		if e.settings.Draft == 2 && len(r.Prompt) == 2048 {
			return errors.New("the engine crashed")
		}
		return nil
	}}
	_, s := w.sweep("runs", "6", "context", "1k..4k")
	if got, want := statuses(s), "ok:6 ok:6 ok:6 ok:6 failed:0 ok:6 "; got != want || !hasWarning(s.Cells[4], "The engine crashed.") {
		t.Errorf("got %s with %q, want %s", got, s.Cells[4].Warnings, want)
	}
}

func TestACellThatCannotRunFailsAloneAndIsNeverLaunched(t *testing.T) {
	w := &world{t: t, memory: func(s engine.Settings) int64 { return int64(s.Context) / 30 }}
	_, s := w.sweep("runs", "1", "context", "1k..4k", "draft", "0", "backend", "cpu,metal")
	if got, want := statuses(s), "ok:1 ok:1 failed:0 unsupported:0 unsupported:0 unsupported:0 "; got != want || !hasWarning(s.Cells[2], "of memory") {
		t.Errorf("got %s with %q, want %s", got, s.Cells[2].Warnings, want)
	}
	if len(w.launched) != 1 || w.launched[0].settings.Context != 2048+26 {
		t.Errorf("%d launches, the first with %+v", len(w.launched), w.launched[0].settings)
	}
}

func TestAnInterruptedRunStopsItsEnginesAndCanBeFinished(t *testing.T) {
	testkit.Property(t, 15, func(rt *rapid.T) {
		ctx, interrupt := context.WithCancel(context.Background())
		defer interrupt()
		w, at := &world{t: t}, rapid.IntRange(1, 40).Draw(rt, "request")
		w.sabotage = func(*fake, *engine.Request) error {
			if len(w.turns) == at {
				interrupt()
			}
			return nil
		}
		p, err := w.plan(100, "runs", "7")
		testkit.Must(rt, err)
		log := w.newLog(p)
		if err := p.Run(ctx, log, nil); !errors.Is(err, context.Canceled) || w.alive() > 0 || log.File.End != nil || len(log.File.Failures) > 0 {
			rt.Fatalf("got %v, with %d engines left and the failures %v", err, w.alive(), log.File.Failures)
		}
		testkit.Must(rt, p.Run(context.Background(), log, nil))
		if got := statuses(log.File.Summarize()); got != strings.Repeat("ok:7 ", 4) {
			rt.Fatalf("after resuming: %s", got)
		}
	})
}

func TestEstimatesAreNearTheTimeTaken(t *testing.T) {
	w := &world{t: t}
	p, err := w.plan(100, "runs", "12", "draft", "0", "tokens", "200")
	testkit.Must(t, err)
	estimate := p.Estimate()
	if len(w.launched) > 0 {
		t.Error("the estimate launched an engine")
	}
	log, halfway := w.newLog(p), Progress{}
	testkit.Must(t, p.Run(t.Context(), log, func(p Progress) {
		if p.Round == 2 {
			halfway = p
		}
	}))
	for name, seconds := range map[string]float64{"dry run": *estimate.TotalSeconds, "progress": (halfway.Elapsed + halfway.Left).Seconds()} {
		if ratio := seconds / log.File.End.Elapsed.Seconds(); ratio < 0.95 || ratio > 1.05 {
			t.Errorf("the %s says %.1f s for a run of %v", name, seconds, log.File.End.Elapsed)
		}
	}
}
