package kernel

import (
	"encoding/binary"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/decodebench/decodebench/internal/gguf"
)

// pieceBytes is about how much a thread packs before it lets go of what it read.
const pieceBytes = 4 << 20

// A Packer turns tensors into matrices that lie one after another in one allocation.
type Packer struct {
	tensors  []gguf.Tensor
	matrices []*Matrix
}

// Add takes a tensor of a decodable type whose rows are whole panels long. Its matrix is empty
// until Pack.
func (p *Packer) Add(t gguf.Tensor) *Matrix {
	m := newMatrix(t.Type, t.Dims[0], t.Values()/t.Dims[0])
	p.tensors, p.matrices = append(p.tensors, t), append(p.matrices, m)
	return m
}

// Pack fills the matrices on every core, and returns the roundings that their inputs need. It
// calls release, from any goroutine, whenever some of the tensors' data will not be read again.
func (p *Packer) Pack(release func()) (roundings Rounding) {
	type piece struct{ matrix, from, to int }
	var pieces []piece
	size := 0
	for i, m := range p.matrices {
		size += m.Panels() * m.panelBytes
		for from, step := 0, 1+pieceBytes/m.panelBytes; from < m.Outputs; from += step * Width {
			pieces = append(pieces, piece{i, from, min(from+step*Width, m.Outputs)})
		}
	}
	memory := Allocate(size)
	for _, m := range p.matrices {
		size := m.Panels() * m.panelBytes
		m.data, memory = memory[:size:size], memory[size:]
		roundings |= m.rounding
	}
	var threads sync.WaitGroup
	var taken atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		threads.Go(func() {
			for i := taken.Add(1); i <= int64(len(pieces)); i = taken.Add(1) {
				next := pieces[i-1]
				p.matrices[next.matrix].pack(p.tensors[next.matrix].Data, next.from, next.to)
				release()
			}
		})
	}
	threads.Wait()
	return roundings
}

// pack writes a range of the tensor's rows to their lanes.
func (m *Matrix) pack(tensor []byte, from, to int) {
	size := m.kind.Bytes(m.Inputs)
	for output := from; output < to; output++ {
		row := tensor[output*size:][:size]
		if m.rounding != 0 {
			m.coding.packLane(m.panel(output/Width), output%Width, row, m.kind.Bytes(m.kind.BlockSize()))
		} else {
			packFloatLane(m.floatPanel(output/Width), output%Width, row)
		}
	}
}

func packFloatLane(panel Panels, lane int, row []byte) {
	for strand := range Strands {
		to := panel.Row(0, strand)
		for i := range panel.Depth / Strands {
			if at, input := i*Width+lane, i*Strands+strand; panel.Format == F32 {
				*(*[4]byte)(to[4*at:]) = [4]byte(row[4*input:])
			} else {
				*(*[2]byte)(to[2*at:]) = [2]byte(row[2*input:])
			}
		}
	}
}

// packLane writes a row of GGUF blocks of size bytes, each of which makes a span.
func (c coding) packLane(panel []byte, lane int, row []byte, size int) {
	for ; len(row) > 0; panel, row = panel[c.spanBytes():], row[size:] {
		factors := row
		if c == q6K {
			factors = row[size-2:]
		}
		for i := range layouts[c].factors {
			*(*[2]byte)(panel[i*headerBytes+2*lane:]) = [2]byte(factors[2*i:])
		}
		for b := range layouts[c].blocks {
			var quants, runs [quads]uint32
			block, words := c.block(panel, b), &quants
			*(*[2]byte)(block[2*lane:]) = c.readBlock(&quants, row[:size], b)
			if c != q8 {
				words = &runs
				for _, f := range fields[c] {
					runs[f.run] |= quants[f.quad] >> (f.to & 7) & f.mask << (f.from & 7)
				}
			}
			for run, word := range words[:layouts[c].bits] {
				binary.LittleEndian.PutUint32(block[headerBytes+run*runBytes+4*lane:], word)
			}
		}
	}
}

// readBlock finds the quads and the header of 32 weights in a GGUF block, which package gguf describes.
func (c coding) readBlock(quants *[quads]uint32, stored []byte, b int) (header [2]byte) {
	bits := func(at, shift int, mask uint32) uint32 {
		return binary.LittleEndian.Uint32(stored[at:]) >> (shift & 7) & (mask * eachByte)
	}
	switch c {
	case q8:
		for quad := range quants {
			quants[quad] = bits(2+4*quad, 0, 255)
		}
	case q4, q5:
		for quad := range quants {
			quants[quad] = bits(len(stored)-16+quad%4*4, quad/4*4, 15)
			if c == q5 {
				const spread = 1 | 1<<7 | 1<<14 | 1<<21 // moves bit i of a nibble to byte i
				quants[quad] |= uint32(stored[2+quad/2]>>(quad%2*4)&15) * spread & eachByte << 4
			}
		}
	case q4K, q5K:
		for quad := range quants {
			quants[quad] = bits(len(stored)-128+b/2*32+4*quad, b%2*4, 15)
			if c == q5K {
				quants[quad] |= bits(16+4*quad, b, 1) << 4
			}
		}
		header[0], header[1] = gguf.GroupScales(stored, b)
		return header
	default:
		for quad := range quants {
			quants[quad] = bits(b/4*64+b%2*32+4*quad, b%4/2*4, 15) | bits(128+b/4*32+4*quad, b%4*2, 3)<<4
		}
		return [2]byte(stored[192+2*b:])
	}
	return [2]byte(stored)
}
