package compare

import (
	"errors"
	"strings"
	"testing"

	fake "github.com/decodebench/decodebench/internal/fakeengine"
)

// The healthy engine takes 8.125 ms a step at 512 and 10 ms at 8k, and accepts 65% of drafts.
func TestEachBudgetIsKeptOrBroken(t *testing.T) {
	_, file := gate(t, fake.Noisy(1), fake.Config(t, "runs", "32"), fake.Healthy())
	for rule, want := range map[string]string{
		"context=8k; draft=0; min_decode_tps=80":  "",
		"context=8k; draft=0; min_decode_tps=120": "which breaks the budget of at least 120 tok/s.",
		"draft=0; max_step_ms=12":                 "",
		"draft=0; max_step_ms=9":                  "8k, draft 0: step time is",
		"max_gap_p99_ms=20":                       "",
		"max_gap_p99_ms=5":                        "the 99th percentile of gaps is",
		"max_ttft_ms=5":                           "",
		"max_ttft_ms=0.01":                        "time to first token is",
		"min_acceptance_rate=50%":                 "",
		"min_acceptance_rate=80%":                 "draft 3: acceptance is 6",
		"context=8k; min_speed_kept=65%":          "",
		"context=8k; min_speed_kept=95%":          "8k, draft 0: the share of short-context speed is 8",
		"max_kv_bytes_per_token=1000":             "",
		"max_kv_bytes_per_token=999":              "KV for each token is 1000 bytes, which breaks the budget of at most 999 bytes.",
		"no_cliff=true":                           "",
	} {
		c := Within(file, fake.Config(t, "budgets", rule).Gate)
		if assertContains(t, c.Summary, want); c.Method != Alone || c.Verdict != map[bool]Verdict{true: Pass, false: Regression}[want == ""] {
			t.Errorf("%s: %s: %s", rule, c.Verdict, c.Summary)
		}
	}
}

func TestABudgetOnALiveRun(t *testing.T) {
	for _, c := range []struct {
		rule    string
		build   fake.Behaviour
		want    Verdict
		summary string
	}{
		{"no_cliff=true", slowedWhen(3, at8k), Regression, "there is a cliff on the way to 8k"},
		{"min_decode_tps=1", failingAt8k(errors.New("it crashed")), Regression, "the cell does not work"},
		{"context=8k; min_decode_tps=100", fake.Healthy(), Inconclusive, "may break the budget"},
	} {
		got, file := gate(t, fake.Noisy(1), fake.Config(t, "draft", "0", "budget", "90s", "budgets", c.rule), c.build)
		if assertContains(t, got.Summary, c.summary); got.Verdict != c.want || (file.Rounds() > leastLaunches) != (c.want == Inconclusive) {
			t.Errorf("%s: %s in %d rounds", c.rule, got.Verdict, file.Rounds())
		}
	}
}

func TestABudgetThatCouldNotFailIsRefused(t *testing.T) {
	_, file := gate(t, &fake.Machine{}, fake.Config(t, "context", "512", "draft", "0"), fake.Healthy())
	for rule, want := range map[string]string{
		"context=32k; min_decode_tps=1": "min_decode_tps for context 32k applies to no cell",
		"min_acceptance_rate=1%":        "add such a cell that drafts",
		"no_cliff=true":                 "with a shorter one beside it",
	} {
		if err := CheckBudgets(file.Header.Cells, fake.Config(t, "budgets", rule).Gate.Budgets); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", rule, err)
		}
	}
}
