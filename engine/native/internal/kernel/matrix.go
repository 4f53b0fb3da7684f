package kernel

import (
	"encoding/binary"
	"unsafe"

	"github.com/decodebench/decodebench/internal/gguf"
)

// A Matrix is a weight tensor ready to multiply: each of its rows makes one output.
//
// Q8_0 and F16 weights are packed into panels once. The other types stay in the mapped file and
// are decoded a panel at a time on every use, which is right but many times slower.
type Matrix struct {
	Outputs, Inputs int

	kind gguf.Type
	data []byte
}

// Packs reports whether a Matrix of this type holds its own, packed copy of the weights.
func Packs(kind gguf.Type) bool { return kind == gguf.Q8_0 || kind == gguf.F16 }

// NewMatrix prepares a tensor of a decodable type whose rows are whole panels long.
func NewMatrix(t gguf.Tensor) *Matrix {
	m := &Matrix{Inputs: t.Dims[0], Outputs: t.Values() / t.Dims[0], kind: t.Type, data: t.Data}
	if !Packs(t.Type) {
		return m
	}
	size := m.rowBytes()
	m.data = make([]byte, Padded(m.Outputs)*size)
	for output := range m.Outputs {
		lane := output % Width
		panel, row := m.data[(output-lane)*size:], t.Data[output*size:][:size]
		if t.Type == gguf.Q8_0 {
			packQ8(panel, row, lane)
			continue
		}
		for i := range m.Inputs {
			binary.LittleEndian.PutUint16(panel[2*(i*Width+lane):], binary.LittleEndian.Uint16(row[2*i:]))
		}
	}
	return m
}

func (m *Matrix) rowBytes() int { return m.kind.Bytes(m.Inputs) }

// Panels returns how many panels the outputs fill.
func (m *Matrix) Panels() int { return Padded(m.Outputs) / Width }

// An Input is the left-hand side of products with matrices: rows of floats, each also quantised.
type Input struct {
	Rows
	quantized []byte
}

// NewInput allocates n rows of size values.
func NewInput(n, size int) Input {
	return Input{NewRows(n, size), make([]byte, n*quantizedBytes(size))}
}

// Seal makes a row's floats, once they are written, ready for any matrix.
func (s *Set) Seal(in *Input, row int) {
	size := quantizedBytes(in.Stride)
	s.quantize(in.quantized[row*size:][:size], whole(in.Row(row)))
}

// ScratchSize returns the floats of scratch that MulMatrix needs for a matrix with so many inputs.
func ScratchSize(inputs int) int { return (Width + 1) * inputs }

// MulMatrix computes one panel of m's outputs for rows of in, starting at row first. It writes
// them to their columns of out, starting at row 0.
func (s *Set) MulMatrix(out Rows, in *Input, first, rows int, m *Matrix, panel int, scratch []float32) {
	out = out.From(0, panel*Width)
	data := m.data[panel*Width*m.rowBytes():]
	switch m.kind {
	case gguf.Q8_0:
		stride := quantizedBytes(in.Stride)
		_ = out.Data[(rows-1)*out.Stride+Width-1]
		_ = in.quantized[(first+rows-1)*stride+quantizedBytes(m.Inputs)-1]
		_ = data[Width*m.rowBytes()-1]
		for row, tile := 0, 0; row < rows; row += tile {
			tile = min(rows-row, len(s.mulQ8)-1)
			s.mulQ8[tile](out.Data[row*out.Stride:], out.Stride, in.quantized[(first+row)*stride:], stride,
				data, m.Inputs/32)
		}
	case gguf.F16:
		s.MulPanels(out, in.From(first, 0), rows, Panels{Format: F16, Data: data, Depth: m.Inputs, Count: 1})
	default:
		decoded := m.decodePanel(scratch, data, min(Width, m.Outputs-panel*Width))
		s.MulPanels(out, in.From(first, 0), rows, Panels{Format: F32, Data: decoded, Depth: m.Inputs, Count: 1})
	}
}

// decodePanel turns the first rows of data into an F32 panel in scratch.
func (m *Matrix) decodePanel(scratch []float32, data []byte, rows int) []byte {
	row, panel := scratch[:m.Inputs], scratch[m.Inputs:][:Width*m.Inputs]
	if rows < Width {
		clear(panel)
	}
	for lane := range rows {
		m.kind.Decode(row, data[lane*m.rowBytes():])
		for i, v := range row {
			panel[i*Width+lane] = v
		}
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&panel[0])), 4*len(panel))
}
