package kvcache

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/host"
)

// BenchmarkAttend is a step's attention over caches far larger than the CPU's. It reports the speed
// at which they are read, as a share of plain reading.
func BenchmarkAttend(b *testing.B) {
	const positions, layers, decodeTokens = 8192, 12, 4
	kernels, workers := kernel.Sets()[0], pool.New(host.DefaultThreads())
	defer workers.Close()
	for _, shape := range []struct {
		name                     string
		heads, kvHeads, headSize int
	}{{"qwen3-0.6b", 16, 8, 128}, {"qwen3.5-0.8b", 8, 2, 256}} {
		for _, kind := range []gguf.Type{gguf.F16, gguf.Q8_0} {
			caches, stored := make([]*Cache, layers), randomRows(1, 2, shape.kvHeads*shape.headSize, 1)
			for i := range caches {
				caches[i] = New(kind, shape.kvHeads, shape.headSize, positions)
				w := NewWriter(kernels, caches[i])
				for at := range positions {
					w.Store(caches[i], at, stored.Row(0), stored.Row(1))
				}
			}
			a := NewAttender(kernels, workers, shape.heads, shape.kvHeads, shape.headSize, positions, decodeTokens)
			for _, tokens := range []int{1, decodeTokens} {
				queries, out := randomRows(2, tokens, shape.heads*shape.headSize, 0.1), kernel.NewRows(tokens, shape.heads*shape.headSize)
				b.Run(fmt.Sprintf("%s/%v/tokens=%d", shape.name, kind, tokens), func(b *testing.B) {
					var shares []float64
					for b.Loop() {
						bandwidth, began := host.ReadBandwidth(), time.Now()
						if bandwidth == nil {
							b.Skip("there is no memory to spare for measuring the bandwidth")
						}
						var bytes int64
						for ; time.Since(began) < 100*time.Millisecond; bytes += layers * caches[0].Bytes() {
							for _, cache := range caches {
								a.Attend(out, queries, cache, positions-tokens, tokens)
							}
						}
						shares = append(shares, float64(bytes)/float64(time.Since(began))/(*bandwidth))
					}
					slices.Sort(shares)
					b.ReportMetric(100*shares[len(shares)/2], "%bandwidth")
				})
			}
		}
	}
}
