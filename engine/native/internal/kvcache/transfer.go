package kvcache

import "github.com/decodebench/decodebench/engine/native/internal/kernel"

// RowBytes returns the size of what Export writes.
func (c *Cache) RowBytes() int { return 2 * c.heads * c.halfBytes() / Segment }

// Export writes one position to row as GGUF would store it: the keys of every head, then the values.
// Saved states keep this form, whatever the cache's own layout.
func (c *Cache) Export(position int, row []byte) {
	c.eachPiece(position, row, func(stored, plain []byte) { copy(plain, stored) })
}

// Import is the reverse of Export.
func (c *Cache) Import(position int, row []byte) {
	c.eachPiece(position, row, func(stored, plain []byte) { copy(stored, plain) })
}

// eachPiece pairs the bytes of a position with their places in a plain row.
func (c *Cache) eachPiece(position int, row []byte, move func(stored, plain []byte)) {
	at, block := position%Segment, c.valueFormat.Bytes(1)
	keys, values := row[:c.RowBytes()/2], row[c.RowBytes()/2:]
	for head := range c.heads {
		keyPanels, valuePanels := c.segment(head, position/Segment)
		keyPanel, lane := keyPanels[at/kernel.Width*c.keyFormat.Bytes(c.headSize):], at%kernel.Width
		for first := 0; first < c.headSize; first, keys, values = first+kernel.Width, keys[block:], values[block:] {
			move(valuePanels[first/kernel.Width*c.valueFormat.Bytes(Segment)+at*block:][:block], values[:block])
			rows := keyPanel[c.keyFormat.Bytes(first):]
			for i, size := 0, 2; i < block; i += size {
				if c.keyFormat != kernel.F16 && i > 0 { // past the scale
					size = 1
				}
				move(rows[i*kernel.Width+lane*size:][:size], keys[i:][:size])
			}
		}
	}
}
