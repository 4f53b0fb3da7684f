package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
)

func TestTextPromptsAreCalibratedOnceAndNeverOverflow(t *testing.T) {
	for _, bytesPerToken := range []float64{0.7, 3.3, 9} {
		w := &world{t: t, bytesPerToken: bytesPerToken}
		w.sabotage = func(e *fake, r *engine.Request) error {
			if len(r.Prompt) > 4096*101/100 {
				return errors.New("overflow")
			}
			return nil
		}
		f, s := w.sweep("runs", "3", "context", "128,4k", "draft", "0")
		for _, c := range s.Cells {
			if c.Status != results.OK || math.Abs(float64(c.Context-c.RequestedContext)) > 4+0.005*float64(c.Context) {
				t.Errorf("at %v bytes a token: %s, %d tokens for %d, %q", bytesPerToken, c.Status, c.Context, c.RequestedContext, c.Warnings)
			}
		}
		if last := f.Samples[len(f.Samples)-5]; last.Launch != 2 { // a prime and a sample for each context
			t.Errorf("the third launch made more than four requests")
		}
	}
}

func TestAPromptThatWasCutInSilenceFailsItsCell(t *testing.T) {
	w := &world{t: t, bytesPerToken: 4, sabotage: func(_ *fake, r *engine.Request) error {
		r.Prompt = r.Prompt[:min(len(r.Prompt), 1500)]
		return nil
	}}
	_, s := w.sweep("runs", "1", "draft", "0")
	if statuses(s) != "ok:1 failed:0 " || !hasWarning(s.Cells[1], "held 1500 of the prompt's 2048") || len(s.Findings.LargestFit) != 1 {
		t.Errorf("got %s, %q", statuses(s), s.Cells[1].Warnings)
	}
}

func TestASpoiledSampleIsTakenAgainWithAnotherSeed(t *testing.T) {
	w := &world{t: t, sabotage: func(_ *fake, r *engine.Request) error {
		if r.Seed%2 == 1 {
			return engine.ErrSpoiled
		}
		return nil
	}}
	if _, s := w.sweep("runs", "3"); statuses(s) != "ok:3 ok:3 ok:3 ok:3 " {
		t.Errorf("got %s", statuses(s))
	}
}

func TestAnEngineThatRunsOutOfMemoryIsTriedAloneAndThenSmaller(t *testing.T) {
	w := &world{t: t}
	w.refuse = func(s engine.Settings) error {
		if s.Context > 4096 || s.Draft > 0 && w.alive() > 0 {
			return engine.ErrTooLarge
		}
		return nil
	}
	_, s := w.sweep("runs", "2", "context", "1k..4k")
	if got, want := statuses(s), "ok:2 ok:2 failed:0 ok:2 ok:2 failed:0 "; got != want || s.Cells[0].AllocatedContext != 2048+27 || fmt.Sprint(s.Findings.LargestFit) != "[1 4]" {
		t.Errorf("got %s with %d allocated and the largest fits %v, want %s", got, s.Cells[0].AllocatedContext, s.Findings.LargestFit, want)
	}
}

func TestLaunchesOfOneAttachedServerNeverOverlap(t *testing.T) {
	w := &world{t: t, bind: func(e *Engine) { e.Exclusive, e.Attached = true, true }}
	if w.sweep("runs", "1"); w.mostAlive != 1 {
		t.Errorf("%d were alive at once", w.mostAlive)
	}
}

// A gpu has 500 bytes in use by another program, 1000 for each engine, and 30 more while one decodes.
type gpu struct{ *world }

func (g gpu) MemoryInUse(context.Context) (int64, bool) { return int64(500 + 1000*g.alive()), true }
func (gpu) Busy(context.Context) string                 { return "a game" }

func (g gpu) Observe() func() results.Telemetry {
	return func() results.Telemetry {
		return results.Telemetry{MemoryBytes: new(int64(530 + 1000*g.alive())), PowerW: new(50.0), Throttled: []string{"power cap"}}
	}
}

func TestADevicesFiguresAreTheCellsOwn(t *testing.T) {
	for free, together := range map[int64]int{0: 1, 100: 2} {
		w := &world{t: t}
		w.devices = map[string]Device{"cuda": {Memory: free, Monitor: gpu{w}}}
		_, s := w.sweep("runs", "3", "backend", "cuda")
		assertFields(t, s.Cells[0], map[string]any{"peak_device_bytes": 1030, "tokens_per_joule": 10, "power_w": 50})
		if w.mostAlive != together || !hasWarning(s.Cells[0], "power cap") || !hasWarning(s.Cells[0], "in use (a game)") {
			t.Errorf("with %d bytes free, %d were alive at once; warnings: %q", free, w.mostAlive, s.Cells[0].Warnings)
		}
	}
}
