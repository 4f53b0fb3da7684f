package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// prefetchDistance is the fewest bytes by which a quantised product's prefetches lead its reads.
const prefetchDistance = 1024

// A tile is a quantised product at work on two vectors of lanes, for each input row. That is a
// whole panel on AVX-512; AVX2 takes each span in two halves. Two panels take turns, a span each.
type tile struct {
	*isa
	coding
	rows       int
	in         strided
	block      Mem          // the one being read
	half       reg.Register // twice the tile's first lane
	cursor     Mem          // what to prefetch next from the first panel
	gap        reg.Register // from the first panel to the second
	inputBytes int          // of a block
	sums       Mem          // a panel of floats for each row, and then room for the totals

	// These have an element for each row and vector.
	dots   []reg.VecPhysical
	totals []Op // of a span's scaled dots: registers where there are enough, or else memory

	weights, factors []reg.VecPhysical // for each vector
	input, spare     reg.VecPhysical
}

func (x *isa) mulPair(c coding, rows int) {
	const signature = "(out []float32, outStride int, in []byte, inStride int, data []byte, spans, outGap, dataGap int)"
	x.function(fmt.Sprintf("mul%sRows%d", c.name, rows), signature, func() {
		t := x.newTile(c, rows)
		zero(t.spare)
		t.eachPanel("clear", t.gap, nil, func() {
			for i := range rows * x.perPanel() {
				VMOVUPS(t.spare, t.sums.Offset(i*x.bytes()))
			}
		})
		loop("span", integer("spans"), 1, func() {
			// The first half of the lanes reaches the end of the first panel's span in a quarter of the time.
			LEAQ(t.block.Offset(c.spanBytes()*3/4+prefetchDistance), t.cursor.Base)
			t.eachPanel("panel", t.gap, t.block.Base, t.span)
			t.in.advance(c.blocks * t.inputBytes)
			advance(t.block, c.spanBytes())
		})
		out, outGap := newStrided("out", 2, rows), integer("outGap")
		SHLQ(U8(2), outGap)
		t.eachPanel("store", outGap, out.bases[0], func() {
			for i := range rows * x.perPanel() {
				VMOVUPS(t.sums.Offset(i*x.bytes()), t.spare)
				VMOVUPS(t.spare, out.row(i/x.perPanel()).Offset(i%x.perPanel()*x.bytes()))
			}
		})
	})
}

func (t *tile) frameBytes() int { return t.rows * (4*panelWidth + 2*t.bytes()) }

// eachPanel runs body for the first panel and, unless gap is 0, for the second: with its own sums,
// and with pointer moved on by gap.
func (t *tile) eachPanel(label string, gap, pointer reg.Register, body func()) {
	second := copyOf(U32(0))
	Label(label)
	body()
	TESTQ(gap, gap)
	JZ(LabelRef(label + "Done"))
	if pointer != nil {
		ADDQ(gap, pointer)
	}
	advance(t.sums, t.frameBytes())
	XORQ(U8(1), second)
	JNZ(LabelRef(label))
	if pointer != nil {
		SUBQ(gap, pointer)
		SUBQ(gap, pointer)
	}
	advance(t.sums, -2*t.frameBytes())
	Label(label + "Done")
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
	t.sums = local(2 * t.frameBytes())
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
