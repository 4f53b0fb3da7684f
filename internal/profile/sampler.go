package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/perf"
	"github.com/decodebench/decodebench/results"
)

var errAttached = engine.Unsupported("an attached server cannot be profiled; have decodebench start it, by its path or with --start, or run perf record -p on it during a sweep")

// A started engine runs in processes of ours.
type started interface{ PIDs() []int }

// A sampler makes a plan's requests, and keeps what they tell.
type sampler struct {
	planned  []results.PlannedCell
	tallies  []tally            // by cell
	sendsCPU map[[2]string]bool // by side and engine
}

func newSampler(planned []results.PlannedCell) *sampler {
	return &sampler{planned, make([]tally, len(planned)), map[[2]string]bool{}}
}

// forAbout has cells sampled for the number of rounds that comes nearest to a time, and at least once.
// If that time is 0, it leaves the end to the plan.
func (s *sampler) forAbout(aim time.Duration, cells []int) func(*results.File) []int {
	var began, last time.Time
	return func(*results.File) []int {
		if began.IsZero() {
			began, last = time.Now(), time.Now()
		}
		round := time.Since(last)
		if last = time.Now(); aim == 0 || time.Since(began)+round/2 < aim {
			return cells
		}
		return slices.DeleteFunc(slices.Clone(cells), func(cell int) bool { return len(s.tallies[cell].takes) > 0 })
	}
}

// sample is a plan's Sample. It fails a cell of which nothing can be learnt.
func (s *sampler) sample(ctx context.Context, cell int, e engine.Engine, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	request.Profile = true
	sendsCPU, err := s.ask(ctx, s.planned[cell].Cell, e, request)
	if err != nil {
		return engine.Result{}, err
	}
	var recording *perf.Recording
	var noCPU error
	if !sendsCPU {
		if recording, noCPU = record(ctx, e); noCPU == nil {
			defer recording.Close()
		}
	}
	var w window
	result, err := e.Generate(ctx, request, func(d engine.Delivery) {
		w.add(d)
		deliver(d)
	})
	if err != nil || w.deliveries < 2 { // the plan says what is wrong with such a reply
		return result, err
	}
	sent, source := *cmp.Or(result.Profile, &engine.Profile{}), FromEngine
	var cpu *pprof.Profile
	if len(sent.CPU) > 0 {
		cpu, noCPU = parseCPU(sent.CPU)
	} else if recording != nil {
		source = FromPerf
		cpu, noCPU = recording.Finish(ctx, w.first, w.last)
	}
	t, taken := &s.tallies[cell], w.take(result, s.planned[cell].Draft)
	if err := taken.addTimings(sent.Timings); err != nil {
		t.warn(err)
	}
	if cpu != nil && noCPU == nil {
		t.source, noCPU = source, t.addCPU(&taken, cpu)
	}
	if taken.functions == nil {
		noCPU = fmt.Errorf("there is no CPU profile: %w", cmp.Or(noCPU, errors.New("the engine sent none with this reply; have it send one with each")))
		if taken.operations == nil || ctx.Err() != nil {
			return result, engine.Mark(noCPU, errors.ErrUnsupported)
		}
		t.warn(noCPU)
	}
	t.takes = append(t.takes, taken)
	t.setHeap(sent.Heap)
	return result, nil
}

// ask finds out whether an engine profiles itself, by a short reply before its first sample.
func (s *sampler) ask(ctx context.Context, cell results.Cell, e engine.Engine, request engine.Request) (bool, error) {
	key := [2]string{cell.Role, fmt.Sprint(cell.Engine, cell.Params)}
	if _, asked := s.sendsCPU[key]; !asked {
		request.MaxTokens = 2
		result, err := e.Generate(ctx, request, func(engine.Delivery) {})
		if err != nil && !errors.Is(err, engine.ErrSpoiled) {
			return false, err
		}
		s.sendsCPU[key] = result.Profile != nil && len(result.Profile.CPU) > 0
	}
	return s.sendsCPU[key], nil
}

func record(ctx context.Context, e engine.Engine) (*perf.Recording, error) {
	if process, ok := e.(started); ok {
		if pids := process.PIDs(); len(pids) > 0 {
			return perf.Start(ctx, pids)
		}
	}
	return nil, errAttached
}

// A window is the decoding in one reply: from its first delivery to its last.
type window struct {
	first, last               time.Time
	deliveries, tokens, steps int
	stepsUnknown              bool
}

func (w *window) add(d engine.Delivery) {
	w.last = time.Now()
	if w.deliveries++; w.deliveries == 1 {
		w.first = w.last
		return
	}
	w.tokens, w.steps, w.stepsUnknown = w.tokens+d.Tokens, w.steps+d.Steps, w.stepsUnknown || d.Steps == 0
}

func (w window) take(result engine.Result, draft results.Count) take {
	t := take{wall: milliseconds(w.last.Sub(w.first)), tokens: w.tokens}
	if len(result.Recount) == w.deliveries {
		t.tokens = 0
		for _, tokens := range result.Recount[1:] {
			t.tokens += tokens
		}
	}
	switch {
	case result.Totals != nil && result.Totals.Steps > 0:
		t.steps = result.Totals.Steps
	case !w.stepsUnknown:
		t.steps = w.steps
	case draft == 0:
		t.steps = t.tokens
	}
	return t
}
