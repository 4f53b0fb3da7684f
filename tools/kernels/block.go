package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// multiplyBlock multiplies the block that starts at offset by an input block of each row. A K
// type's products are scaled and added to the totals; the others' are left in the dots.
func (t *tile) multiplyBlock(offset int) {
	share := t.spanBytes() / t.blocks / (t.perPanel() / 2) / t.groupPanels() // of each panel, to prefetch meanwhile
	group := t.quadsPerScale()
	if t.lanes == 8 {
		group = t.quadsPerWord()
	}
	for quad := range quads {
		t.prefetch(share, quad, quads)
		t.loadQuad(t.block.Idx(t.half, 2).Offset(offset+headerBytes), quad)
		for i := range t.dots {
			if i%2 == 0 {
				VBROADCASTSS(t.in.row(i/2).Offset(4*quad), t.input)
			}
			t.multiplyQuad(i, quad%group == 0)
		}
		switch {
		case (quad+1)%group != 0:
		case t.blocks > 1:
			t.addToTotals(offset, quad/t.quadsPerScale())
		case t.lanes == 8:
			t.widen(quad < group, quad == quads-1)
		}
	}
	advance(t.cursor, share)
}

// prefetch emits step's share, of so many, of the next bytes of every panel. A panel's turn comes
// later than the one before it, so its prefetches lag by as much.
func (t *tile) prefetch(bytes, step, steps int) {
	panels := []Mem{t.cursor, t.cursor.Idx(t.gap, 1), t.cursor.Idx(t.gap, 2), t.cursor.Idx(t.thrice, 1)}[:t.groupPanels()]
	var lines []Mem
	for at := 0; at < bytes; at += 64 {
		for i, panel := range panels {
			lines = append(lines, panel.Offset(at-i*t.spanBytes()/len(panels)))
		}
	}
	for _, line := range lines[step*len(lines)/steps : (step+1)*len(lines)/steps] {
		PREFETCHT0(line)
	}
}

// loadQuad readies the weights. A product needs one side unsigned, so VNNI takes 8-bit weights plus
// 128.
func (t *tile) loadQuad(runs Mem, quad int) {
	for v, w := range t.weights {
		at := runs.Offset(v * t.bytes())
		if t.bits < 8 {
			t.unpack(t.coding, quad, at, w, t.spare)
			continue
		}
		VMOVUPS(at.Offset(quad*runBytes), w)
		VPXORD(constant("bytes80", 0x80*eachByte), w, w)
	}
}

// multiplyQuad adds to dot i, or starts it. On AVX2 a dot is two words.
func (t *tile) multiplyQuad(i int, start bool) {
	dot, w, product := t.dots[i], t.weights[i%2], t.spare
	if t.lanes == 16 {
		if start {
			zero(dot)
		}
		VPDPBUSD(t.input, w, dot)
		return
	}
	if start {
		product = dot
	}
	if VPMADDUBSW(t.input, w, product); !start {
		VPADDW(product, dot, dot)
	}
}

// addToTotals multiplies the dots by the first or second byte of the header.
func (t *tile) addToTotals(offset, which int) {
	load, multiply := headerWords, VPMADDWD
	if t.lanes == 16 {
		load, multiply = headerInteger, VPMULLD
	}
	for v, factor := range t.factors {
		load(t.header(offset, v), which, factor)
	}
	for i, dot := range t.dots {
		multiply(t.factors[i%2], dot, dot)
		if total := t.totals[i]; IsMem(total) {
			VPADDD(total, dot, dot)
			VMOVUPS(dot, total)
		} else {
			VPADDD(dot, total, total)
		}
	}
}

// widen adds each dot's two words. Until a block's last group, the totals keep the sum so far.
func (t *tile) widen(first, last bool) {
	for i, dot := range t.dots {
		VPMADDWD(words(1), dot, dot)
		if !first {
			VPADDD(t.totals[i], dot, dot)
		}
		if !last {
			VMOVUPS(dot, t.totals[i])
		}
	}
}
