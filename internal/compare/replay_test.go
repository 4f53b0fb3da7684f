package compare

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

const (
	noiseFile = "testdata/noise.jsonl"
	// launchEffect is added to what was recorded: each process is faster or slower for its whole life.
	launchEffect = 0.02
	replayBudget = 2 * time.Minute
)

var recordFrom = flag.String("noise-from", "", "rewrite "+noiseFile+" from this comparison of a build with itself")

var replayContexts = []int{512, 2 << 10, 8 << 10}

// A recording is one launch of each of two equal sides.
type recording struct {
	Draft int `json:"draft"`
	// Steps has, for each context, each pair of samples: the microseconds of a step on either side,
	// and 1 if they were on the way down.
	Steps [][][3]int `json:"steps"`
	// Milliseconds has the wall time that each context took, its share of loading and prefill included.
	Milliseconds []int `json:"milliseconds"`
}

func record(t *testing.T, path string) {
	f, err := results.Open(path)
	testkit.Must(t, err)
	all := readCells(f)
	spent, total := map[[2]int]float64{}, 0.0
	for _, s := range f.Samples {
		took := s.Deliveries[len(s.Deliveries)-1].At.Seconds()
		spent[[2]int{s.Cell, f.Launches[s.Launch-1].Round}] += took
		total += took
	}
	var lines []byte
	for _, curve := range curvesOf(matchCells(newSide(f, all, results.Base).cells, newSide(f, all, results.Head).cells), (*pair).settings) {
		for round := 1; round < f.Rounds(); round++ {
			r := recording{Draft: int(curve[0].base.Draft)}
			for _, p := range curve {
				p.join(byLaunch, 0)
				r.Steps = append(r.Steps, nil)
				for _, d := range p.duels[unit(round)] {
					r.Steps[len(r.Steps)-1] = append(r.Steps[len(r.Steps)-1], [3]int{int(1e6 * d.base.StepTime()), int(1e6 * d.head.StepTime()), map[bool]int{true: 1}[d.head.Down]})
				}
				share := (spent[[2]int{p.base.index, round}] + spent[[2]int{p.head.index, round}]) / total
				r.Milliseconds = append(r.Milliseconds, int(share*float64(f.End.Elapsed.Milliseconds())))
			}
			line, err := json.Marshal(r)
			testkit.Must(t, err)
			lines = append(append(lines, line...), '\n')
		}
	}
	testkit.Must(t, os.WriteFile(noiseFile, lines, 0o644))
}

func recordings(t *testing.T) map[int][]recording {
	if *recordFrom != "" {
		record(t, *recordFrom)
	}
	file, err := os.Open(noiseFile)
	testkit.Must(t, err)
	defer file.Close()
	byDraft := map[int][]recording{}
	for lines := json.NewDecoder(file); lines.More(); {
		var r recording
		testkit.Must(t, lines.Decode(&r))
		byDraft[r.Draft] = append(byDraft[r.Draft], r)
	}
	return byDraft
}

// replay runs one gate on the default grid. Each launch is a recorded one, with its sides swapped
// or not, so that the truth is exactly loss: the share of speed that the head lacks at a context.
func replay(noise map[int][]recording, random *rand.Rand, loss func(context int) float64) Comparison {
	f := &results.File{}
	for _, draft := range []results.Count{0, 3} {
		for _, role := range []string{results.Base, results.Head} {
			for _, context := range replayContexts {
				f.Header.Cells = append(f.Header.Cells, results.PlannedCell{Cell: results.Cell{Role: role, Context: context, Draft: draft}})
			}
		}
	}
	var elapsed time.Duration
	for round := 1; ; round++ {
		c := Within(f, configs.Gate{})
		if len(c.Undecided()) == 0 || elapsed >= replayBudget {
			return c
		}
		for curve, draft := range []int{0, 3} {
			r, swap := noise[draft][random.IntN(len(noise[draft]))], random.IntN(2)
			for side := range 2 {
				f.Launches = append(f.Launches, results.Launch{ID: len(f.Launches) + 1, Round: round})
				effect := math.Exp(launchEffect * random.NormFloat64())
				for rung, context := range replayContexts {
					cell := (2*curve+side)*len(replayContexts) + rung
					if !slices.Contains(c.Undecided(), cell) {
						continue
					}
					elapsed += time.Duration(r.Milliseconds[rung]) * time.Millisecond / 2
					for number, steps := range r.Steps[rung] {
						step := time.Duration(1000 * float64(steps[side^swap]) * effect / (1 - float64(side)*loss(context)))
						f.Samples = append(f.Samples, results.Sample{
							Cell: cell, Launch: len(f.Launches), Number: number, Down: steps[2] == 1, PromptTokens: context,
							Deliveries: []results.Delivery{{Tokens: 1, Steps: 1}, {At: step, Tokens: 1, Steps: 1, Drafted: draft}},
						})
					}
				}
			}
		}
	}
}

type tally struct{ passes, alarms, intervals, covered, rightCells int }

func replayMany(t *testing.T, trials int, loss func(context int) float64) (total tally) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // the heap is tiny, and all garbage
	noise, outcomes := recordings(t), make([]Comparison, trials)
	var running sync.WaitGroup
	const workers = 4
	for worker := range workers {
		running.Go(func() {
			for trial := worker; trial < trials; trial += workers {
				outcomes[trial] = replay(noise, rand.New(rand.NewPCG(1, uint64(trial))), loss)
			}
		})
	}
	running.Wait()
	count := func(n *int, is bool) {
		if is {
			*n++
		}
	}
	for _, c := range outcomes {
		right := true
		for _, change := range c.Changes {
			if truth := -loss(change.Context); change.Metric == configs.Speed {
				total.intervals++
				count(&total.covered, *change.Low <= truth && truth <= *change.High)
				right = right && (change.Verdict == Regression) == (truth < 0)
			}
		}
		count(&total.passes, c.Verdict == Pass)
		count(&total.alarms, c.Verdict == Regression)
		count(&total.rightCells, right)
	}
	t.Logf("%d trials: %+v", trials, total)
	return total
}

func TestFalseAlarmsAndCoverageOnRecordedNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("it replays a thousand gates")
	}
	const trials = 1000
	got := replayMany(t, trials, func(int) float64 { return 0 })
	if got.alarms > trials/100 || got.intervals != 6*trials || 100*got.covered < 93*got.intervals || got.passes < trials/2 {
		t.Errorf("of %d gates, %d raised an alarm and %d passed; %d of %d intervals hold the truth", trials, got.alarms, got.passes, got.covered, got.intervals)
	}
}

func TestALossAtLongContextIsFoundInRecordedNoise(t *testing.T) {
	const trials = 100
	got := replayMany(t, trials, func(context int) float64 { return map[int]float64{8 << 10: 0.10}[context] })
	if got.alarms < 90 || got.passes > 0 || got.rightCells < 80 || 100*got.covered < 90*got.intervals {
		t.Errorf("of %d gates: %+v", trials, got)
	}
}
