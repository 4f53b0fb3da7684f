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
	ones, signs      reg.VecPhysical // for 8 bits on AVX2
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
		dots: x.vectors(2 * rows), weights: x.vectors(2), factors: x.vectors(2), input: x.vector(), spare: x.vector(),
	}
	t.sums = local(2 * t.frameBytes())
	if c.bits == 8 && x.lanes == 8 {
		t.ones, t.signs, t.inputBytes = x.vector(), x.vector(), splitBytes
		VMOVUPS(words(1), t.ones)
	}
	for i := range t.dots {
		if c.bits < 8 && x.used < x.registers {
			t.totals = append(t.totals, x.vector())
		} else {
			t.totals = append(t.totals, t.sums.Offset(rows*4*panelWidth+i*x.bytes()))
		}
	}
	return t
}

// header locates a vector's part of the header or factor that lies so far into the block.
func (t *tile) header(offset, vector int) Mem {
	return t.block.Idx(t.half, 1).Offset(offset + vector*t.bytes()/2)
}

// addScaled adds each dot, times a factor and its row's input scale, to the float sums; or
// subtracts it, as fma does.
func (t *tile) addScaled(fma func(...Op), factorOffset int) {
	for v, factor := range t.factors {
		VCVTPH2PS(t.header(factorOffset, v), factor)
	}
	for i, dot := range t.dots {
		if i%2 == 0 {
			VBROADCASTSS(t.in.row(i/2).Offset(inputScale), t.input)
		}
		sum := t.sums.Idx(t.half, 2).Offset(i/2*4*panelWidth + i%2*t.bytes())
		VMULPS(t.input, t.factors[i%2], t.spare)
		VCVTDQ2PS(dot, dot)
		fma(sum, t.spare, dot)
		VMOVUPS(dot, sum)
	}
}

// plainSpan is a single block under a half-precision scale.
func (t *tile) plainSpan() {
	bias := t.bias
	if t.bits == 8 && t.lanes == 16 {
		bias = 128
	}
	t.multiplyBlock(0)
	for r := 0; bias != 0 && r < t.rows; r++ {
		VBROADCASTSS(t.in.row(r).Offset(inputSums), t.input)
		VPMADDWD(words(-bias), t.input, t.input)
		VPADDD(t.input, t.dots[2*r], t.dots[2*r])
		VPADDD(t.input, t.dots[2*r+1], t.dots[2*r+1])
	}
	t.addScaled(VFMADD213PS, 0)
}

// scaledSpan is the blocks of a K type. It goes forward through them for the totals, and back for
// the offsets.
func (t *tile) scaledSpan() {
	first := t.factorCount * headerBytes
	zero(t.spare)
	for _, total := range t.totals {
		VMOVUPS(t.spare, total)
	}
	loop("block", copyOf(U32(t.blocks)), 1, func() {
		t.multiplyBlock(first)
		t.in.advance(inputBytes)
		advance(t.block, t.blockBytes())
	})
	zero(t.dots...)
	loop("offset", copyOf(U32(t.blocks)), 1, func() {
		t.in.advance(-inputBytes)
		advance(t.block, -t.blockBytes())
		for v, factor := range t.factors {
			if t.bias == 0 {
				headerWords(t.header(first, v), 1, factor)
			} else {
				VPMOVSXBW(t.header(first, v), factor)
			}
		}
		for i, dot := range t.dots {
			if i%2 == 0 {
				VBROADCASTSS(t.in.row(i/2).Offset(inputSums), t.input)
			}
			VPMADDWD(t.input, t.factors[i%2], t.spare)
			VPADDD(t.spare, dot, dot)
		}
	})
	if t.bias == 0 {
		t.addScaled(VFNMADD213PS, headerBytes)
	}
	for i, dot := range t.dots {
		if t.bias == 0 {
			VMOVUPS(t.totals[i], dot)
			continue
		}
		VPSLLD(U8(5), dot, t.spare) // times the bias
		VMOVUPS(t.totals[i], dot)
		VPSUBD(t.spare, dot, dot)
	}
	t.addScaled(VFMADD213PS, 0)
}
