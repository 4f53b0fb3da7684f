package kvcache

import "github.com/decodebench/decodebench/engine/native/internal/kernel"

// RowBytes returns the size of what Export writes.
func (c *Cache) RowBytes() int {
	return 2 * c.heads * c.headSize / kernel.Width * c.valueFormat.RowBytes()
}

// Export writes one position to row as GGUF would store it: the keys of every head, then the values.
// Saved states keep this form, whatever the cache's own layout.
func (c *Cache) Export(position int, row []byte) {
	c.eachBlock(position, row, func(b storedBlock, keys, values []byte) {
		copy(values, b.values)
		if b.keyScale == nil {
			for i := range kernel.Width {
				*(*[2]byte)(keys[2*i:]) = [2]byte(b.keys[b.keyAt(i, 2):])
			}
			return
		}
		copy(keys, b.keyScale)
		for i := range kernel.Width {
			keys[2+i] = b.keys[b.keyAt(i, 1)]
		}
	})
}

// Import is the reverse of Export.
func (c *Cache) Import(position int, row []byte) {
	c.eachBlock(position, row, func(b storedBlock, keys, values []byte) {
		copy(b.values, values)
		if b.keyScale == nil {
			for i := range kernel.Width {
				*(*[2]byte)(b.keys[b.keyAt(i, 2):]) = [2]byte(keys[2*i:])
			}
			return
		}
		copy(b.keyScale, keys)
		for i := range kernel.Width {
			b.keys[b.keyAt(i, 1)] = keys[2+i]
		}
	})
}

// A storedBlock is where the cache keeps Width dimensions of a position.
type storedBlock struct {
	keys      []byte // from the first dimension's row on
	gap, lane int
	keyScale  []byte // nil for F16
	values    []byte
}

// keyAt returns the place in b.keys of a dimension, where each takes size bytes.
func (b *storedBlock) keyAt(dimension, size int) int {
	return dimension%kernel.Strands*b.gap + (dimension/kernel.Strands*kernel.Width+b.lane)*size
}

// eachBlock pairs each block of a position with its keys and values in a plain row.
func (c *Cache) eachBlock(position int, row []byte, move func(b storedBlock, keys, values []byte)) {
	at, size := position%Segment, c.valueFormat.RowBytes()
	keys, values := row[:c.RowBytes()/2], row[c.RowBytes()/2:]
	for head := range c.heads {
		keyPanels, valuePanels := c.segment(head, position/Segment)
		for first := 0; first < c.headSize; first, keys, values = first+kernel.Width, keys[size:], values[size:] {
			b := storedBlock{
				keys: keyPanels.Row(at/kernel.Width, first), gap: keyPanels.Gap, lane: at % kernel.Width,
				values: valuePanels.Row(first/kernel.Width, at)[:size],
			}
			if c.keyFormat == kernel.Q8ByLanes {
				b.keyScale = keyPanels.Scale(at/kernel.Width, first, b.lane)
			}
			move(b, keys[:size], values[:size])
		}
	}
}
