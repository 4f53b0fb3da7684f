package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// BenchmarkPeers prints the rows of docs/performance.md. PEERS has engine specs with ; between them.
// CONTEXTS, RUNS and BUDGET shorten a run, which otherwise takes hours on a small machine.
func BenchmarkPeers(b *testing.B) {
	if os.Getenv("PEERS") == "" {
		b.Skip("name the engines to compare with, as in: make bench PEERS='llamacpp:/opt/ik/llama-server -rtr;ollama'")
	}
	for name, contexts := range map[string]string{"qwen3.5-0.8b": "512,8k,32k", "qwen3-0.6b": "512,8k"} {
		for _, quant := range []string{"q8_0", "q4_k_m"} {
			b.Run(name+"/"+quant, func(b *testing.B) {
				for peer := range strings.SplitSeq(os.Getenv("PEERS"), ";") {
					comparePeer(b, peer, "synth:"+name+":"+quant, contexts)
				}
			})
		}
	}
}

// BenchmarkDraftSteps prints what a step with drafts costs in plain steps.
func BenchmarkDraftSteps(b *testing.B) {
	for _, quant := range []string{"q8_0", "q4_k_m"} {
		b.Run(quant, func(b *testing.B) {
			args := []string{"sweep", "--model", "synth:qwen3.5-0.8b:" + quant, "--draft", "0,1,3", "--tokens", "24", "--out", newResult(b, "drafts")}
			for _, c := range keepingModels(b).summary(append(args, extent("512,8k")...)...).Cells {
				if c.Draft > 0 {
					fmt.Printf("%s at %d, draft %v: a step costs %s\n", quant, c.Context, c.Draft, withInterval(c.StepCost, c.StepCostLow, c.StepCostHigh, 0))
				}
			}
		})
	}
}

// extent returns the flags that say how much to measure.
func extent(contexts string) []string {
	return []string{
		"--context", cmp.Or(os.Getenv("CONTEXTS"), contexts), "--runs", cmp.Or(os.Getenv("RUNS"), "12"), "--budget", cmp.Or(os.Getenv("BUDGET"), "auto"),
	}
}

// newResult names a file in the folder KEEP, or in a temporary one.
func newResult(b *testing.B, kind string) string {
	return filepath.Join(cmp.Or(os.Getenv("KEEP"), b.TempDir()), fmt.Sprint(kind, "-", time.Now().UnixNano(), ".jsonl"))
}

// keepingModels returns a user with the real cache, as these models take a while to write.
func keepingModels(b *testing.B) *user {
	u := newUser(b)
	cache, err := filepath.Abs(host.CacheFolder())
	testkit.Must(b, err)
	u.env = append(u.env, host.CacheVariable+"="+cache)
	return u
}

func withInterval(value, low, high *float64, plus float64) string {
	switch {
	case value == nil:
		return "unknown"
	case low == nil || high == nil:
		return fmt.Sprintf("%.2f", plus+*value)
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", plus+*value, plus+*low, plus+*high)
}

func comparePeer(b *testing.B, peer, model, contexts string) {
	u, out := keepingModels(b), newResult(b, "peer")
	args := []string{"compare", peer, "native", "--model", model, "--draft", "0", "--tokens", "64", "--out", out}
	c, _ := u.comparison(append(args, extent(contexts)...)...)
	file, err := results.Open(out)
	testkit.Must(b, err)
	weights, err := models.Resolve(b.Context(), model, progress.Reporter{Out: b.Output()})
	testkit.Must(b, err)
	fmt.Printf("%s, against %s %s\n", model, c.Base.Engines[0].Name, c.Base.Engines[0].Version)
	for _, cell := range file.Summarize().Cells {
		i := slices.IndexFunc(c.Changes, func(change compare.Change) bool {
			return change.Metric == "decode_tps" && change.Context == cell.Context
		})
		if cell.Role != results.Head || cell.Status != results.OK || i < 0 || c.Changes[i].Base == nil {
			continue
		}
		speed := c.Changes[i]
		fmt.Printf("  %d: %.1f against %.1f tok/s, ratio %s", cell.Context, *speed.Head, *speed.Base, withInterval(speed.Change, speed.Low, speed.High, 1))
		if share := cell.BandwidthShare; share != nil {
			fmt.Printf("; %.0f%% of %.1f GB/s", 100**share, *cell.BandwidthGBps)
		}
		allowed := 1.1*float64(weights.WeightBytes+*cell.KVAllocatedBytes+*cell.RecurrentBytes) + 100e6
		fmt.Printf("; peak %.0f MB of %.0f allowed; prefill to here %s\n", float64(*cell.PeakRSSBytes)/1e6, allowed/1e6, prefillRatio(file, cell.Context))
	}
}

// prefillRatio pairs, round by round, the two sides' rates over the document up to a context.
func prefillRatio(f *results.File, context int) string {
	type work struct{ tokens, seconds float64 }
	var logs []float64
	total := map[string]work{}
	for round := 1; round <= f.Rounds(); round++ {
		done := map[string]work{}
		for _, s := range f.Samples {
			if cell := f.Header.Cells[s.Cell]; s.Prime && !s.Down && !cell.Probe && cell.Context <= context && f.Launches[s.Launch-1].Round == round {
				for _, sums := range []map[string]work{done, total} {
					sums[cell.Role] = work{sums[cell.Role].tokens + float64(s.PromptTokens-max(0, s.CachedTokens)), sums[cell.Role].seconds + s.Deliveries[0].At.Seconds()}
				}
			}
		}
		if base, head := done[results.Base], done[results.Head]; base.seconds > 0 && head.seconds > 0 {
			logs = append(logs, math.Log(head.tokens/head.seconds/(base.tokens/base.seconds)))
		}
	}
	mean, low, high := estimate.Of(logs), (*float64)(nil), (*float64)(nil)
	if margin := mean.Margin(estimate.Tail); !math.IsInf(margin, 0) {
		low, high = new(math.Exp(mean.Value-margin)), new(math.Exp(mean.Value+margin))
	}
	base, head := total[results.Base], total[results.Head]
	return fmt.Sprintf("%.0f against %.0f tok/s, ratio %s", head.tokens/head.seconds, base.tokens/base.seconds, withInterval(new(math.Exp(mean.Value)), low, high, 0))
}
