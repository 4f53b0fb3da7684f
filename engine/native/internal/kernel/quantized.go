package kernel

import (
	"encoding/binary"
	"math"

	"github.com/decodebench/decodebench/internal/gguf"
)

// A quantizedProduct multiplies some rows of input blocks by one panel of so many spans, and sets
// Width outputs for each row. outStride counts floats, and inStride bytes.
type quantizedProduct func(out []float32, outStride int, in []byte, inStride int, data []byte, spans int)

// A groupProduct multiplies by up to its coding's groupPanels, which lie dataGap bytes apart and
// whose outputs lie outGap floats apart. It reads them together: a core fetches four streams from
// memory about a third faster than one.
type groupProduct func(out []float32, outStride int, in []byte, inStride int, data []byte, spans, panels, outGap, dataGap int)

const mostGroupPanels = 4

// groupPanels is fewer for the K types, whose long spans are slower four at a time.
func (c coding) groupPanels() int {
	if layouts[c].blocks > 1 {
		return 2
	}
	return mostGroupPanels
}

// mulQuantized is the product of one row. Within a span every sum is an exact integer, so a twin
// may add in any order; it must only scale the spans alike for every number of rows.
func (c coding) mulQuantized(out []float32, _ int, in []byte, _ int, data []byte, spans int) {
	var sums [Width]float32
	for span := range spans {
		weights := data[span*c.spanBytes():]
		scale := math.Float32frombits(binary.LittleEndian.Uint32(in[inputScale:]))
		var totals, offsets [Width]int32
		for b := range layouts[c].blocks {
			c.addBlock(&totals, &offsets, in, c.block(weights, b))
			in = in[inputBytes:]
		}
		for lane := range sums {
			total := totals[lane] - int32(layouts[c].bias)*offsets[lane]
			sums[lane] += float32(total) * (scale * gguf.Half(weights[2*lane:]))
			if c == q4K || c == q5K {
				sums[lane] -= float32(offsets[lane]) * (scale * gguf.Half(weights[headerBytes+2*lane:]))
			}
		}
	}
	copy(out, sums[:])
}

// addBlock adds s·Σq·x to totals. To offsets it adds Σx, times m where there is one and s otherwise.
func (c coding) addBlock(totals, offsets *[Width]int32, input, block []byte) {
	var dots [2][Width]int32 // of each half of the block
	for _, f := range fields[c] {
		x, half := input[4*f.quad:][:4], &dots[f.quad/4]
		x0, x1, x2, x3 := int32(int8(x[0])), int32(int8(x[1])), int32(int8(x[2])), int32(int8(x[3]))
		run := (*[runBytes]byte)(block[headerBytes+f.run*runBytes:])
		for lane := range Width {
			q := binary.LittleEndian.Uint32(run[4*lane:]) >> (f.from & 7) & f.mask << (f.to & 7)
			half[lane] += x0*int32(int8(q)) + x1*int32(int8(q>>8)) + x2*int32(int8(q>>16)) + x3*int32(int8(q>>24))
		}
	}
	for half := range dots {
		sum := int32(int16(binary.LittleEndian.Uint16(input[inputSums+2*half:])))
		for lane, dot := range &dots[half] {
			s, m := int32(1), int32(1)
			switch c {
			case q4K, q5K:
				s, m = int32(block[2*lane]), int32(block[2*lane+1])
			case q6K:
				s = int32(int8(block[2*lane+half]))
				m = s
			}
			totals[lane] += s * dot
			offsets[lane] += m * sum
		}
	}
}
