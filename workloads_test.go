package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func assertCallsAreValid(t *testing.T, s results.Summary) {
	t.Helper()
	for _, c := range s.Cells {
		if c.ValidShare == nil || *c.ValidShare != 1 || *c.LatencyMS <= *c.TTFTMS || (c.Draft > 0) != (c.AcceptanceRate != nil) {
			t.Errorf("%s at draft %v: %+v", c.Engine, c.Draft, c)
		}
	}
}

func TestToolCallsAreTimedJudgedAndHeldToBudgets(t *testing.T) {
	u := newUser(t)
	s := u.summary("sweep", "--config", "tool-call", "--context", "256", "--threads", "1", "--runs", "2")
	assertAllMeasured(t, s, 2)
	assertCallsAreValid(t, s)

	cut := []string{"gate", "native", "--workload", "tool-call", "--context", "256", "--draft", "0", "--threads", "1", "--runs", "3", "--tokens", "8"}
	c, o := u.comparison(append(cut, "--budgets", "min_valid_share=99%; max_latency_ms=600000")...)
	verdicts := map[string]compare.Verdict{}
	for _, b := range c.Budgets {
		verdicts[b.Name] = b.Verdict
	}
	if o.status != 1 || verdicts["min_valid_share"] != compare.Regression || verdicts["max_latency_ms"] == compare.Regression || len(verdicts) != 2 {
		t.Errorf("calls cut at 8 tokens gave status %d and %v", o.status, verdicts)
	}
	assertContains(t, u.run("gate", "native", "--budgets", "min_valid_share=99%").stderr, "of the tool-call workload")
}

func assertTurnsAreMeasured(t *testing.T, u *user, s results.Summary, mostPrefilledAgain float64) {
	t.Helper()
	for _, c := range s.Cells {
		if c.SaveMS == nil || *c.SaveMS <= 0 || *c.RestoreMS <= 0 || *c.StateBytes < *c.RecurrentBytes || *c.ReprefilledTokens > mostPrefilledAgain || c.Context != c.RequestedContext {
			t.Errorf("%s at %d, draft %v: %+v", c.Engine, c.Context, c.Draft, c)
		}
	}
	entries, err := os.ReadDir(u.home)
	testkit.Must(t, err)
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { isState, _ := filepath.Match("state-*", e.Name()); return isState }) {
		t.Errorf("saved states were left behind: %v", entries)
	}
}

func TestTurnsOverAPinnedPrefixComputeNoneOfItAgain(t *testing.T) {
	u := newUser(t)
	s := u.summary(smallSweep("--workload", "multi-turn", "--runs", "4")...)
	assertAllMeasured(t, s, 4)
	assertTurnsAreMeasured(t, u, s, 0)
	assertContains(t, u.ok(smallSweep("--workload", "multi-turn", "--runs", "1", "--draft", "0")...), "first token ms", "prefilled again", "restore ms")
}

func TestRealLlamaServerMakesToolCallsAndTakesTurns(t *testing.T) {
	testkit.Program(t, "llama-server")
	u, common := newUser(t), []string{"sweep", "--engine", "llamacpp", "--context", "256", "--draft", "2", "--threads", "1", "--runs", "1"}
	calls := u.summary(append(common, "--config", "tool-call", "--tokens", "1024")...)
	assertAllMeasured(t, calls, 1)
	assertCallsAreValid(t, calls)
	turns := u.summary(append(common, "--config", "multi-turn")...)
	assertAllMeasured(t, turns, 1)
	assertTurnsAreMeasured(t, u, turns, 4)
}
