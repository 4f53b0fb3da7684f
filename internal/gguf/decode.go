package gguf

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/x448/float16"
)

// Decodable reports whether Decode reads t.
func (t Type) Decodable() bool {
	return slices.Contains([]Type{F32, F16, BF16, Q8_0, Q4_0, Q5_0, Q4_K, Q5_K, Q6_K}, t)
}

// Decode fills dst, a whole number of blocks, with the values at the start of src.
func (t Type) Decode(dst []float32, src []byte) {
	switch t {
	case F32:
		for i := range dst {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:]))
		}
	case F16:
		for i := range dst {
			dst[i] = Half(src[2*i:])
		}
	case BF16:
		for i := range dst {
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16)
		}
	default:
		l := layouts[t]
		for ; len(dst) > 0; dst, src = dst[l.values:], src[l.bytes:] {
			t.decodeBlock(dst[:l.values], src[:l.bytes])
		}
	}
}

// Half reads a little-endian IEEE half-precision number.
func Half(b []byte) float32 { return float16.Frombits(binary.LittleEndian.Uint16(b)).Float32() }

// PutHalf writes v in half precision, rounded to nearest and held within the finite range.
func PutHalf(b []byte, v float32) {
	const largest, infinity, sign = 0x7bff, 0x7c00, 0x8000
	bits := float16.Fromfloat32(v).Bits()
	if bits&infinity == infinity {
		bits = bits&sign | largest
	}
	binary.LittleEndian.PutUint16(b, bits)
}

// decodeBlock makes direct calls: through a function value, every caller's dst would escape to the heap.
func (t Type) decodeBlock(dst []float32, block []byte) {
	switch t {
	case Q8_0:
		decodeQ8(dst, block)
	case Q4_0:
		decodeQ4(dst, block)
	case Q5_0:
		decodeQ5(dst, block)
	case Q4_K, Q5_K:
		decodeOffsetK(dst, block)
	case Q6_K:
		decodeQ6K(dst, block)
	default:
		panic("gguf: cannot decode " + t.String())
	}
}

// decodeQ8 reads a scale and 32 signed bytes.
func decodeQ8(dst []float32, block []byte) {
	scale := Half(block)
	for i, q := range block[2:] {
		dst[i] = scale * float32(int8(q))
	}
}

// decodeQ4 reads a scale and 16 bytes: low nibbles are the first half, high nibbles the second.
func decodeQ4(dst []float32, block []byte) {
	scale := Half(block)
	for i, q := range block[2:] {
		dst[i] = scale * float32(int(q&15)-8)
		dst[i+16] = scale * float32(int(q>>4)-8)
	}
}

// decodeQ5 reads a scale, each value's fifth bit, and nibbles laid out as in Q4_0.
func decodeQ5(dst []float32, block []byte) {
	scale, fifth := Half(block), int(binary.LittleEndian.Uint32(block[2:]))
	for i, q := range block[6:] {
		dst[i] = scale * float32(int(q&15)|fifth>>i&1<<4-16)
		dst[i+16] = scale * float32(int(q>>4)|fifth>>(i+16)&1<<4-16)
	}
}

// decodeOffsetK reads Q4_K or Q5_K: two master factors, a 6-bit scale and offset for each of eight
// groups, in Q5_K 32 bytes of fifth bits, and 128 bytes of nibbles that two groups share.
func decodeOffsetK(dst []float32, block []byte) {
	masterScale, masterOffset := Half(block), Half(block[2:])
	var fifth [32]byte
	copy(fifth[:], block[16:len(block)-128])
	nibbles := block[len(block)-128:]
	for group := range 8 {
		s, o := GroupScales(block, group)
		scale, offset := masterScale*float32(s), masterOffset*float32(o)
		out, shift := dst[32*group:][:32], group&1*4
		for i, q := range nibbles[group/2*32:][:32] {
			out[i] = scale*float32(q>>shift&15|fifth[i]>>group&1<<4) - offset
		}
	}
}

// GroupScales returns the 6-bit scale and offset of a group in a Q4_K or Q5_K block.
func GroupScales(block []byte, group int) (scale, offset byte) {
	packed := block[4:16]
	if group < 4 {
		return packed[group] & 63, packed[group+4] & 63
	}
	return packed[group+4]&15 | packed[group-4]>>6<<4, packed[group+4]>>4 | packed[group]>>6<<4
}

// decodeQ6K reads 128 bytes of nibbles, 64 of upper bit pairs, a signed scale for each 16 values,
// and a master scale.
func decodeQ6K(dst []float32, block []byte) {
	master := Half(block[208:])
	for group := range 16 {
		half, quarter, start := group/8, group%8/2, group%2*16
		low := block[64*half+32*(quarter&1)+start:][:16]
		high := block[128+32*half+start:][:16]
		scale, out := master*float32(int8(block[192+group])), dst[16*group:][:16]
		for i := range out {
			q := low[i]>>(quarter/2*4)&15 | high[i]>>(2*quarter)&3<<4
			out[i] = scale * float32(int(q)-32)
		}
	}
}
