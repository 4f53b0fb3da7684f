package main

import (
	"math"
	"testing"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/stdio"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/testkit"
)

// BenchmarkProfileCoverageAndCost has one launch of the built-in engine write the same reply with and
// without profiling, in ABBA order. Times are the runner's, from the first delivery to the last.
func BenchmarkProfileCoverageAndCost(b *testing.B) {
	for _, c := range []struct {
		model         string
		tokens, pairs int
	}{{models.Embedded, 128, 1000}, {"synth:qwen3.5-0.8b:q8_0", 8, 200}} {
		b.Run(c.model, func(b *testing.B) {
			decode := decoderAt512(b, c.model, c.tokens)
			decode(false)
			for b.Loop() {
				var logRatios []float64
				var operations, steps time.Duration
				for pair := range c.pairs {
					took := map[bool]time.Duration{}
					for _, profiled := range []bool{pair%2 == 0, pair%2 == 1} {
						var timed time.Duration
						took[profiled], timed = decode(profiled)
						operations += timed
					}
					steps, logRatios = steps+took[true], append(logRatios, math.Log(float64(took[true])/float64(took[false])))
				}
				mean, _ := stats.Mean(logRatios) // these fail only on no input
				deviation, _ := stats.StandardDeviationSample(logRatios)
				median, _ := stats.Median(logRatios)
				gap, slower, margin := 100*(float64(operations)/float64(steps)-1), 100*math.Expm1(mean), 200*deviation/math.Sqrt(float64(c.pairs))
				b.Logf("operations are %+.2f%% off the step; profiling slows it by %+.1f%% ± %.1f%% (95%%), and the median pair by %+.1f%%", gap, slower, margin, 100*math.Expm1(median))
				reportWithin(b, gap, 5, "%gap")
				if b.ReportMetric(slower, "%slower"); slower >= 3 {
					b.Error("the target is under 3% slower")
				}
			}
		})
	}
}

// decoderAt512 returns a function that decodes once, and gives the time of the steps and the sum of the operations'.
func decoderAt512(b *testing.B, name string, tokens int) func(profiled bool) (steps, operations time.Duration) {
	model, err := models.Resolve(b.Context(), name, progress.Reporter{Out: b.Output()})
	testkit.Must(b, err)
	e, err := stdio.New(engine.Target{Command: []string{self(b), launch.Subcommand}, Env: []string{asProgram + "=1"}}).Launch(b.Context(), engine.Settings{
		Model: model.Paths[0], Backend: "cpu", Context: 512 + tokens, Drafter: engine.DrafterNone, KVType: "f16", Threads: host.DefaultThreads(), Checkpoints: 1,
	})
	testkit.Must(b, err)
	b.Cleanup(func() { testkit.Must(b, e.Close()) })
	request := engine.Request{Prefix: 511, MaxTokens: tokens, Temperature: 0.7, IgnoreEOS: true}
	for token := range engine.Token(512) {
		request.Prompt = append(request.Prompt, 300+token)
	}
	return func(profiled bool) (steps, operations time.Duration) {
		var first time.Time
		request.Profile = profiled
		result, err := e.Generate(b.Context(), request, func(engine.Delivery) {
			if first.IsZero() {
				first = time.Now()
			}
			steps = time.Since(first)
		})
		if testkit.Must(b, err); profiled {
			for _, timing := range result.Profile.Timings {
				operations += timing.Time
			}
		}
		return steps, operations
	}
}
