package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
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
						for part := range s.Parts(m, rows) {
							s.MulMatrix(out, &in, 0, rows, m, part)
						}
					}
					b.ReportMetric(float64(b.N*rows*inputs*outputs)/float64(b.Elapsed()), "products/ns")
				})
			}
		}
	}
}
