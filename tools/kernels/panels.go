package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A format is how a panel stores each of its rows of panelWidth values.
type format struct {
	name     string
	rowBytes int
}

var (
	f32       = format{"F32", 4 * panelWidth}
	f16       = format{"F16", 2 * panelWidth}
	bf16      = format{"BF16", 2 * panelWidth}
	q8ByRow   = format{"Q8ByRow", 2 + panelWidth}
	q8ByLanes = format{"Q8ByLanes", panelWidth}
	formats   = []format{f32, f16, bf16, q8ByRow, q8ByLanes}
)

// A pass is a float product at work on some of a panel's lanes, for every input row.
type pass struct {
	*isa
	format
	first        int                 // the panel's vector that it starts at
	sums         [][]reg.VecPhysical // by row and vector
	values       []reg.VecPhysical
	input        reg.VecPhysical
	scales       Mem // of Q8ByLanes, as floats
	panel, ahead Mem
	pace, gap    reg.Register // of the prefetches: their step, and from one to the other
}

func (x *isa) mulPanels(f format, rows int) {
	const signature = "(out []float32, outStride int, in []float32, inStride int, data []byte, dataStride, depth, panels, ahead, pace int)"
	x.function(fmt.Sprintf("mul%sRows%d", f.name, rows), signature, func() {
		vectors := x.perPanel()
		if (rows+1)*vectors >= x.registers {
			vectors /= 2
		}
		p := pass{isa: x, format: f, values: x.vectors(vectors), input: x.vector(), panel: pointer("data"), pace: integer("pace")}
		for range rows {
			p.sums = append(p.sums, x.vectors(vectors))
		}
		p.gap = integer("depth")
		IMULQ(p.pace, p.gap)
		NEGQ(p.gap)
		ADDQ(integer("dataStride"), p.gap)
		if vectors < x.perPanel() {
			INCQ(p.pace)
			SHRQ(U8(1), p.pace)
		}
		if f == q8ByLanes {
			p.scales = local(vectors * x.bytes())
		}
		column := copyOf(U32(0))
		loop("panel", integer("panels"), 1, func() {
			p.ahead = Mem{Base: integer("ahead")}
			ADDQ(p.panel.Base, p.ahead.Base)
			for p.first = 0; p.first < x.perPanel(); p.first += vectors {
				p.sum()
				p.store(column)
			}
			ADDQ(U32(4*panelWidth), column)
			ADDQ(integer("dataStride"), p.panel.Base)
		})
	})
}

func (p *pass) sum() {
	for _, sums := range p.sums {
		zero(sums...)
	}
	in, data := newStrided("in", 2, len(p.sums)), Mem{Base: copyOf(p.panel.Base)}
	row, unrolled := fmt.Sprint("row", p.first), 1
	if p.lanes == 8 && p.format != f32 && p.format != bf16 { // the formats of a KV cache
		unrolled = 4
	}
	if p.format != q8ByLanes {
		depth := integer("depth")
		for _, step := range slices.Compact([]int{unrolled, 1}) {
			label := fmt.Sprint(row, "By", step)
			SUBQ(U8(step), depth)
			JL(LabelRef(label + "Done"))
			Label(label)
			p.addRows(in, data, step)
			SUBQ(U8(step), depth)
			JGE(LabelRef(label))
			Label(label + "Done")
			ADDQ(U8(step), depth)
		}
		return
	}
	loop(fmt.Sprint("group", p.first), integer("depth"), 32, func() {
		for i := range p.values {
			VCVTPH2PS(data.Offset((p.first+i)*2*p.lanes), p.input)
			VMOVUPS(p.input, p.scales.Offset(i*p.bytes()))
		}
		advance(data, 2*panelWidth)
		loop(row, copyOf(U32(32)), unrolled, func() { p.addRows(in, data, unrolled) })
	})
}

func (p *pass) store(column reg.Register) {
	out := newStrided("out", 2, len(p.sums))
	for _, base := range out.bases {
		ADDQ(column, base)
	}
	for r, sums := range p.sums {
		for i, sum := range sums {
			VMOVUPS(sum, out.row(r).Offset((p.first+i)*p.bytes()))
		}
	}
}

// addRows adds so many rows of a panel, times the next values of each input row, to the sums.
func (p *pass) addRows(in strided, data Mem, count int) {
	for at := 0; at < count*p.rowBytes/2*len(p.values)/p.perPanel(); at += 64 {
		PREFETCHT0(p.ahead.Offset(at))
		PREFETCHT0(p.ahead.Idx(p.gap, 1).Offset(at))
	}
	for depth := range count {
		p.addRow(in, data.Offset(depth*p.rowBytes), depth)
	}
	in.advance(4 * count)
	advance(data, count*p.rowBytes)
	LEAQ(p.ahead.Idx(p.pace, uint8(count)), p.ahead.Base)
}

func (p *pass) addRow(in strided, data Mem, depth int) {
	if p.format == q8ByRow {
		VPBROADCASTW(data, p.input.AsY())
		VCVTPH2PS(p.half(p.input), p.input)
	}
	for i, v := range p.values {
		lane := (p.first + i) * p.lanes
		switch p.format {
		case f32:
			VMOVUPS(data.Offset(4*lane), v)
		case f16:
			VCVTPH2PS(data.Offset(2*lane), v)
		case bf16:
			VPMOVZXWD(data.Offset(2*lane), v)
			VPSLLD(U8(16), v, v)
		case q8ByRow:
			VPMOVSXBD(data.Offset(2+lane), v)
			VCVTDQ2PS(v, v)
			VMULPS(p.input, v, v)
		case q8ByLanes:
			VPMOVSXBD(data.Offset(lane), v)
			VCVTDQ2PS(v, v)
			VMULPS(p.scales.Offset(i*p.bytes()), v, v)
		}
	}
	for r, sums := range p.sums {
		VBROADCASTSS(in.row(r).Offset(4*depth), p.input)
		for i, sum := range sums {
			VFMADD231PS(p.input, p.values[i], sum)
		}
	}
}

// half returns the lower half of v.
func (x *isa) half(v reg.VecPhysical) reg.Register {
	if x.lanes == 16 {
		return v.AsY()
	}
	return v.AsX()
}
