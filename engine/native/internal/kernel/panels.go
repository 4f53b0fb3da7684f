package kernel

import "github.com/decodebench/decodebench/internal/gguf"

// A Format is how a panel stores its rows, each of Width values.
type Format int

// The formats of a panel. Scales are half-precision floats.
const (
	F32 Format = iota
	F16
	// Q8ByRow has, for each row, a scale and then signed bytes.
	Q8ByRow
	// Q8ByLanes has, for each 32 rows, a scale for every lane and then the rows of signed bytes.
	Q8ByLanes
	formatCount
)

// Bytes returns the size of a panel of depth rows.
func (f Format) Bytes(depth int) int {
	return depth * [...]int{F32: 4 * Width, F16: 2 * Width, Q8ByRow: Width + 2, Q8ByLanes: Width + 2}[f]
}

// Panels is the right-hand side of a product: Count panels that start Stride bytes apart.
type Panels struct {
	Format Format
	Data   []byte
	Stride int
	Depth  int // rows to read from each; for Q8ByLanes, a multiple of 32
	Count  int
}

type panelProduct func(out []float32, outStride int, in []float32, inStride int, data []byte, dataStride, depth, panels int)

// MulPanels sets out[r][p·Width+lane] to the sum over d of in[r][d]·panel p[d][lane], for rows r.
func (s *Set) MulPanels(out, in Rows, rows int, p Panels) {
	if p.Depth < 1 || p.Count < 1 || p.Format == Q8ByLanes && p.Depth%32 != 0 {
		panic("kernel: panels are empty or end inside a block")
	}
	_ = out.Data[(rows-1)*out.Stride+p.Count*Width-1]
	_ = in.Data[(rows-1)*in.Stride+p.Depth-1]
	_ = p.Data[(p.Count-1)*p.Stride+p.Format.Bytes(p.Depth)-1]
	products := s.mulPanels[p.Format]
	for row, tile := 0, len(products)-1; row < rows; row += tile {
		for tile > rows-row || products[tile] == nil {
			tile--
		}
		products[tile](out.Data[row*out.Stride:], out.Stride, in.Data[row*in.Stride:], in.Stride,
			p.Data, p.Stride, p.Depth, p.Count)
	}
}

func (f Format) mulPanels(out []float32, _ int, in []float32, _ int, data []byte, stride, depth, panels int) {
	for p := range panels {
		var sums, values, scales [Width]float32
		panel := data[p*stride:]
		for d, input := range in[:depth] {
			switch f {
			case F32:
				gguf.F32.Decode(values[:], panel[f.Bytes(d):])
			case F16:
				gguf.F16.Decode(values[:], panel[f.Bytes(d):])
			case Q8ByRow:
				scale := gguf.Half(panel[f.Bytes(d):])
				for lane, q := range panel[f.Bytes(d)+2:][:Width] {
					values[lane] = scale * float32(int8(q))
				}
			default:
				block := panel[f.Bytes(d-d%32):]
				if d%32 == 0 {
					gguf.F16.Decode(scales[:], block)
				}
				for lane, q := range block[(2+d%32)*Width:][:Width] {
					values[lane] = scales[lane] * float32(int8(q))
				}
			}
			for lane := range sums {
				sums[lane] += input * values[lane]
			}
		}
		copy(out[p*Width:], sums[:])
	}
}
