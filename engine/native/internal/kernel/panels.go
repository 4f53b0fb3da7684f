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
	// Q8ByLanes has rows of signed bytes, and a scale for each lane of every 32 rows. Before its part
	// of those rows, each strand has its part of the scales.
	Q8ByLanes
	formatCount
)

// Strands is how many places in memory a panel's rows are dealt among, in turn. A core fetches
// several streams faster than one, provided that it reads them all at once.
const Strands = 4

const (
	scaledRows  = 32              // of Q8ByLanes, that share their scales
	strandLanes = Width / Strands // whose scales are in one strand
)

// RowBytes returns the size of a row, with its share of the scales.
func (f Format) RowBytes() int {
	return [...]int{F32: 4 * Width, F16: 2 * Width, BF16: 2 * Width, Q8ByRow: Width + 2, Q8ByLanes: Width + 2}[f]
}

// StrandBytes returns how much of each strand a panel of depth rows takes.
func (f Format) StrandBytes(depth int) int { return (depth + Strands - 1) / Strands * f.RowBytes() }

// Panels is the right-hand side of a product. In each strand, Count panels start Stride bytes apart.
type Panels struct {
	Format Format
	Data   []byte
	Gap    int // from one strand to the next
	Stride int
	Depth  int // rows to read from each; for Q8ByLanes, a multiple of 32
	Count  int
}

// Row returns the data from a row of a panel on.
func (p *Panels) Row(panel, row int) []byte {
	at := row / Strands * p.Format.RowBytes()
	if p.Format == Q8ByLanes {
		at = row/Strands*Width + (row/scaledRows+1)*2*strandLanes
	}
	return p.Data[row%Strands*p.Gap+panel*p.Stride+at:]
}

// Scale returns the scale of a lane in a row of a Q8ByLanes panel.
func (p *Panels) Scale(panel, row, lane int) []byte {
	at := row/scaledRows*Q8ByLanes.StrandBytes(scaledRows) + 2*(lane%strandLanes)
	return p.Data[lane/strandLanes*p.Gap+panel*p.Stride+at:][:2]
}

// A panelProduct is MulPanels for one panel and a fixed number of rows. dataStride is the panel's
// Gap. The last two arguments change no result: for each row that it reads from a strand, it may
// prefetch pace bytes of that strand, beginning ahead bytes past the panel's start.
type panelProduct func(out []float32, outStride int, in []float32, inStride int, data []byte, dataStride, depth, ahead, pace int)

// prefetchDistance is the fewest bytes by which a product's prefetches lead its reads.
const prefetchDistance = 512

// MulPanels sets out[r][p·Width+lane] to the sum over d of in[r][d]·panel p[d][lane], for rows r.
func (s *Set) MulPanels(out, in Rows, rows int, p Panels) {
	if p.Depth < 1 || p.Count < 1 || p.Format == Q8ByLanes && p.Depth%scaledRows != 0 {
		panic("kernel: panels are empty or end inside a block")
	}
	strandBytes := p.Format.StrandBytes(p.Depth)
	_ = out.Data[(rows-1)*out.Stride+p.Count*Width-1]
	_ = in.Data[(rows-1)*in.Stride+p.Depth-1]
	_ = p.Data[(Strands-1)*p.Gap+(p.Count-1)*p.Stride+strandBytes-1]
	products := s.mulPanels[p.Format]
	if rows < len(products) && products[rows] != nil { // it reads each panel once, and so waits on memory
		ahead := prefetchDistance
		if rows > 2 { // it may take half of the lanes at a time, and so reach a panel's end in half the time
			ahead += strandBytes / 2
		}
		for panel := range p.Count {
			products[rows](out.Data[panel*Width:], out.Stride, in.Data, in.Stride, p.Data[panel*p.Stride:], p.Gap, p.Depth, ahead, p.Format.RowBytes())
		}
		return
	}
	// A panel stays in cache for all the tiles of rows, each of which fetches its share of the next.
	pace := (p.Format.RowBytes() + rows - 1) / rows
	for panel := range p.Count {
		for row, tile := 0, len(products)-1; row < rows; row += tile {
			for tile > rows-row || products[tile] == nil {
				tile--
			}
			products[tile](out.Data[row*out.Stride+panel*Width:], out.Stride, in.Data[row*in.Stride:], in.Stride,
				p.Data[panel*p.Stride:], p.Gap, p.Depth, p.Stride+row*pace*p.Depth/Strands, tile*pace)
		}
	}
}

func (f Format) mulPanels(out []float32, _ int, in []float32, _ int, data []byte, gap, depth, _, _ int) {
	p := Panels{Format: f, Data: data, Gap: gap}
	var sums, values, scales [Width]float32
	for d, input := range in[:depth] {
		switch row := p.Row(0, d); f {
		case F32:
			gguf.F32.Decode(values[:], row)
		case F16:
			gguf.F16.Decode(values[:], row)
		case BF16:
			gguf.BF16.Decode(values[:], row)
		case Q8ByRow:
			scale := gguf.Half(row)
			for lane, q := range row[2:][:Width] {
				values[lane] = scale * float32(int8(q))
			}
		default:
			for lane, q := range row[:Width] {
				if d%scaledRows == 0 {
					scales[lane] = gguf.Half(p.Scale(0, d, lane))
				}
				values[lane] = scales[lane] * float32(int8(q))
			}
		}
		for lane := range sums {
			sums[lane] += input * values[lane]
		}
	}
	copy(out, sums[:])
}
