// Package kernel is the arithmetic of the built-in engine: plain Go, and assembly twins that are
// chosen at run time.
//
// Every product computes a panel of [Width] outputs at once, one in each vector lane, and sums
// along its depth in order. No sum crosses lanes, rows or threads, so a result is the same bits
// whatever the batch size or the thread count. Speculation relies on that to match plain decoding.
package kernel

//go:generate go run -C ../../../../tools/kernels . -pkg kernel -out ../../engine/native/internal/kernel/generated_amd64.s -stubs ../../engine/native/internal/kernel/generated_amd64.go

// Width is the number of outputs in a panel. Every vector's length is a positive multiple of it.
const Width = 32

// Padded rounds n up to a multiple of Width.
func Padded(n int) int { return (n + Width - 1) / Width * Width }

// A Set is the kernels for one instruction set. Its methods check the lengths that the assembly
// takes on trust.
type Set struct {
	Name string

	sumSquares func(x []float32) float32
	largest    func(x []float32) float32
	mul        func(dst, x, y []float32, scale float32)
	mulAdd     func(dst, x, y []float32)
	blend      func(dst, x []float32, keep, add float32)
	gate       func(dst, x, by []float32)
	exp        func(x []float32, shift, scale float32) float32
	deltaStep  func(next, state, out, q, k, v []float32, decay, beta float32)
	quantize   func(dst []byte, x []float32, span int)
	narrow     func(dst []byte, x []float32)
	// The products are indexed by how many input rows they take at once, with gaps.
	mulPanels    [formatCount][]panelProduct
	mulQuantized [codingCount][]quantizedProduct
	// A set may have these in place of mulQuantized. If it has split, its Q8 products take split blocks.
	mulGroups [codingCount][]groupProduct
	split     func(dst, blocks []byte)
}

// Sets returns the sets that this CPU can run, the fastest first. The last is plain Go.
func Sets() []*Set { return append(assemblySets(), plainSet()) }

func plainSet() *Set {
	s := &Set{
		Name: "go", sumSquares: sumSquares, largest: largest, mul: mul, mulAdd: mulAdd, blend: blend,
		gate: gate, exp: exp, deltaStep: deltaStep, quantize: quantize, narrow: narrow,
	}
	for format := range formatCount {
		s.mulPanels[format] = []panelProduct{1: format.mulPanels}
	}
	for c := range codingCount {
		s.mulQuantized[c] = []quantizedProduct{1: c.mulQuantized}
	}
	return s
}

// Rows is a matrix of floats whose rows start Stride apart.
type Rows struct {
	Data   []float32
	Stride int
}

// NewRows allocates n rows, each padded to whole panels.
func NewRows(n, size int) Rows { return Rows{make([]float32, n*Padded(size)), Padded(size)} }

// Row returns row i.
func (r Rows) Row(i int) []float32 { return r.Data[i*r.Stride:][:r.Stride] }

// From returns the part of r that starts at a row and column.
func (r Rows) From(row, column int) Rows { return Rows{r.Data[row*r.Stride+column:], r.Stride} }

// whole returns x, which must be whole panels.
func whole(x []float32) []float32 {
	if len(x) == 0 || len(x)%Width != 0 {
		panic("kernel: a vector is not whole panels")
	}
	return x
}
