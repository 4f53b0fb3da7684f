package kvcache

import "github.com/decodebench/decodebench/engine/native/internal/kernel"

// RowBytes returns the size of what Export writes.
func (c *Cache) RowBytes() int { return 2 * c.heads * c.halfBytes() / Segment }

// Export writes one position to row as GGUF would store it: the keys of every head, then the values.
// Saved states keep this form, whatever the cache's own layout.
func (c *Cache) Export(position int, row []byte) {
	c.eachBlock(position, row, func(keyLanes, values, plainKeys, plainValues []byte) {
		copy(plainValues, values)
		lane, halves := position%kernel.Width, c.leadingHalves()
		for i := 0; i < 2*halves; i += 2 {
			*(*[2]byte)(plainKeys[i:]) = [2]byte(keyLanes[i*kernel.Width+2*lane:])
		}
		for i := 2 * halves; i < len(plainKeys); i++ {
			plainKeys[i] = keyLanes[i*kernel.Width+lane]
		}
	})
}

// Import is the reverse of Export.
func (c *Cache) Import(position int, row []byte) {
	c.eachBlock(position, row, func(keyLanes, values, plainKeys, plainValues []byte) {
		copy(values, plainValues)
		lane, halves := position%kernel.Width, c.leadingHalves()
		for i := 0; i < 2*halves; i += 2 {
			*(*[2]byte)(keyLanes[i*kernel.Width+2*lane:]) = [2]byte(plainKeys[i:])
		}
		for i := 2 * halves; i < len(plainKeys); i++ {
			keyLanes[i*kernel.Width+lane] = plainKeys[i]
		}
	})
}

// leadingHalves is how many half-precision numbers a block starts with. The rest of it is bytes.
func (c *Cache) leadingHalves() int {
	if c.keyFormat == kernel.F16 {
		return kernel.Width
	}
	return 1
}

// eachBlock pairs each Width dimensions of a position with their places in a plain row. Its keys
// are one lane of keyLanes.
func (c *Cache) eachBlock(position int, row []byte, move func(keyLanes, values, plainKeys, plainValues []byte)) {
	at, block := position%Segment, c.valueFormat.Bytes(1)
	keys, values := row[:c.RowBytes()/2], row[c.RowBytes()/2:]
	for head := range c.heads {
		keyPanels, valuePanels := c.segment(head, position/Segment)
		keyPanel := keyPanels[at/kernel.Width*c.keyFormat.Bytes(c.headSize):]
		for first := 0; first < c.headSize; first, keys, values = first+kernel.Width, keys[block:], values[block:] {
			move(keyPanel[first*block:], valuePanels[(first/kernel.Width*Segment+at)*block:][:block], keys[:block], values[:block])
		}
	}
}
