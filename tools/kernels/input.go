package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The layouts of a quantised input block and a split one; see input.go in package kernel.
const blockValues, inputScale, inputSums, inputBytes = 32, 32, 36, 40
const splitSigns, splitBytes = 40, 72

func (x *isa) quantize() {
	x.function("quantize", "(dst []byte, x []float32, span int)", func() {
		values, scale, spare := x.vectors(x.perPanel()), x.vector(), x.vector()
		dst, src, left := pointer("dst"), pointer("x"), length("x")
		Label("span")
		zero(scale)
		scan := Mem{Base: copyOf(src.Base)}
		loop("largest", integer("span"), blockValues, func() {
			for i, v := range values {
				VMOVUPS(scan.Offset(i*x.bytes()), v)
				VANDPS(constant("magnitude", 0x7fffffff), v, v)
				VMAXPS(v, scale, scale)
			}
			advance(scan, 4*blockValues)
		})
		largest := x.reduce(VMAXPS, scale, spare)
		VMAXSS(float("smallestScale", 1e-30), largest, largest)
		VDIVSS(float("largestQuant", 127), largest, largest)
		VBROADCASTSS(largest, scale)
		loop("block", integer("span"), blockValues, func() {
			for i, v := range values {
				VMOVUPS(src.Offset(i*x.bytes()), v)
				VDIVPS(scale, v, v)
				VCVTPS2DQ(v, v)
			}
			bytes := values[0].AsY()
			if x.lanes == 16 {
				VPMOVSDB(values[0], values[0].AsX())
				VPMOVSDB(values[1], values[1].AsX())
				VINSERTI128(U8(1), values[1].AsX(), bytes, bytes)
			} else {
				VPACKSSDW(values[1], values[0], values[0])
				VPACKSSDW(values[3], values[2], values[2])
				VPACKSSWB(values[2], values[0], bytes)
				VMOVDQU(constant("unpackedOrder", 0, 4, 1, 5, 2, 6, 3, 7), spare)
				VPERMD(bytes, spare, bytes)
			}
			VMOVDQU(bytes, dst)
			VMOVSS(scale.AsX(), dst.Offset(inputScale))

			Comment("Sum each half: to eight words, and then to one.")
			VMOVDQU(constant("byteOnes", eachByte), spare.AsY())
			VPMADDUBSW(bytes, spare.AsY(), bytes)
			VEXTRACTI128(U8(1), bytes, spare.AsX())
			sums := values[0].AsX()
			VPHADDW(spare.AsX(), sums, sums)
			VPHADDW(sums, sums, sums)
			VPHADDW(sums, sums, sums)
			VMOVD(sums, dst.Offset(inputSums))
			advance(src, 4*blockValues)
			advance(dst, inputBytes)
		})
		SUBQ(integer("span"), left)
		JG(LabelRef("span"))
	})
}

func (x *isa) split() {
	x.function("split", "(dst, blocks []byte)", func() {
		quants, signs, none, spare := x.vector(), x.vector(), x.vector(), x.vector()
		dst, src, scale := pointer("dst"), pointer("blocks"), GP32()
		zero(none)
		loop("block", length("blocks"), inputBytes, func() {
			VMOVDQU(src, quants)
			VPCMPGTB(quants, none, signs)
			VPABSB(quants, quants)
			VMOVDQU(quants, dst)
			VMOVDQU(signs, dst.Offset(splitSigns))
			MOVL(src.Offset(inputScale), scale)
			MOVL(scale, dst.Offset(inputScale))
			VPAND(signs, quants, quants)
			VPSADBW(none, quants, quants)
			VMOVD(x.reduce(VPADDD, quants, spare), dst.Offset(inputSums))
			advance(src, inputBytes)
			advance(dst, splitBytes)
		})
	})
}
