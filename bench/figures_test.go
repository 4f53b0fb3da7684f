package bench

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// assertFields compares fields of a cell as a user's script would read them.
func assertFields(t *testing.T, cell results.CellSummary, want map[string]any) {
	t.Helper()
	data, err := json.Marshal(cell)
	testkit.Must(t, err)
	var got map[string]any
	testkit.Must(t, json.Unmarshal(data, &got))
	for field, value := range want {
		actual, present := got[field]
		if n, ok := value.(int); ok {
			value = float64(n)
		}
		a, isNumber := actual.(float64)
		b, wantsNumber := value.(float64)
		if !present || !reflect.DeepEqual(actual, value) && (!isNumber || !wantsNumber || math.Abs(a-b) > 1e-9*b) {
			t.Errorf("context %d, draft %d: %s is %v, want %v", cell.Context, cell.Draft, field, actual, value)
		}
	}
	for field, value := range got {
		if (value == nil) != (cell.Unknown[field] != "") {
			t.Errorf("%s is %v, with the reason %q", field, value, cell.Unknown[field])
		}
	}
}

// At draft 2, 24 tokens follow the first in 12 steps. At 2k a step takes 3 ms plain and 4 ms drafted.
var draftAt2k = map[string]any{
	"engine": "fake", "model": "m", "backend": "cpu", "workload": "prose", "drafter": "mtp", "kv_type": "f16", "threads": 3,
	"params": map[string]any{}, "context": 2048, "draft": 2, "status": "ok", "warnings": []any{}, "samples": 12, "launches": 3,
	"decode_tps": 500, "decode_tps_low": 500, "decode_tps_high": 500, "engine_decode_tps": 500, "step_ms": 4, "tokens_per_step": 2,
	"acceptance_rate": 0.5, "speedup": 1.5, "speedup_low": 1.5, "speedup_high": 1.5, "prefill_tps": 10000,
	"kv_bytes": 204800, "kv_allocated_bytes": (2048 + 25 + 2) * 100, "recurrent_bytes": 77, "draft_kv_bytes": 4096,
	"peak_rss_bytes": 2048000, "peak_device_bytes": nil,
	"sources": map[string]any{
		"kv_bytes": "reported", "kv_allocated_bytes": "reported", "recurrent_bytes": "computed", "draft_kv_bytes": "computed", "peak_rss_bytes": "measured",
	},
}

func TestEveryFieldIsExact(t *testing.T) {
	w := &world{t: t}
	_, s := w.sweep("runs", "12")
	last := w.turns[len(w.turns)-1].request
	taskMS := float64(len(last.Prompt)-last.Prefix) * 0.1

	assertFields(t, s.Cells[3], draftAt2k)
	assertFields(t, s.Cells[3], map[string]any{"acceptance_by_position": []any{0.5, 0.5}, "gap_p50_ms": 4, "gap_p99_ms": 4, "ttft_ms": taskMS})
	assertFields(t, s.Cells[0], map[string]any{
		"context": 1024, "draft": 0, "drafter": "none", "decode_tps": 500, "step_ms": 2, "tokens_per_step": 1, "speedup": 1,
		"acceptance_rate": nil, "acceptance_by_position": nil, "gap_p50_ms": 2, "kv_bytes": 102400,
		"peak_rss_bytes": 1024000, // and not what the way down inherits from 2k
	})
	if kept := s.Findings.SpeedKept[0]; math.Abs(kept.Share-2.0/3) > 1e-9 || s.Findings.KVPerToken[0].Bytes != kvPerToken {
		t.Errorf("findings: %+v", s.Findings)
	}
	if best := s.Findings.BestDraft[1]; best.Verdict != results.DraftWins || best.Fastest != 3 {
		t.Errorf("at 2k the best draft is %+v", best)
	}
}

func TestEveryFieldIsExactWhenTokensArriveInBursts(t *testing.T) {
	_, s := (&world{t: t, burst: 3}).sweep("runs", "12")
	assertFields(t, s.Cells[3], draftAt2k)
	assertFields(t, s.Cells[3], map[string]any{"acceptance_by_position": []any{0.5, 0.5}, "gap_p50_ms": 0, "gap_p99_ms": 12})

	_, s = (&world{t: t, burst: 3, merged: true}).sweep("runs", "12")
	assertFields(t, s.Cells[3], draftAt2k)
	assertFields(t, s.Cells[3], map[string]any{"acceptance_by_position": nil, "gap_p50_ms": 12, "gap_p99_ms": 12})
}

