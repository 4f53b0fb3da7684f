package kernel

import (
	"encoding/binary"

	"github.com/decodebench/decodebench/internal/gguf"
)

// A coding is how a panel stores quantised weights. There is one for each quantised GGUF type.
//
// A panel is a sequence of spans. A span has its factors, if any, and then its blocks. A block
// holds 32 weights of every lane: a header, and then one run for each bit of a weight. A factor or
// a header gives every lane two bytes, and a run gives every lane four. Four consecutive weights
// are a quad, and have a byte each; [coding.fields] says where in the runs their bits lie.
//
//	coding    factors        blocks  header                       weight
//	q8                       1       half d                       d·q, with q signed
//	q4, q5                   1       half d                       d·(q − bias)
//	q4K, q5K  halves d, min  8       bytes s, m                   d·s·q − min·m
//	q6K       half d         8       signed s for each 16 weights d·s·(q − bias)
type coding int

const (
	q8 coding = iota
	q4
	q5
	q4K
	q5K
	q6K
	codingCount
)

const (
	headerBytes, runBytes = 2 * Width, 4 * Width
	spanValues            = 256 // of a K type
	quads                 = blockValues / 4
	eachByte              = 0x01010101
)

var codings = map[gguf.Type]coding{gguf.Q8_0: q8, gguf.Q4_0: q4, gguf.Q5_0: q5, gguf.Q4_K: q4K, gguf.Q5_K: q5K, gguf.Q6_K: q6K}

var layouts = [codingCount]struct{ bits, bias, factors, blocks int }{
	q8: {8, 0, 0, 1}, q4: {4, 8, 0, 1}, q5: {5, 16, 0, 1}, q4K: {4, 0, 2, 8}, q5K: {5, 0, 2, 8}, q6K: {6, 32, 1, 8},
}

func (c coding) blockBytes() int { return headerBytes + layouts[c].bits*runBytes }
func (c coding) spanBytes() int {
	return layouts[c].factors*headerBytes + layouts[c].blocks*c.blockBytes()
}

// block returns block b of a span.
func (c coding) block(span []byte, b int) []byte {
	return span[layouts[c].factors*headerBytes+b*c.blockBytes():][:c.blockBytes()]
}

// A field is some bits of a quad's weights: those from bit `to` up are in a run, from bit `from` up.
type field struct {
	quad, run int
	from, to  uint8
	mask      uint32 // the field's width in ones, in each byte
}

func (c coding) fields() (all []field) {
	add := func(quad, run, from, to, bits int) {
		all = append(all, field{quad, run, uint8(from), uint8(to), (1<<bits - 1) * eachByte})
	}
	for quad := range quads {
		switch bits := layouts[c].bits; {
		case bits == 8:
			add(quad, quad, 0, 0, 8)
		case bits == 6 && quad%4 < 3:
			add(quad, quad/4*3+quad%4, 0, 0, 6)
		case bits == 6: // in the bits that the three quads before it leave
			for i := range 3 {
				add(quad, quad/4*3+i, 6, 2*i, 2)
			}
		default:
			add(quad, quad/2, quad%2*4, 0, 4)
			if bits == 5 {
				add(quad, 4, quad, 4, 1)
			}
		}
	}
	return all
}

var fields = [codingCount][]field{q8.fields(), q4.fields(), q5.fields(), q4K.fields(), q5K.fields(), q6K.fields()}

// quants returns one lane's q from a block, a byte each.
func (c coding) quants(block []byte, lane int) (all [quads]uint32) {
	runs := block[headerBytes+4*lane:]
	for _, f := range fields[c] {
		all[f.quad] |= binary.LittleEndian.Uint32(runs[f.run*runBytes:]) >> (f.from & 7) & f.mask << (f.to & 7)
	}
	return all
}

// decodeLane writes out the weights of one lane of a panel.
func (c coding) decodeLane(dst []float32, panel []byte, lane int) {
	for ; len(dst) > 0; panel = panel[c.spanBytes():] {
		d := gguf.Half(panel[2*lane:])
		for b := range layouts[c].blocks {
			block := c.block(panel, b)
			header, scales, offset := block[2*lane:], [2]float32{d, d}, float32(0)
			switch c {
			case q4K, q5K:
				scales[0], scales[1] = d*float32(header[0]), d*float32(header[0])
				offset = gguf.Half(panel[headerBytes+2*lane:]) * float32(header[1])
			case q6K:
				scales[0], scales[1] = d*float32(int8(header[0])), d*float32(int8(header[1]))
			}
			for quad, bytes := range c.quants(block, lane) {
				for i := range 4 {
					dst[4*quad+i] = scales[quad/4]*float32(int(int8(bytes>>(8*i)))-layouts[c].bias) - offset
				}
			}
			dst = dst[blockValues:]
		}
	}
}
