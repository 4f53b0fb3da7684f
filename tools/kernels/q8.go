package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The layouts of a quantised input block and a packed weight block; see q8.go in package kernel.
const (
	inputScale, inputOffset, inputBytes = 32, 36, 40
	weightQuants, weightBytes           = 2 * panelWidth, 34 * panelWidth
)

func (x *isa) quantize() {
	x.function("quantize", "(dst []byte, x []float32)", func() {
		values, most, sum, spare := x.vectors(x.perPanel()), x.vector(), x.vector(), x.vector()
		dst, src := pointer("dst"), pointer("x")
		loop("block", length("x"), 32, func() {
			zero(most, sum)
			for i, v := range values {
				VMOVUPS(src.Offset(i*x.bytes()), v)
				VANDPS(constant("magnitude", U32(0x7fffffff)), v, spare)
				VMAXPS(spare, most, most)
			}
			largest := x.reduce(VMAXPS, most, spare)
			VMAXSS(float("smallestScale", 1e-30), largest, largest)
			VDIVSS(float("largestQuant", 127), largest, largest)
			VMOVSS(largest, dst.Offset(inputScale))
			VBROADCASTSS(largest, most)
			for i, v := range values {
				VDIVPS(most, v, v)
				VCVTPS2DQ(v, v)
				VPSUBD(v, sum, sum)
				if x.lanes == 16 {
					VPMOVSDB(v, dst.Offset(i*x.lanes))
					continue
				}
				VEXTRACTI128(U8(1), v, spare.AsX())
				VPACKSSDW(spare.AsX(), v.AsX(), v.AsX())
				VPACKSSWB(v.AsX(), v.AsX(), v.AsX())
				VMOVQ(v.AsX(), dst.Offset(i*x.lanes))
			}
			VPSLLD(U8(7), sum, sum)
			VMOVD(x.reduce(VPADDD, sum, spare), dst.Offset(inputOffset))
			advance(src, 4*32)
			advance(dst, inputBytes)
		})
	})
}

func (x *isa) mulQ8(rows int) {
	const signature = "(out []float32, outStride int, in []byte, inStride int, data []byte, blocks int)"
	x.function(fmt.Sprintf("mulQ8Rows%d", rows), signature, func() {
		out, in, data := newStrided("out", 2, rows), newStrided("in", 0, rows), pointer("data")
		if x.lanes == 16 {
			x.q8PanelVNNI(out, in, data, rows)
		} else {
			x.q8PanelAVX2(out, in, data, rows)
		}
	})
}

// q8PanelVNNI multiplies the biased, unsigned weights as they are: each integer sum starts from
// the input block's offset, which cancels the bias.
func (x *isa) q8PanelVNNI(out, in strided, data Mem, rows int) {
	sums := x.accumulators(rows)
	loop("block", integer("blocks"), 1, func() {
		dots, weights, input, scale := x.vectors(2*rows), x.vectors(2), x.vector(), x.vector()
		for i, dot := range dots {
			VPBROADCASTD(in.row(i/2).Offset(inputOffset), dot)
		}
		for quad := range 8 {
			for i, w := range weights {
				at := data.Offset(weightQuants + quad*4*panelWidth + i*x.bytes())
				PREFETCHT0(at.Offset(prefetchDistance))
				VMOVDQU32(at, w)
			}
			for r := range rows {
				VPBROADCASTD(in.row(r).Offset(4*quad), input)
				for i, w := range weights {
					VPDPBUSD(input, w, dots[2*r+i])
				}
			}
		}
		PREFETCHT0(data.Offset(prefetchDistance))
		for i, w := range weights {
			VCVTPH2PS(data.Offset(i*2*x.lanes), w)
			for r := range rows {
				VMULPS_BCST(in.row(r).Offset(inputScale), w, scale)
				VCVTDQ2PS(dots[2*r+i], dots[2*r+i])
				VFMADD231PS(scale, dots[2*r+i], sums[r][i])
			}
		}
		in.advance(inputBytes)
		advance(data, weightBytes)
	})
	x.storePanel(out, sums)
}

// q8PanelAVX2 moves each weight's sign to the input, since VPMADDUBSW would saturate on biased
// weights. There are too few registers for the float sums, which live in out.
func (x *isa) q8PanelAVX2(out, in strided, data Mem, rows int) {
	dots, bias, ones := x.vectors(rows), x.vector(), x.vector()
	weights, magnitudes, product := x.vector(), x.vector(), x.vector()
	VMOVDQU(constant("byteBias", U32(0x80808080)), bias)
	VMOVDQU(constant("wordOnes", U32(0x00010001)), ones)
	zero(product)
	for i := range rows * x.perPanel() {
		VMOVUPS(product, out.row(i/x.perPanel()).Offset(i%x.perPanel()*x.bytes()))
	}
	loop("block", integer("blocks"), 1, func() {
		for line := 0; line < weightBytes; line += 64 {
			PREFETCHT0(data.Offset(line + prefetchDistance))
		}
		scales := Mem{Base: copyOf(data.Base)}
		loop("lanes", copyOf(U32(x.perPanel())), 1, func() {
			zero(dots...)
			for quad := range 8 {
				VPXOR(data.Offset(weightQuants+quad*4*panelWidth), bias, weights)
				VPABSB(weights, magnitudes)
				for r, dot := range dots {
					VPBROADCASTD(in.row(r).Offset(4*quad), product)
					VPSIGNB(weights, product, product)
					VPMADDUBSW(product, magnitudes, product)
					VPMADDWD(ones, product, product)
					VPADDD(product, dot, dot)
				}
			}
			VCVTPH2PS(scales, weights)
			for r, dot := range dots {
				VBROADCASTSS(in.row(r).Offset(inputScale), product)
				VMULPS(weights, product, product)
				VCVTDQ2PS(dot, dot)
				VFMADD213PS(out.row(r), product, dot)
				VMOVUPS(dot, out.row(r))
			}
			advance(scales, 2*x.lanes)
			advance(data, x.bytes())
			out.advance(x.bytes())
		})
		SUBQ(U32(4*panelWidth), out.bases[0])
		in.advance(inputBytes)
		advance(data, weightBytes-4*panelWidth)
	})
}
