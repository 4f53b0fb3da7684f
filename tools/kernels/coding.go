package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	headerBytes, runBytes = 2 * panelWidth, 4 * panelWidth
	quads                 = blockValues / 4
	eachByte              = 0x01010101
)

// A coding is how a panel stores quantised weights; see coding.go in package kernel.
type coding struct {
	name                            string
	bits, bias, factorCount, blocks int
}

var codings = []coding{
	{"Q8", 8, 0, 0, 1}, {"Q4", 4, 8, 0, 1}, {"Q5", 5, 16, 0, 1},
	{"Q4K", 4, 0, 2, 8}, {"Q5K", 5, 0, 2, 8}, {"Q6K", 6, 32, 1, 8},
}

func (c coding) blockBytes() int { return headerBytes + c.bits*runBytes }
func (c coding) spanBytes() int  { return c.factorCount*headerBytes + c.blocks*c.blockBytes() }

// groupPanels is the most panels that a product reads together; see groupProduct in package kernel.
func (c coding) groupPanels() int {
	if c.blocks > 1 {
		return 2
	}
	return 4
}

// prefetchLead is how far into the first panel, from the span being read, its prefetches start. A
// longer one is slower. On AVX2, a K type's first lanes reach that span's end in a quarter of the time.
func (c coding) prefetchLead() int {
	if c.blocks > 1 {
		return c.spanBytes()*3/4 + 1024
	}
	return max(c.spanBytes(), 1024)
}

// quadsPerScale is how many quads share an integer scale.
func (c coding) quadsPerScale() int {
	if c.bits == 6 {
		return quads / 2
	}
	return quads
}

// quadsPerWord is how many quads can be summed in 16 bits, at two products of up to 127·q each.
func (c coding) quadsPerWord() int { return 128 >> c.bits }

// A field is so many bits of a quad: those from bit `to` up are in a run, from bit `from` up.
type field struct{ run, from, to, bits int }

func (c coding) fields(quad int) []field {
	first := quad / 4 * 3
	switch {
	case c.bits == 4:
		return []field{{quad / 2, quad % 2 * 4, 0, 4}}
	case c.bits == 5:
		return []field{{quad / 2, quad % 2 * 4, 0, 4}, {4, quad, 4, 1}}
	case quad%4 < 3:
		return []field{{first + quad%4, 0, 0, 6}}
	default:
		return []field{{first, 6, 0, 2}, {first + 1, 6, 2, 2}, {first + 2, 6, 4, 2}}
	}
}

// unpack puts a quad of fewer than 8 bits in the bytes of w. runs is this vector's part of the first run.
func (x *isa) unpack(c coding, quad int, runs Mem, w, spare reg.VecPhysical) {
	for i, f := range c.fields(quad) {
		part, mask := w, uint32(1<<f.bits-1)<<f.to
		if i > 0 {
			part = spare
		}
		VMOVUPS(runs.Offset(f.run*runBytes), part)
		if f.from > f.to {
			VPSRLD(U8(f.from-f.to), part, part)
		} else if f.from < f.to {
			VPSLLD(U8(f.to-f.from), part, part)
		}
		VANDPS(constant(fmt.Sprintf("bytes%02x", mask), mask*eachByte), part, part)
		if i > 0 {
			VORPS(part, w, w)
		}
	}
}

// headerWords puts the first or second of each lane's header bytes in both of its words.
func headerWords(header Mem, which int, v reg.VecPhysical) {
	first := uint32(0x01000100 + which*0x02020202)
	VPMOVSXBW(header, v)
	VPSHUFB(constant(fmt.Sprint("word", which), first, first+4*eachByte, first+8*eachByte, first+12*eachByte), v, v)
}

// headerInteger puts it in the whole lane.
func headerInteger(header Mem, which int, v reg.VecPhysical) {
	VPMOVSXBW(header, v)
	if which == 0 {
		VPSLLD(U8(16), v, v)
	}
	VPSRAD(U8(16), v, v)
}

// words returns a vector in memory with the value in every 16 bits.
func words(value int) Mem {
	return constant(fmt.Sprintf("words%04x", uint16(value)), uint32(uint16(value))*0x00010001)
}
