package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/host"
)

// BenchmarkMulMatrix is the arithmetic alone: one thread, on weights that stay in cache.
func BenchmarkMulMatrix(b *testing.B) {
	const inputs, outputs = 1024, 2 * Width
	for _, s := range Sets() {
		for _, kind := range weightTypes {
			for _, rows := range []int{1, 4, 128} {
				b.Run(fmt.Sprintf("%s/%v/rows=%d", s.Name, kind, rows), func(b *testing.B) {
					m := packed(randomTensor(kind, inputs, outputs))
					in, out := NewInput(rows, inputs, m.rounding), NewRows(rows, outputs)
					copy(in.Data, floats(rand.New(rand.NewPCG(1, 0)), len(in.Data)))
					for row := range rows {
						s.Seal(&in, row)
					}
					for b.Loop() {
						mulWhole(s, out, &in, 0, rows, m)
					}
					b.ReportMetric(float64(b.N*rows*inputs*outputs)/float64(b.Elapsed()), "products/ns")
				})
			}
		}
	}
}

// BenchmarkStream is a decoding step's reading: every core takes one row through its own weights,
// which are far larger than the cache. It reports their speed as a share of plain reading.
func BenchmarkStream(b *testing.B) {
	const inputs, outputs, threadBytes, passes = 1024, 3584, 256 << 20, 4
	s := Sets()[0]
	for _, kind := range []gguf.Type{gguf.Q8_0, gguf.Q4_0, gguf.Q4_K, gguf.Q6_K} {
		tensor, matrices := randomTensor(kind, inputs, outputs), make([][]*Matrix, host.DefaultThreads())
		var p Packer
		bytes := 0
		for thread := range matrices {
			for range threadBytes / len(tensor.Data) {
				matrices[thread], bytes = append(matrices[thread], p.Add(tensor)), bytes+len(tensor.Data)
			}
		}
		in := NewInput(4, inputs, p.Pack(func() {}))
		copy(in.Data, floats(rand.New(rand.NewPCG(1, 0)), len(in.Data)))
		for row := range 4 {
			s.Seal(&in, row)
		}
		for _, rows := range []int{1, 4} {
			b.Run(fmt.Sprintf("%v/rows=%d", kind, rows), func(b *testing.B) {
				var shares []float64
				for b.Loop() {
					bandwidth, began := host.ReadBandwidth(), time.Now()
					if bandwidth == nil {
						b.Skip("there is no memory to spare for measuring the bandwidth")
					}
					var threads sync.WaitGroup
					for _, own := range matrices {
						threads.Go(func() {
							out := NewRows(rows, outputs)
							for _, m := range slices.Repeat(own, passes) {
								mulWhole(s, out, &in, 0, rows, m)
							}
						})
					}
					threads.Wait()
					shares = append(shares, float64(passes*bytes)/float64(time.Since(began))/(*bandwidth))
				}
				slices.Sort(shares)
				b.ReportMetric(100*shares[len(shares)/2], "%bandwidth")
			})
		}
	}
}
