package main

import (
	"math"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/pacedserver"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
	"github.com/decodebench/decodebench/results"
)

// These benchmarks measure the runner itself. They depend on the clock, so they are not tests.

func reportWithin(b *testing.B, value, most float64, unit string) {
	b.Helper()
	if b.ReportMetric(value, unit); math.Abs(value) > most {
		b.Errorf("%.3f %s is beyond the target of %v", value, unit, most)
	}
}

func BenchmarkErrorOnAPacedServer(b *testing.B) {
	for name, paced := range map[string]pacedserver.Server{
		"single tokens":      {},
		"bursts":             {ChunksPerBurst: 4},
		"chunks":             {TokensPerChunk: 4},
		"everything":         {TokensPerChunk: 3, ChunksPerBurst: 2, Reasoning: 30, EarlyRole: true},
		"everything counted": {TokensPerChunk: 3, ChunksPerBurst: 2, Reasoning: 30, EarlyRole: true, Usage: pacedserver.ContinuousUsage},
	} {
		b.Run(name, func(b *testing.B) {
			paced.Prefill, paced.PerToken = 50*time.Millisecond, 5*time.Millisecond
			server := httptest.NewServer(paced)
			defer server.Close()
			for b.Loop() {
				s := newUser(b).summary("sweep", "--engine", "openai:"+server.URL, "--context", "512", "--runs", "3")
				reportWithin(b, 100*(*s.Cells[0].DecodeTPS/200-1), 1, "%error")
			}
		})
	}
}

func BenchmarkRunnerAt200TokensASecond(b *testing.B) {
	server := httptest.NewServer(pacedserver.Server{PerToken: 5 * time.Millisecond})
	defer server.Close()
	// What a long sweep takes more than a short one is the cost of decoding alone.
	cost := func(tokens string) (cpu, wall time.Duration) {
		start := time.Now()
		o := newUser(b).run("sweep", "--engine", "openai:"+server.URL, "--context", "512", "--runs", "3", "--tokens", tokens)
		if o.status != 0 {
			b.Fatal(o.stderr)
		}
		return o.cpu, time.Since(start)
	}
	for b.Loop() {
		shortCPU, shortWall := cost("32")
		longCPU, longWall := cost("1600")
		reportWithin(b, 100*float64(longCPU-shortCPU)/float64(longWall-shortWall), 1, "%core")
	}
}

func BenchmarkErrorAgainstLlamaServersOwnTimes(b *testing.B) {
	testkit.Program(b, "llama-server")
	model := testkit.Provided(b, "DECODEBENCH_TEST_MODEL")
	for b.Loop() {
		worst := 0.0
		s := newUser(b).summary("sweep", "--engine", "llamacpp", "--model", model, "--context", "256,512", "--draft", "0,2", "--tokens", "64", "--runs", "3")
		assertAllMeasured(b, s, 4)
		for _, c := range s.Cells {
			worst = max(worst, math.Abs(*c.DecodeTPS / *c.EngineDecodeTPS - 1))
		}
		reportWithin(b, 100*worst, 2, "%error")
	}
}

func BenchmarkTokensPrefilledToReach8k(b *testing.B) {
	testkit.Program(b, "llama-server")
	for _, c := range [][3]string{{"dense", denseModel(b), "0"}, {"hybrid", testmodel.Embedded(b), "0,2"}} {
		for _, engine := range []string{"native", "llamacpp"} {
			b.Run(engine+"/"+c[0], func(b *testing.B) {
				for b.Loop() {
					reportWithin(b, prefilledPerLaunch(b, engine, c[1], c[2])/8192, 1.5, "x8k")
				}
			})
		}
	}
}

// prefilledPerLaunch returns the most prompt tokens that a launch computed in a five-context sweep.
func prefilledPerLaunch(b *testing.B, engine, model, draft string) (most float64) {
	u := newUser(b)
	u.ok("sweep", "--engine", engine, "--model", model, "--context", "512..8k", "--draft", draft, "--tokens", "8", "--runs", "12", "--out", "r.jsonl")
	file, err := results.Open(filepath.Join(u.home, "r.jsonl"))
	testkit.Must(b, err)
	computed := map[int]float64{}
	for _, sample := range file.Samples {
		computed[sample.Launch] += float64(sample.PromptTokens - sample.CachedTokens)
		most = max(most, computed[sample.Launch])
	}
	return most
}
