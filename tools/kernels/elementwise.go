package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func float(name string, value float32) Mem { return constant(name, math.Float32bits(value)) }

// each runs body on every vector of the named slices, whose length is the first one's.
func (x *isa) each(body func(at []Mem), names ...string) {
	at := make([]Mem, len(names))
	for i, name := range names {
		at[i] = pointer(name)
	}
	loop("next", length(names[0]), x.lanes, func() {
		body(at)
		for _, m := range at {
			advance(m, x.bytes())
		}
	})
}

func (x *isa) elementwise() {
	x.function("sumSquares", "(x []float32) float32", func() {
		sum, v := x.vector(), x.vector()
		zero(sum)
		x.each(func(at []Mem) {
			VMOVUPS(at[0], v)
			VFMADD231PS(v, v, sum)
		}, "x")
		VMOVSS(x.reduce(VADDPS, sum, v), address(ReturnIndex(0)))
	})
	x.function("largest", "(x []float32) float32", func() {
		most := x.vector()
		VMOVUPS(pointer("x"), most)
		x.each(func(at []Mem) { VMAXPS(at[0], most, most) }, "x")
		VMOVSS(x.reduce(VMAXPS, most, x.vector()), address(ReturnIndex(0)))
	})
	x.function("mul", "(dst, x, y []float32, scale float32)", func() {
		scale, v := x.broadcast("scale"), x.vector()
		x.each(func(at []Mem) {
			VMULPS(at[1], scale, v)
			VMULPS(at[2], v, v)
			VMOVUPS(v, at[0])
		}, "dst", "x", "y")
	})
	x.function("mulAdd", "(dst, x, y []float32)", func() {
		sum, v := x.vector(), x.vector()
		x.each(func(at []Mem) {
			VMOVUPS(at[0], sum)
			VMOVUPS(at[1], v)
			VFMADD231PS(at[2], v, sum)
			VMOVUPS(sum, at[0])
		}, "dst", "x", "y")
	})
	x.function("blend", "(dst, x []float32, keep, add float32)", func() {
		keep, add, v := x.broadcast("keep"), x.broadcast("add"), x.vector()
		x.each(func(at []Mem) {
			VMULPS(at[0], keep, v)
			VFMADD231PS(at[1], add, v)
			VMOVUPS(v, at[0])
		}, "dst", "x")
	})
	x.function("narrow", "(dst []byte, x []float32)", func() {
		v, dst := x.vector(), pointer("dst")
		x.each(func(at []Mem) {
			VMOVUPS(at[0], v)
			VMINPS(float("halfHigh", 65504), v, v)
			VMAXPS(float("halfLow", -65504), v, v)
			VCVTPS2PH(U8(0), v, dst)
			advance(dst, x.bytes()/2)
		}, "x")
	})
	x.function("gate", "(dst, x, by []float32)", func() {
		v, spare := x.vector(), x.vectors(2)
		x.each(func(at []Mem) {
			zero(v)
			VSUBPS(at[2], v, v)
			x.exp(v, spare)
			VADDPS(float("one", 1), v, v)
			VMOVUPS(at[1], spare[0])
			VDIVPS(v, spare[0], v)
			VMOVUPS(v, at[0])
		}, "dst", "x", "by")
	})
	x.function("exp", "(x []float32, shift, scale float32) float32", func() {
		shift, scale := x.broadcast("shift"), x.broadcast("scale")
		sum, v, spare := x.vector(), x.vector(), x.vectors(2)
		zero(sum)
		x.each(func(at []Mem) {
			VMOVUPS(at[0], v)
			VSUBPS(shift, v, v)
			VMULPS(scale, v, v)
			x.exp(v, spare)
			VMOVUPS(v, at[0])
			VADDPS(v, sum, sum)
		}, "x")
		VMOVSS(x.reduce(VADDPS, sum, v), address(ReturnIndex(0)))
	})
}

// exp replaces v by e^v, as 2^n times a Taylor polynomial of the remainder. At the lower clamp n
// is -127, whose bit pattern is 0, so that e^-Inf is exactly 0.
func (x *isa) exp(v reg.VecPhysical, spare []reg.VecPhysical) {
	const ln2High = 0.693359375 // few bits, so that its product with n is exact
	n, p := spare[0], spare[1]
	VMAXPS(float("expLow", -88), v, v)
	VMINPS(float("expHigh", 88), v, v)
	VMULPS(float("log2E", math.Log2E), v, n)
	VCVTPS2DQ(n, n)
	VCVTDQ2PS(n, p)
	VFNMADD231PS(float("ln2High", ln2High), p, v)
	VFNMADD231PS(float("ln2Low", math.Ln2-ln2High), p, v)
	VMOVUPS(float("over720", 1.0/720), p)
	for _, factorial := range []float32{120, 24, 6, 2, 1, 1} {
		VFMADD213PS(float(fmt.Sprint("over", factorial), 1/factorial), v, p)
	}
	VPADDD(constant("exponentBias", 127), n, n)
	VPSLLD(U8(23), n, n)
	VMULPS(n, p, v)
}

func (x *isa) deltaStep() {
	x.function("deltaStep", "(next, state, out, q, k, v []float32, decay, beta float32)", func() {
		decay, beta := x.broadcast("decay"), x.broadcast("beta")
		delta, sum := x.vectors(x.perPanel()), x.vectors(x.perPanel())
		key, query, cell := x.vector(), x.vector(), x.vector()
		next, state, out, v := pointer("next"), pointer("state"), pointer("out"), pointer("v")
		loop("panel", length("v"), panelWidth, func() {
			Comment("What the state recalls for this key, and the correction towards v.")
			row, k := Mem{Base: copyOf(state.Base)}, pointer("k")
			zero(sum...)
			loop("recall", length("k"), 1, func() {
				VBROADCASTSS(k, key)
				for i := range sum {
					VFMADD231PS(row.Offset(i*x.bytes()), key, sum[i])
				}
				advance(k, 4)
				advance(row, 4*panelWidth)
			})
			for i := range delta {
				VMOVUPS(v.Offset(i*x.bytes()), delta[i])
				VFNMADD231PS(decay, sum[i], delta[i])
				VMULPS(beta, delta[i], delta[i])
			}

			Comment("Decay, write the correction, and read with the query.")
			q, k := pointer("q"), pointer("k")
			zero(sum...)
			loop("update", length("k"), 1, func() {
				for at := 0; at < 4*panelWidth; at += 64 { // memory would be idle, so fetch the next panel
					PREFETCHT0(row.Offset(at))
				}
				advance(row, 4*panelWidth)
				VBROADCASTSS(k, key)
				VBROADCASTSS(q, query)
				for i := range sum {
					VMULPS(state.Offset(i*x.bytes()), decay, cell)
					VFMADD231PS(key, delta[i], cell)
					VMOVUPS(cell, next.Offset(i*x.bytes()))
					VFMADD231PS(query, cell, sum[i])
				}
				advance(k, 4)
				advance(q, 4)
				advance(state, 4*panelWidth)
				advance(next, 4*panelWidth)
			})
			for i := range sum {
				VMOVUPS(sum[i], out.Offset(i*x.bytes()))
			}
			advance(out, 4*panelWidth)
			advance(v, 4*panelWidth)
		})
	})
}
