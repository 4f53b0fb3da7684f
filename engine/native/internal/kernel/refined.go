package kernel

import (
	"encoding/binary"
	"math"
)

// A Refined is an input rounded by span twice: each row, and then what the first rounding lost.
// That is as good as floats, for twice the arithmetic. Six-bit weights need it: they are fine enough
// for one rounding of their input to be much of the error.
type Refined struct {
	lost   Rows
	blocks []byte // two rows for each of the input's
	spills Rows   // for each worker, the outputs of a tile
}

// refinedTile is how many input rows MulRefined takes at once.
const refinedTile = 2

// NewRefined allocates n rows of up to size values, for so many workers.
func NewRefined(n, size, workers int) *Refined {
	return &Refined{NewRows(n, size), make([]byte, 2*n*size/blockValues*inputBytes), NewRows(workers, 2*refinedTile*mostGroupPanels*Width)}
}

// WantsRefined reports whether m should be given to MulRefined where its error carries on.
func (m *Matrix) WantsRefined() bool { return m.coding == q6K }

// Refine sets a row of r from that row of a sealed input.
func (s *Set) Refine(r *Refined, in *Input, row int) {
	size, x, lost := in.quantizedStride(), in.Row(row), r.lost.Row(row)[:in.Stride]
	blocks := in.spans[row*size:][:size]
	copy(r.blocks[2*row*size:], blocks)
	for at := 0; at < len(x); at, blocks = at+blockValues, blocks[inputBytes:] {
		scale := math.Float32frombits(binary.LittleEndian.Uint32(blocks[inputScale:]))
		to, from := (*[blockValues]float32)(lost[at:]), (*[blockValues]float32)(x[at:])
		for i, q := range (*[blockValues]byte)(blocks) {
			to[i] = from[i] - scale*float32(int8(q))
		}
	}
	s.quantize(r.blocks[(2*row+1)*size:][:size], lost, spanValues)
}

// MulRefined is MulMatrix for the first rows of r, and a matrix of a K type.
func (s *Set) MulRefined(out Rows, r *Refined, rows int, m *Matrix, part, parts, worker int) {
	g, stride := m.group(part, parts), m.Inputs/blockValues*inputBytes
	spill := Rows{r.spills.Row(worker), mostGroupPanels * Width}
	for first := 0; first < rows; first += refinedTile {
		tile := min(refinedTile, rows-first)
		s.mulBlocks(spill, 1, r.blocks[2*first*stride:][:2*tile*stride], stride, 2*tile, m, g)
		for row := range tile {
			sums := spill.Row(2 * row)
			s.Add(sums, spill.Row(2*row+1))
			for i := range g.panels {
				copy(out.Row(first + row)[(part+i*g.gap)*Width:], sums[i*Width:][:Width])
			}
		}
	}
}
