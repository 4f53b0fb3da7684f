package kernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/decodebench/decodebench/internal/gguf"
)

func floats(random *rand.Rand, n int) []float32 {
	x := guarded[float32](n)
	for i := range x {
		x[i] = float32(random.NormFloat64())
	}
	return x
}

func assertClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if difference := math.Abs(float64(got[i] - want[i])); !(difference <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

// eachSet runs a test of a set against the plain one, for every set of this CPU.
func eachSet(t *testing.T, test func(t *testing.T, s, plain *Set)) {
	for _, s := range Sets() {
		t.Run(s.Name, func(t *testing.T) { test(t, s, plainSet()) })
	}
}

func TestVectorKernelsMatchTheirTwins(t *testing.T) {
	kernels := map[string]func(s *Set, a, b, c []float32){
		"SumSquares": func(s *Set, a, b, _ []float32) { a[0] = s.SumSquares(b) },
		"Largest":    func(s *Set, a, b, _ []float32) { a[0] = s.Largest(b) },
		"Mul":        func(s *Set, a, b, c []float32) { s.Mul(a, b, c, 0.3) },
		"MulAdd":     func(s *Set, a, b, c []float32) { s.MulAdd(a, b, c) },
		"Blend":      func(s *Set, a, b, _ []float32) { s.Blend(a, b, 0.7, -1.3) },
		"Gate":       func(s *Set, a, b, c []float32) { c[1], c[2] = 200, -200; s.Gate(a, b, c) },
		"Exp":        func(s *Set, a, _, _ []float32) { a[3] = float32(math.Inf(-1)); a[0] = s.Exp(a, 4, 1.4) },
		"RMSNorm":    func(s *Set, a, b, c []float32) { s.RMSNorm(a, b, c, 1e-6) },
	}
	eachSet(t, func(t *testing.T, s, plain *Set) {
		for name, kernel := range kernels {
			for _, n := range []int{32, 96, 1024} {
				run := func(s *Set) []float32 {
					random := rand.New(rand.NewPCG(1, uint64(n)))
					a := floats(random, n)
					kernel(s, a, floats(random, n), floats(random, n))
					return a
				}
				assertClose(t, fmt.Sprint(name, " of ", n), run(s), run(plain), 1e-5)
			}
		}
	})
}

func TestExpOfMinusInfinityIsZero(t *testing.T) {
	eachSet(t, func(t *testing.T, s, _ *Set) {
		x := slices.Repeat([]float32{float32(math.Inf(-1))}, Width)
		if sum := s.Exp(x, 1, 2); sum != 0 || slices.Max(x) != 0 {
			t.Errorf("got %v with sum %v", x, sum)
		}
	})
}

func TestDeltaStepMatchesItsTwin(t *testing.T) {
	eachSet(t, func(t *testing.T, s, plain *Set) {
		for _, size := range []int{32, 64, 128} {
			run := func(s *Set) []float32 {
				random := rand.New(rand.NewPCG(2, uint64(size)))
				next, out := guarded[float32](size*size), guarded[float32](size)
				s.DeltaStep(next, floats(random, size*size), out, floats(random, size), floats(random, size), floats(random, size), 0.9, 0.04)
				return slices.Concat(next, out)
			}
			assertClose(t, fmt.Sprint("size ", size), run(s), run(plain), 1e-4)
		}
	})
}

// randomBlocks returns n values of a type, as random bytes under scales of a sane size.
func randomBlocks(random *rand.Rand, kind gguf.Type, n int) []byte {
	data := guarded[byte](kind.Bytes(n))
	for block := range slices.Chunk(data, kind.Bytes(kind.BlockSize())) {
		for i := range block {
			block[i] = byte(random.Uint32())
		}
		switch v := float32(random.NormFloat64()); kind {
		case gguf.F32:
			binary.LittleEndian.PutUint32(block, math.Float32bits(v))
		case gguf.F16:
			gguf.PutHalf(block, v)
		case gguf.BF16:
			binary.LittleEndian.PutUint16(block, uint16(math.Float32bits(v)>>16))
		case gguf.Q4_K, gguf.Q5_K:
			gguf.PutHalf(block, v/1000)
			gguf.PutHalf(block[2:], float32(random.NormFloat64())/100)
		case gguf.Q6_K:
			gguf.PutHalf(block[len(block)-2:], v/2000)
		default:
			gguf.PutHalf(block, v/100)
		}
	}
	return data
}

func randomPanels(random *rand.Rand, format Format, depth, count int) Panels {
	stride := format.StrandBytes(depth)
	p := Panels{Format: format, Gap: count*stride + format.RowBytes(), Stride: stride, Depth: depth, Count: count}
	values := (Strands*p.Gap/format.RowBytes() - 1) * Width
	p.Data = randomBlocks(random, [...]gguf.Type{F32: gguf.F32, F16: gguf.F16, BF16: gguf.BF16, Q8ByRow: gguf.Q8_0, Q8ByLanes: gguf.Q8_0}[format], values)
	for row := 0; format == Q8ByLanes && row < count*depth; row += scaledRows {
		for lane := range Width {
			gguf.PutHalf(p.Scale(row/depth, row%depth, lane), float32(random.NormFloat64())/100)
		}
	}
	return p
}

func TestPanelProductsMatchTheirTwinsAndIgnoreBatchSize(t *testing.T) {
	const rows, count = 15, 3
	eachSet(t, func(t *testing.T, s, plain *Set) {
		for format := range formatCount {
			for _, depth := range []int{1, 6, 37, 39, 64, 256} {
				if format == Q8ByLanes && depth%32 != 0 {
					continue
				}
				random := rand.New(rand.NewPCG(uint64(format), uint64(depth)))
				panels, in := randomPanels(random, format, depth, count), Rows{floats(random, rows*depth), depth}
				batched, split, want := Rows{guarded[float32](rows * count * Width), count * Width}, NewRows(rows, count*Width), NewRows(rows, count*Width)
				s.MulPanels(batched, in, rows, panels)
				plain.MulPanels(want, in, rows, panels)
				assertClose(t, fmt.Sprintf("format %d, depth %d", format, depth), batched.Data, want.Data, 1e-4)
				for batch := 1; batch <= 8; batch++ {
					clear(split.Data)
					for row := 0; row < rows; row += batch {
						s.MulPanels(split.From(row, 0), in.From(row, 0), min(batch, rows-row), panels)
					}
					assertClose(t, fmt.Sprintf("format %d, depth %d, %d rows at a time", format, depth, batch), split.Data, batched.Data, 0)
				}
			}
		}
	})
}

func TestNarrowMatchesItsTwin(t *testing.T) {
	x := floats(rand.New(rand.NewPCG(4, 0)), 96)
	copy(x, []float32{1e9, -1e9, 65519, 65520, 1e-6, -1e-9, float32(math.Inf(-1)), 1 + 1.0/2048, 1 + 3.0/2048})
	eachSet(t, func(t *testing.T, s, plain *Set) {
		got, want := guarded[byte](2*len(x)), make([]byte, 2*len(x))
		s.Narrow(got, x)
		if plain.Narrow(want, x); !slices.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	})
}

func TestQuantizeMatchesItsTwin(t *testing.T) {
	x := floats(rand.New(rand.NewPCG(5, 0)), 3*spanValues)
	clear(x[:spanValues+blockValues])
	eachSet(t, func(t *testing.T, s, plain *Set) {
		for _, span := range []int{blockValues, spanValues} {
			got, want := guarded[byte](len(x)/blockValues*inputBytes), make([]byte, len(x)/blockValues*inputBytes)
			s.quantize(got, x, span)
			if plain.quantize(want, x, span); !slices.Equal(got, want) {
				t.Errorf("span %d: got %x, want %x", span, got, want)
			}
		}
	})
}
