package kernel

import "github.com/decodebench/decodebench/internal/gguf"

// A Format is how a panel stores its rows, each of Width values.
type Format int

// The formats of a panel. Scales are half-precision floats.
const (
	F32 Format = iota
	F16
	BF16
	// Q8ByRow has, for each row, a scale and then signed bytes.
	Q8ByRow
	// Q8ByLanes has, for each 32 rows, a scale for every lane and then the rows of signed bytes.
	Q8ByLanes
	formatCount
)

// Bytes returns the size of a panel of depth rows.
func (f Format) Bytes(depth int) int {
	return depth * [...]int{F32: 4 * Width, F16: 2 * Width, BF16: 2 * Width, Q8ByRow: Width + 2, Q8ByLanes: Width + 2}[f]
}

// Panels is the right-hand side of a product: Count panels that start Stride bytes apart.
type Panels struct {
	Format Format
	Data   []byte
	Stride int
	Depth  int // rows to read from each; for Q8ByLanes, a multiple of 32
	Count  int
}

// A panelProduct is MulPanels for a fixed number of rows. The last two arguments change no result:
// while it works on a panel, it may prefetch pace bytes for each row of depth, from ahead bytes past
// the panel's start. It may also prefetch as many that end dataStride bytes past where those begin.
type panelProduct func(out []float32, outStride int, in []float32, inStride int, data []byte, dataStride, depth, panels, ahead, pace int)

const (
	// prefetchDistance is the fewest bytes by which a product's prefetches lead its reads.
	prefetchDistance = 1024
	// streamBytes is the shortest stretch of memory that is worth reading as a stream of its own.
	streamBytes = 16 << 10
)

// MulPanels sets out[r][p·Width+lane] to the sum over d of in[r][d]·panel p[d][lane], for rows r.
func (s *Set) MulPanels(out, in Rows, rows int, p Panels) {
	if p.Depth < 1 || p.Count < 1 || p.Format == Q8ByLanes && p.Depth%32 != 0 {
		panic("kernel: panels are empty or end inside a block")
	}
	_ = out.Data[(rows-1)*out.Stride+p.Count*Width-1]
	_ = in.Data[(rows-1)*in.Stride+p.Depth-1]
	_ = p.Data[(p.Count-1)*p.Stride+p.Format.Bytes(p.Depth)-1]
	products := s.mulPanels[p.Format]
	if rows < len(products) && products[rows] != nil {
		p.stream(products[rows], out, in, rows)
		return
	}
	// A panel stays in cache for all the tiles of rows, each of which fetches its share of the two
	// halves of the next.
	pace := (p.Format.Bytes(1) + 2*rows - 1) / (2 * rows)
	for panel := range p.Count {
		for row, tile := 0, len(products)-1; row < rows; row += tile {
			for tile > rows-row || products[tile] == nil {
				tile--
			}
			products[tile](out.Data[row*out.Stride+panel*Width:], out.Stride, in.Data[row*in.Stride:], in.Stride,
				p.Data[panel*p.Stride:], p.Stride/2+tile*pace*p.Depth, p.Depth, 1, p.Stride+row*pace*p.Depth, tile*pace)
		}
	}
}

// stream is a product that reads each panel once, and so waits on memory. Meanwhile it fetches the
// second half of that panel and the first half of the next. The next is taken in turn from the first
// and the second half of them all, since a core fetches two streams faster than one.
func (p *Panels) stream(product panelProduct, out, in Rows, rows int) {
	pace, half := p.Format.Bytes(1)/2, (p.Count+1)/2
	ahead := pace*p.Depth + prefetchDistance
	if rows > 2 { // it may take half of the lanes at a time, and so reach a panel's end in half the time
		ahead += pace * p.Depth / 2
	}
	if p.Count == 1 || half*p.Stride < streamBytes {
		product(out.Data, out.Stride, in.Data, in.Stride, p.Data, p.Stride, p.Depth, p.Count, ahead, pace)
		return
	}
	for done, panel := 1, 0; done <= p.Count; done++ {
		next := done/2 + done%2*half
		if done == p.Count {
			next = p.Count // what follows in memory
		}
		product(out.Data[panel*Width:], out.Stride, in.Data, in.Stride, p.Data[panel*p.Stride:], (next-panel)*p.Stride, p.Depth, 1, ahead, pace)
		panel = next
	}
}

func (f Format) mulPanels(out []float32, _ int, in []float32, _ int, data []byte, stride, depth, panels, _, _ int) {
	for p := range panels {
		var sums, values, scales [Width]float32
		panel := data[p*stride:]
		for d, input := range in[:depth] {
			switch f {
			case F32:
				gguf.F32.Decode(values[:], panel[f.Bytes(d):])
			case F16:
				gguf.F16.Decode(values[:], panel[f.Bytes(d):])
			case BF16:
				gguf.BF16.Decode(values[:], panel[f.Bytes(d):])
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
