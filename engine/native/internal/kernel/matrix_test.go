package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/decodebench/decodebench/internal/gguf"
)

var weightTypes = []gguf.Type{gguf.F32, gguf.F16, gguf.BF16, gguf.Q8_0, gguf.Q4_0, gguf.Q5_0, gguf.Q4_K, gguf.Q5_K, gguf.Q6_K}

func randomTensor(kind gguf.Type, inputs, outputs int) gguf.Tensor {
	random := rand.New(rand.NewPCG(3, uint64(kind)))
	return gguf.Tensor{Dims: []int{inputs, outputs}, Type: kind, Data: randomBlocks(random, kind, inputs*outputs)}
}

func packed(t gguf.Tensor) *Matrix {
	var p Packer
	m := p.Add(t)
	p.Pack(func() {})
	m.data = append(guarded[byte](len(m.data))[:0], m.data...)
	return m
}

func decoded(t gguf.Tensor) Rows {
	weights := NewRows(t.Dims[1], t.Dims[0])
	t.Type.Decode(weights.Data, t.Data)
	return weights
}

// mulWhole is all of a product, on one thread.
func mulWhole(s *Set, out Rows, in *Input, first, rows int, m *Matrix) {
	parts := s.Parts(m, rows, 1)
	for part := range parts {
		s.MulMatrix(out, in, first, rows, m, part, parts)
	}
}

// multiply returns x times m, computed so many rows at a time.
func multiply(s *Set, x Rows, m *Matrix, batch int) []float32 {
	rows := len(x.Data) / x.Stride
	in := Input{Rows: x}
	in.blocks, in.spans = guarded[byte](rows*in.quantizedStride()), guarded[byte](rows*in.quantizedStride())
	in.split = guarded[byte](rows * in.splitStride())
	out := Rows{guarded[float32](rows * Padded(m.Outputs)), Padded(m.Outputs)}
	for row := range rows {
		s.Seal(&in, row)
	}
	for first := 0; first < rows; first += batch {
		mulWhole(s, out.From(first, 0), &in, first, min(batch, rows-first), m)
	}
	return out.Data
}

// exactly multiplies in double precision, and rounds nothing.
func exactly(x Rows, t gguf.Tensor) []float32 {
	weights, out := decoded(t), NewRows(len(x.Data)/x.Stride, t.Dims[1])
	for row := range len(x.Data) / x.Stride {
		for output := range t.Dims[1] {
			sum := 0.0
			for i, weight := range weights.Row(output) {
				sum += float64(weight) * float64(x.Row(row)[i])
			}
			out.Row(row)[output] = float32(sum)
		}
	}
	return out.Data
}

func TestMatrixProductsMatchTheDecodedWeightsAndIgnoreBatchSize(t *testing.T) {
	const rows, inputs, outputs = 11, 2 * spanValues, 10*Width + 13 // whole groups, and a short one
	// These inputs lose nothing by either rounding: whole steps, with 127 of them in every block.
	random := rand.New(rand.NewPCG(6, 0))
	x := Rows{guarded[float32](rows * inputs), inputs}
	for span := range slices.Chunk(x.Data, spanValues) {
		step := (1 + random.Float32()) / 127
		for i := range span {
			if span[i] = step * float32(random.IntN(255)-127); i%blockValues == 5 {
				span[i] = step * -127
			}
		}
	}
	eachSet(t, func(t *testing.T, s, plain *Set) {
		rough := Rows{floats(random, rows*inputs), inputs}
		for _, kind := range weightTypes {
			tensor := randomTensor(kind, inputs, outputs)
			m := packed(tensor)
			assertClose(t, kind.String(), multiply(s, x, m, rows), exactly(x, tensor), 1e-4)
			got := multiply(s, rough, m, rows)
			assertClose(t, kind.String()+" against its twin", got, multiply(plain, rough, m, rows), 1e-4)
			for batch := 1; batch <= 8; batch++ {
				assertClose(t, fmt.Sprint(kind, " in batches of ", batch), multiply(s, rough, m, batch), got, 0)
			}
		}
	})
}

