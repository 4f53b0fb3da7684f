package configs

import (
	"reflect"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
)

func TestThresholdsAreByMetric(t *testing.T) {
	c, err := load(t, "threshold:\n  speed: 0.02\n  acceptance_rate: 1 %\n  memory_growth_bytes: 2MiB\n  cliff: 150%\n")
	testkit.Must(t, err)
	testkit.Must(t, c.Set("threshold", "4%"))
	for metric, want := range map[string]float64{Speed: 0.04, Acceptance: 0.01, MemoryGrowth: 2 << 20, Cliff: 1.5, PeakRSS: 0.10} {
		if got := c.Gate.Threshold(metric); got != want {
			t.Errorf("%s: got %v, want %v", metric, got, want)
		}
	}
}

func TestRulesInYAML(t *testing.T) {
	c, err := load(t, `
accept:
  - context: [8k, 16k..]
    loss: 10%
    reason: >
      Exact attention; see the notes, a=b
budgets:
  - {draft: 3, min_acceptance_rate: 60%, max_kv_bytes_per_token: 12k}
  - no_cliff: yes
`)
	testkit.Must(t, err)
	want := Gate{
		Accepted: []AcceptedLoss{{Selector{"context": {"8k", "16k.."}}, Speed, 0.1, "Exact attention; see the notes, a=b"}},
		Budgets:  []Budget{{Selector{"draft": {"3"}}, MaxKVPerToken, 12 << 10}, {Selector{"draft": {"3"}}, MinAcceptance, 0.6}, {nil, NoCliff, 0}},
	}
	if !reflect.DeepEqual(c.Gate, want) {
		t.Errorf("got %+v", c.Gate)
	}
	for context, picked := range map[string]bool{"8192": true, "12288": false, "16384": true, "20000": true, "512": false} {
		if c.Gate.Accepted[0].Where.Picks(map[string]string{"context": context}) != picked {
			t.Errorf("context %s: want %v", context, picked)
		}
	}
	if c, err := load(t, "accept:\nbudgets: []\n"); err != nil || !reflect.DeepEqual(c.Gate, Gate{}) {
		t.Errorf("empty lists gave %+v, %v", c.Gate, err)
	}
}

func TestBadGateSettingsSayWhatToGive(t *testing.T) {
	for text, want := range map[string]string{
		"threshold: 5":                        "does 5 mean 5%?",
		"threshold: -5%":                      "with no sign",
		"threshold: 0":                        "more than 0%",
		"threshold: 100%":                     "less than 100%",
		"threshold: {sped: 5%}":               "choose from acceptance_rate",
		"accept: [{context: 8k}]":             "entry 1: it has no reason",
		"accept: [{contxt: 8k, reason: r}]":   `"contxt" is unknown`,
		"accept: [{context: 8kb, reason: r}]": "context: \"8kb\" is not a number",
		"accept: [[a]]":                       "list of mappings",
		"budgets: [{context: 8k}]":            "it sets no limit",
		"budgets: [{max_step_ms: 5ms}]":       "with no unit",
		"budgets: [{min_speed_kept: 70}]":     "does 70 mean 70%?",
		"budgets: {no_cliff: false}":          "can only be true",
		"shard: 0/4":                          "count from 1 to 4",
		"shard: 3":                            "write it like 2/4",
		"report: gate.pdf":                    "end it in .md",
		"inconclusive: skip":                  "choose from pass, fail",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
