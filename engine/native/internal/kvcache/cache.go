// Package kvcache stores the keys and values of one attention layer, and attends over them.
package kvcache

import (
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/internal/gguf"
)

// Segment is how many positions are stored, and attended to, together. Its boundaries depend on
// nothing but position, so that splitting attention among threads never changes a result.
const Segment = 256

// Capacity rounds a number of positions up to what a cache for them holds.
func Capacity(positions int) int { return (positions + Segment - 1) / Segment * Segment }

// A Cache holds keys and values by position. It has no length: rolling back is writing a position
// again, and attention reads no further than it is told.
//
// In each of the kernel's strands, segments follow one another by position, and then by head. A segment has
// its keys, as panels with a position in each lane, and then its values, as panels with a dimension in each lane.
type Cache struct {
	heads, headSize        int
	keyFormat, valueFormat kernel.Format
	data                   []byte
	strandBytes            int
}

// strandSkew lies between strands, so that their streams do not compete for the same cache sets.
const strandSkew = 17 * 64

// New allocates a cache of F16 or Q8_0 values. headSize is a multiple of kernel.Width.
func New(kind gguf.Type, heads, headSize, positions int) *Cache {
	c := &Cache{
		heads: heads, headSize: headSize,
		keyFormat: kernel.F16, valueFormat: kernel.F16,
	}
	if kind == gguf.Q8_0 {
		c.keyFormat, c.valueFormat = kernel.Q8ByLanes, kernel.Q8ByRow
	}
	c.strandBytes = Capacity(positions) * c.RowBytes() / kernel.Strands
	c.data = kernel.Allocate(kernel.Strands * (c.strandBytes + strandSkew))
	return c
}

// Bytes returns the size of the keys and values that it has room for.
func (c *Cache) Bytes() int64 { return kernel.Strands * int64(c.strandBytes) }

// segment returns the panels of a whole segment.
func (c *Cache) segment(head, index int) (keys, values kernel.Panels) {
	panels := func(format kernel.Format, data []byte, depth, lanes int) kernel.Panels {
		return kernel.Panels{
			Format: format, Data: data, Gap: c.strandBytes + strandSkew, Stride: format.StrandBytes(depth),
			Depth: depth, Count: lanes / kernel.Width,
		}
	}
	half := c.keyFormat.StrandBytes(c.headSize) * Segment / kernel.Width
	both := c.data[(index*c.heads+head)*2*half:]
	return panels(c.keyFormat, both, c.headSize, Segment), panels(c.valueFormat, both[half:], Segment, c.headSize)
}

// A Writer is the scratch space to store a position in any cache of one shape.
type Writer struct {
	kernels *kernel.Set
	row     []byte
	block   kernel.Block
}

// NewWriter returns a Writer for caches like c.
func NewWriter(kernels *kernel.Set, c *Cache) *Writer {
	return &Writer{kernels: kernels, row: make([]byte, c.RowBytes())}
}

// Store writes one position. keys and values hold every head's, one after another.
func (w *Writer) Store(c *Cache, position int, keys, values []float32) {
	w.encode(w.row, keys, c.keyFormat)
	w.encode(w.row[len(w.row)/2:], values, c.valueFormat)
	c.Import(position, w.row)
}

func (w *Writer) encode(dst []byte, x []float32, format kernel.Format) {
	if format == kernel.F16 {
		w.kernels.Narrow(dst, x)
		return
	}
	for ; len(x) > 0; dst, x = dst[format.RowBytes():], x[kernel.Width:] {
		quants, scale := w.kernels.Quantize(&w.block, x)
		gguf.PutHalf(dst, scale)
		copy(dst[2:], quants)
	}
}