func TestARefinedInputIsAsGoodAsFloats(t *testing.T) {
	const rows, inputs, outputs = 11, 2 * spanValues, 4*Width + 13 // whole groups, and a lone panel
	tensor, in := randomTensor(gguf.Q6_K, inputs, outputs), NewInput(rows, inputs, bySpan)
	copy(in.Data, floats(rand.New(rand.NewPCG(7, 0)), rows*inputs))
	m, r := packed(tensor), NewRefined(rows, 2*inputs, 2)
	eachSet(t, func(t *testing.T, s, _ *Set) {
		for row := range rows {
			s.Seal(&in, row)
			s.Refine(r, &in, row)
		}
		multiply := func(rows int) []float32 {
			out, parts := NewRows(rows, outputs), s.Parts(m, rows, 1)
			for part := range parts {
				s.MulRefined(out, r, rows, m, part, parts, part%2)
			}
			return out.Data
		}
		got := multiply(rows)
		assertClose(t, "refined", got, exactly(in.Rows, tensor), 0.005) // one rounding is off by 0.2
		for few := 1; few <= 4; few++ {
			assertClose(t, fmt.Sprint(few, " rows"), got, multiply(few), 0)
		}
	})
}

func TestEveryThreadGetsAPartOfANarrowMatrix(t *testing.T) {
	m := newMatrix(gguf.Q8_0, spanValues, 1024)
	for _, s := range Sets() {
		for threads := 1; threads <= m.Panels(); threads++ {
			if parts := s.Parts(m, 1, threads); parts < threads {
				t.Errorf("%s: %d parts for %d threads", s.Name, parts, threads)
			}
		}
	}
}

// Some kernels add products in 16 bits for as long as the largest of them cannot overflow.
func TestTheLargestQuantsDoNotOverflow(t *testing.T) {
	x := Rows{slices.Concat(slices.Repeat([]float32{1}, spanValues), slices.Repeat([]float32{-1}, spanValues)), spanValues}
	eachSet(t, func(t *testing.T, s, _ *Set) {
		for kind := range codings {
			for _, fill := range []byte{0xff, 0x80, 0x7f, 0} {
				tensor := gguf.Tensor{Dims: []int{spanValues, 1}, Type: kind, Data: slices.Repeat([]byte{fill}, kind.Bytes(spanValues))}
				for block := range slices.Chunk(tensor.Data, kind.Bytes(kind.BlockSize())) {
					for _, at := range map[coding][]int{q8: {0}, q4: {0}, q5: {0}, q4K: {0, 2}, q5K: {0, 2}, q6K: {208}}[codings[kind]] {
						gguf.PutHalf(block[at:], 1)
					}
				}
				assertClose(t, fmt.Sprintf("%v of %#x", kind, fill), multiply(s, x, packed(tensor), 2), exactly(x, tensor), 1e-5)
			}
		}
	})
}

func TestRowsComeBackFromAMatrixAndFromACopy(t *testing.T) {
	const inputs, outputs = 2 * spanValues, 45
	for _, kind := range weightTypes {
		tensor := randomTensor(kind, inputs, outputs)
		m, want, got := packed(tensor), decoded(tensor), make([]float32, inputs)
		reversed := m.Blank(outputs)
		for output := range outputs {
			reversed.SetRow(outputs-1-output, m, output)
		}
		for output := range outputs {
			m.Row(got, output)
			assertClose(t, kind.String(), got, want.Row(output), 1e-6)
			reversed.Row(got, outputs-1-output)
			assertClose(t, kind.String()+" copied", got, want.Row(output), 1e-6)
		}
		if growth := float64(m.PanelBytes()) / float64(Width*kind.Bytes(inputs)); math.Abs(growth-1) > 0.03 {
			t.Errorf("%v takes %.3f times its size in the file", kind, growth)
		}
	}
}
