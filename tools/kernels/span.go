package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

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
		t.addProduct(fma, t.sums.Idx(t.half, 2).Offset(i/2*4*panelWidth+i%2*t.bytes()), dot, t.factors[i%2])
	}
}

// plainSpan is a single block under a half-precision scale.
func (t *tile) plainSpan() {
	bias := t.bias
	if t.bits == 8 {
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

// splitSpan is a block of 8-bit weights on AVX2, where VPMADDUBSW would saturate on weights made
// unsigned. It takes a split input. There is nothing to unpack, so each row in turn reads all lanes.
func (t *tile) splitSpan() {
	dots, factors := t.vectors(t.perPanel()), t.vectors(t.perPanel())
	ones, signs, start := t.vector(), t.vector(), t.vector()
	VMOVUPS(words(1), ones)
	for v, factor := range factors {
		VCVTPH2PS(t.block.Offset(v*t.bytes()/2), factor)
	}
	for r := range t.rows {
		in := t.in.row(r)
		VBROADCASTSS(in.Offset(inputSums), start)
		for quad := range quads {
			t.prefetch(t.spanBytes()/t.groupPanels(), r*quads+quad, t.rows*quads)
			VBROADCASTSS(in.Offset(4*quad), t.input)
			VBROADCASTSS(in.Offset(splitSigns+4*quad), signs)
			for v, dot := range dots {
				VPXOR(t.block.Offset(headerBytes+quad*runBytes+v*t.bytes()), signs, t.spare)
				VPMADDUBSW(t.spare, t.input, t.spare)
				VPMADDWD(ones, t.spare, t.spare)
				if quad == 0 {
					VPADDD(t.spare, start, dot)
				} else {
					VPADDD(t.spare, dot, dot)
				}
			}
		}
		VBROADCASTSS(in.Offset(inputScale), t.input)
		for v, dot := range dots {
			t.addProduct(VFMADD213PS, t.sums.Offset(r*4*panelWidth+v*t.bytes()), dot, factors[v])
		}
	}
	advance(t.cursor, t.spanBytes()/t.groupPanels())
}

// addProduct adds dot × factor × the input register to sum.
func (t *tile) addProduct(fma func(...Op), sum Mem, dot, factor Op) {
	VMULPS(t.input, factor, t.spare)
	VCVTDQ2PS(dot, dot)
	fma(sum, t.spare, dot)
	VMOVUPS(dot, sum)
}
