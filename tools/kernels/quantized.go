package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile is a quantised product at work on two vectors of lanes, for each input row. That is a
// whole panel on AVX-512; AVX2 takes each span in two halves. The panels of a group take turns, a span each.
type tile struct {
	*isa
	coding
	rows       int
	in         strided
	block      Mem          // the one being read
	half       reg.Register // twice the tile's first lane
	cursor     Mem          // what to prefetch next from the first panel
	gap        reg.Register // from one panel to the next
	thrice     reg.Register // the gap
	inputBytes int          // of a block
	frames     Mem          // the sums of every panel
	sums       Mem          // a panel of floats for each row, and then room for the totals

	// These have an element for each row and vector.
	dots   []reg.VecPhysical
	totals []Op // of a span's scaled dots: registers where there are enough, or else memory

	weights, factors []reg.VecPhysical // for each vector
	input, spare     reg.VecPhysical
}

func (x *isa) mulGroup(c coding, rows int) {
	const signature = "(out []float32, outStride int, in []byte, inStride int, data []byte, spans, panels, outGap, dataGap int)"
	x.function(fmt.Sprintf("mul%sRows%d", c.name, rows), signature, func() {
		t := x.newTile(c, rows)
		zero(t.spare)
		t.eachPanel("clear", func() {
			for i := range rows * x.perPanel() {
				VMOVUPS(t.spare, t.sums.Offset(i*x.bytes()))
			}
		})
		first := copyOf(t.block.Base)
		loop("span", integer("spans"), 1, func() {
			MOVQ(first, t.block.Base)
			LEAQ(t.block.Offset(c.prefetchLead()), t.cursor.Base)
			t.eachPanel("panel", func() {
				t.span()
				ADDQ(t.gap, t.block.Base)
			})
			t.in.advance(c.blocks * t.inputBytes)
			ADDQ(U32(c.spanBytes()), first)
		})
		out, outGap := newStrided("out", 2, rows), integer("outGap")
		SHLQ(U8(2), outGap)
		t.eachPanel("store", func() {
			for i := range rows * x.perPanel() {
				VMOVUPS(t.sums.Offset(i*x.bytes()), t.spare)
				VMOVUPS(t.spare, out.row(i/x.perPanel()).Offset(i%x.perPanel()*x.bytes()))
			}
			ADDQ(outGap, out.bases[0])
		})
	})
}

func (t *tile) frameBytes() int { return t.rows * (4*panelWidth + 2*t.bytes()) }

// eachPanel runs body for every panel of the group, with its own sums.
func (t *tile) eachPanel(label string, body func()) {
	LEAQ(t.frames.Offset(63), t.sums.Base)
	ANDQ(I8(-64), t.sums.Base)
	loop(label, integer("panels"), 1, func() {
		body()
		advance(t.sums, t.frameBytes())
	})
}

func (t *tile) span() {
	if t.inputBytes == splitBytes {
		t.splitSpan()
		return
	}
	XORQ(t.half, t.half)
	Label("half")
	if t.blocks == 1 {
		t.plainSpan()
	} else {
		t.scaledSpan()
	}
	if t.lanes == 8 {
		XORQ(U8(4*t.lanes), t.half)
		JNZ(LabelRef("half"))
	}
}

func (x *isa) newTile(c coding, rows int) *tile {
	t := &tile{
		isa: x, coding: c, rows: rows, in: newStrided("in", 0, rows), inputBytes: inputBytes,
		block: pointer("data"), half: GP64(), cursor: Mem{Base: GP64()}, gap: integer("dataGap"),
		input: x.vector(), spare: x.vector(),
	}
	t.frames, t.sums, t.thrice = AllocLocal(c.groupPanels()*t.frameBytes()+64), Mem{Base: GP64()}, GP64()
	// A lone panel's gap leads nowhere, so it is set for the streams of prefetches to share out its next span.
	CMPQ(integer("panels"), U8(1))
	CMOVQEQ(copyOf(U32(2*c.spanBytes()/c.groupPanels())), t.gap)
	LEAQ(Mem{Base: t.gap, Index: t.gap, Scale: 2}, t.thrice)
	if c.bits == 8 && x.lanes == 8 {
		t.inputBytes = splitBytes
		return t
	}
	t.dots, t.weights, t.factors = x.vectors(2*rows), x.vectors(2), x.vectors(2)
	for i := range t.dots {
		if c.bits < 8 && x.used < x.registers {
			t.totals = append(t.totals, x.vector())
		} else {
			t.totals = append(t.totals, t.sums.Offset(rows*4*panelWidth+i*x.bytes()))
		}
	}
	return t
}