func TestSpeedupIsPairedAgainstAMachineThatDrifts(t *testing.T) {
	w := &world{t: t}
	w.slowdown = func(*fake) float64 { return 1 + w.now.Sub(time.Time{}).Seconds()/8 }
	_, s := w.sweep("runs", "16")
	cell := s.Cells[3]
	if *cell.DecodeTPSHigh < 1.5**cell.DecodeTPSLow {
		t.Errorf("the rate's interval, %v to %v, hides the drift", *cell.DecodeTPSLow, *cell.DecodeTPSHigh)
	}
	if *cell.SpeedupLow < 1.49 || *cell.SpeedupHigh > 1.51 {
		t.Errorf("the speedup of 1.5 reads as %v to %v", *cell.SpeedupLow, *cell.SpeedupHigh)
	}
}

func hasWarning(cell results.CellSummary, text string) bool {
	return slices.ContainsFunc(cell.Warnings, func(w string) bool { return strings.Contains(w, text) })
}

func TestLoopsAreRetakenAndNeverCountInADraftCell(t *testing.T) {
	_, s := (&world{t: t, looping: func(seed uint32) bool { return seed%4 == 0 }}).sweep("runs", "12")
	if plain, drafted := s.Cells[0], s.Cells[2]; plain.Samples != 12 || drafted.Samples != 12 || drafted.Looped == 0 || !hasWarning(drafted, "loop") || hasWarning(plain, "loop") {
		t.Errorf("%d plain and %d drafted samples count, with warnings %q", plain.Samples, drafted.Samples, drafted.Warnings)
	}
	_, s = (&world{t: t, looping: func(uint32) bool { return true }}).sweep("runs", "2")
	assertFields(t, s.Cells[2], map[string]any{"status": "failed", "acceptance_rate": nil, "decode_tps": nil})
	assertFields(t, s.Cells[0], map[string]any{"status": "ok", "decode_tps": 500})
}

func TestACellIsNeverAMeasurementOfSomethingElse(t *testing.T) {
	for _, c := range []struct {
		world  world
		status results.Status
		reason string
	}{
		{world{misreport: func(s *engine.Settings) { s.Draft = 0 }}, results.Unsupported, `runs with draft "0", not "2"`},
		{world{sabotage: func(e *fake, _ *engine.Request) error { e.settings.Draft = 0; return nil }}, results.Failed, "drafted nothing"},
		{world{sabotage: func(e *fake, _ *engine.Request) error { e.settings.Draft = 5; return nil }}, results.Failed, "5 tokens were drafted"},
		{world{sabotage: func(_ *fake, r *engine.Request) error { r.MaxTokens = min(r.MaxTokens, 9); return nil }}, results.Failed, "stopped after 9 of 25"},
		{world{sabotage: func(_ *fake, r *engine.Request) error { r.Prompt = append(r.Prompt, 1); return nil }}, results.Failed, "of the prompt's"},
	} {
		c.world.t = t
		if _, s := c.world.sweep("runs", "2"); s.Cells[2].Status != c.status || !hasWarning(s.Cells[2], c.reason) || s.Cells[2].DecodeTPS != nil {
			t.Errorf("got %s with %q, want %s with %q", s.Cells[2].Status, s.Cells[2].Warnings, c.status, c.reason)
		}
	}
}

func TestBandwidthIsReadAfterPrimesAndLongSamples(t *testing.T) {
	w := &world{t: t, slowdown: func(*fake) float64 { return 30 }} // 1.4 s a sample at 1k, and 2.2 s at 2k
	w.bind = func(e *Engine) { e.Model.StepBytes = func(results.Cell) (int64, error) { return 1 << 40, nil } }
	w.bandwidth = func() *float64 {
		if slices.ContainsFunc(w.launched, func(e *fake) bool { return !e.suspended && !e.closed }) {
			t.Error("an engine is awake during a reading")
		}
		return new(40.0)
	}
	file, _ := w.sweep("draft", "0", "runs", "4")
	for _, s := range file.Samples {
		if context := file.Header.Cells[s.Cell].Context; (s.BandwidthGBps == 40) != (s.Prime || context == 2048) {
			t.Errorf("at %d, with prime %v, the reading is %v", context, s.Prime, s.BandwidthGBps)
		}
	}
}
