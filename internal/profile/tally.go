package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/redact"
)

// A take is one sample's decoding. Its times are in milliseconds, and a nil map is unknown.
type take struct {
	tokens, steps      int // steps is 0 if unknown
	wall               float64
	operations, phases map[string]float64 // wall time
	functions          map[string]float64 // CPU time on all threads, without that of callees
}

// A tally is all that a cell's samples told.
type tally struct {
	takes     []take
	cpu, heap *pprof.Profile // the sum of all, and the last
	source    string
	warnings  []string
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (t *take) addTimings(timings []engine.Timing) error {
	if slices.ContainsFunc(timings, func(timing engine.Timing) bool { return timing.Time < 0 }) {
		return errors.New("the engine's timings are left out, as one is negative; have it send durations in nanoseconds")
	}
	if len(timings) > 0 {
		t.operations, t.phases = map[string]float64{}, map[string]float64{}
	}
	for _, timing := range timings {
		t.operations[cmp.Or(timing.Operation, "other")] += milliseconds(timing.Time)
		t.phases[cmp.Or(timing.Phase, "other")] += milliseconds(timing.Time)
	}
	return nil
}

func (t *tally) addCPU(taken *take, cpu *pprof.Profile) error {
	all := []*pprof.Profile{cpu}
	if t.cpu != nil {
		all = []*pprof.Profile{t.cpu, cpu}
	}
	merged, err := pprof.Merge(all)
	if err != nil {
		return err
	}
	t.cpu, taken.functions = merged, timeByFunction(cpu)
	return nil
}

func (t *tally) setHeap(data []byte) {
	if len(data) == 0 {
		return
	}
	if heap, err := pprof.ParseData(data); err != nil {
		t.warn(fmt.Errorf("the engine's heap profile cannot be read (%w); have it send one in pprof's format", err))
	} else {
		t.heap = heap
	}
}

// warn takes an error that starts with a plain word.
func (t *tally) warn(cause error) {
	text := redact.Text(cause.Error())
	if text = strings.ToUpper(text[:1]) + text[1:] + "."; !slices.Contains(t.warnings, text) {
		t.warnings = append(t.warnings, text)
	}
}
