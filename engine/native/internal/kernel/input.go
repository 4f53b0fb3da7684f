package kernel

import (
	"encoding/binary"
	"math"
)

// An input block is 32 signed bytes, a float32 scale, and an int16 sum of each half of the bytes.
const blockValues, inputScale, inputSums, inputBytes = 32, 32, 36, 40

// A split block has the bytes' magnitudes, the scale, an int32 sum of the negative bytes' magnitudes,
// and a byte of ones for each of those. Flipping a weight's bits where the input is negative gives
// −w − 1, so the sum plus the magnitudes times the flipped weights is the product. That takes no
// signed multiplication, and a flip is cheaper than a negation.
const splitBytes = 72

// A Rounding is a set of ways to quantise an input. They are llama.cpp's for the same weights.
type Rounding int

const (
	byBlock Rounding = 1 << iota // each block has its own scale
	bySpan                       // the blocks of a K type's span all have the same scale
	bySigns                      // byBlock, and also split
)

// An Input is the left-hand side of products with matrices: rows of floats, each also quantised.
type Input struct {
	Rows
	blocks, spans, split []byte // nil where no matrix needs that rounding
}

// NewInput allocates n rows of size values, for matrices that need these roundings.
func NewInput(n, size int, roundings Rounding) Input {
	in := Input{Rows: NewRows(n, size)}
	if roundings&byBlock != 0 {
		in.blocks = make([]byte, n*in.quantizedStride())
	}
	if roundings&bySigns != 0 {
		in.split = make([]byte, n*in.splitStride())
	}
	if roundings&bySpan != 0 && size%spanValues == 0 {
		in.spans = make([]byte, n*in.quantizedStride())
	}
	return in
}

func (in *Input) quantizedStride() int { return in.Stride / blockValues * inputBytes }

func (in *Input) splitStride() int { return in.Stride / blockValues * splitBytes }

// Seal makes a row's floats, once they are written, ready for a matrix.
func (s *Set) Seal(in *Input, row int) {
	size := in.quantizedStride()
	if in.blocks != nil {
		s.quantize(in.blocks[row*size:][:size], whole(in.Row(row)), blockValues)
	}
	if in.split != nil && s.split != nil {
		s.split(in.split[row*in.splitStride():][:in.splitStride()], in.blocks[row*size:][:size])
	}
	if in.spans != nil {
		s.quantize(in.spans[row*size:][:size], whole(in.Row(row)), spanValues)
	}
}

// Quantize rounds a block of values to signed bytes and returns the scale that restores them.
func (s *Set) Quantize(block *Block, x []float32) (quants []byte, scale float32) {
	s.quantize(block[:], x[:blockValues], blockValues)
	return block[:blockValues], math.Float32frombits(binary.LittleEndian.Uint32(block[inputScale:]))
}

// A Block is the room that Quantize works in.
type Block = [inputBytes]byte

// quantize turns x into input blocks, with one scale for every span values.
func quantize(dst []byte, x []float32, span int) {
	var scale float32
	for at := 0; at < len(x); at, dst = at+blockValues, dst[inputBytes:] {
		if at%span == 0 {
			most := float32(1e-30)
			for _, v := range x[at:][:span] {
				most = max(most, v, -v)
			}
			scale = most / 127
		}
		var sums [2]int16
		for i, v := range x[at:][:blockValues] {
			q := int8(math.RoundToEven(float64(v / scale)))
			dst[i] = byte(q)
			sums[i/16] += int16(q)
		}
		binary.LittleEndian.PutUint32(dst[inputScale:], math.Float32bits(scale))
		binary.LittleEndian.PutUint16(dst[inputSums:], uint16(sums[0]))
		binary.LittleEndian.PutUint16(dst[inputSums+2:], uint16(sums[1]))
	}
}
