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
// Each head's segments follow one another. A segment has its keys, as panels with a position in
// each lane, and then its values, as panels with a dimension in each lane.
type Cache struct {
	heads, headSize        int
	segments               int
	keyFormat, valueFormat kernel.Format
	data                   []byte
}

// New allocates a cache of F16 or Q8_0 values. headSize is a multiple of kernel.Width.
func New(kind gguf.Type, heads, headSize, positions int) *Cache {
	c := &Cache{
		heads: heads, headSize: headSize, segments: Capacity(positions) / Segment,
		keyFormat: kernel.F16, valueFormat: kernel.F16,
	}
	if kind == gguf.Q8_0 {
		c.keyFormat, c.valueFormat = kernel.Q8ByLanes, kernel.Q8ByRow
	}
	c.data = make([]byte, heads*c.segments*2*c.halfBytes())
	return c
}

// Bytes returns the size of the allocation.
func (c *Cache) Bytes() int64 { return int64(len(c.data)) }

// halfBytes is the size of a segment's keys, and equally of its values.
func (c *Cache) halfBytes() int { return c.keyFormat.Bytes(c.headSize) * Segment / kernel.Width }

func (c *Cache) segment(head, index int) (keys, values []byte) {
	half := c.halfBytes()
	both := c.data[head*c.segments*2*half:][:c.segments*2*half][index*2*half:]
	return both[:half:half], both[half : 2*half : 2*half]
}

// Store writes one position. keys and values hold every head's, one after another.
func (c *Cache) Store(position int, keys, values []float32) {
	at := position % Segment
	for head := range c.heads {
		keyPanels, valuePanels := c.segment(head, position/Segment)
		keyPanel := keyPanels[at/kernel.Width*c.keyFormat.Bytes(c.headSize):]
		for first := 0; first < c.headSize; first += kernel.Width {
			from := head*c.headSize + first
			valuePanel := valuePanels[first/kernel.Width*c.valueFormat.Bytes(Segment):]
			c.put(keyPanel[c.keyFormat.Bytes(first):], at%kernel.Width, kernel.Width, keys[from:][:kernel.Width])
			c.put(valuePanel[c.valueFormat.Bytes(at):], 0, 1, values[from:][:kernel.Width])
		}
	}
}

// put writes a block of values down one lane of rows that are so many lanes wide.
func (c *Cache) put(rows []byte, lane, lanes int, block []float32) {
	if c.keyFormat == kernel.F16 {
		for i, v := range block {
			gguf.PutHalf(rows[2*(i*lanes+lane):], v)
		}
		return
	}
	var quants [kernel.Width]byte
	gguf.PutHalf(rows[2*lane:], kernel.QuantizeBlock(quants[:], block))
	for i, q := range quants {
		rows[(2+i)*lanes+lane] = q
	}
}
