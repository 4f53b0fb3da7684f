package main

import (
	"fmt"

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

// strands is how many places a panel's rows are dealt among, dataStride bytes apart.
const strands = 4

// A pass is a float product at work on some of a panel's lanes, for every input row.
type pass struct {
	*isa
	format
	first  int                 // the panel's vector that it starts at
	sums   [][]reg.VecPhysical // by row and vector
	values []reg.VecPhysical
	input  reg.VecPhysical
	scales Mem     // of Q8ByLanes, as floats
	ahead  strided // the next prefetch in each strand
	pace   reg.Register
}

func (x *isa) mulPanels(f format, rows int) {
	const signature = "(out []float32, outStride int, in []float32, inStride int, data []byte, dataStride, depth, ahead, pace int)"
	x.function(fmt.Sprintf("mul%sRows%d", f.name, rows), signature, func() {
		vectors := x.perPanel()
		if (rows+1)*vectors >= x.registers {
			vectors /= 2
		}
		p := pass{isa: x, format: f, values: x.vectors(vectors), input: x.vector(), ahead: newStrided("data", 0, strands), pace: integer("pace")}
		for range rows {
			p.sums = append(p.sums, x.vectors(vectors))
		}
		ADDQ(integer("ahead"), p.ahead.bases[0])
		if vectors < x.perPanel() {
			INCQ(p.pace)
			SHRQ(U8(1), p.pace)
		}
		if f == q8ByLanes {
			p.scales = local(vectors * x.bytes())
		}
		for ; p.first < x.perPanel(); p.first += vectors {
			p.sum()
			p.store()
		}
	})
}

func (p *pass) sum() {
	for _, sums := range p.sums {
		zero(sums...)
	}
	in, data, depth := newStrided("in", 2, len(p.sums)), p.ahead, integer("depth")
	data.bases = []reg.Register{pointer("data").Base}
	label := func(name string) string { return fmt.Sprint(name, p.first) }
	if p.format == q8ByLanes {
		loop(label("group"), depth, 32, func() {
			p.readScales(data)
			loop(label("rows"), copyOf(U32(32)), strands, func() { p.addRowOfEachStrand(in, data) })
		})
		return
	}
	SUBQ(U8(strands-1), depth)
	JLE(LabelRef(label("rest")))
	loop(label("rows"), depth, strands, func() { p.addRowOfEachStrand(in, data) })
	Label(label("rest"))
	ADDQ(U8(strands-1), depth)
	JZ(LabelRef(label("done")))
	loop(label("row"), depth, 1, func() {
		p.addRow(in, data.row(0), 0)
		in.advance(4)
		ADDQ(data.stride, data.bases[0])
	})
	Label(label("done"))
}

// readScales widens the pass's scales, of which each strand has eight, and moves past them.
func (p *pass) readScales(data strided) {
	for i, v := range p.values {
		if strand := (p.first + i) * p.lanes / 8; p.lanes == 8 {
			VCVTPH2PS(data.row(strand), v)
		} else {
			VMOVDQU(data.row(strand), v.AsX())
			VINSERTI128(U8(1), data.row(strand+1), v.AsY(), v.AsY())
			VCVTPH2PS(v.AsY(), v)
		}
		VMOVUPS(v, p.scales.Offset(i*p.bytes()))
	}
	data.advance(2 * panelWidth / strands)
}

func (p *pass) store() {
	out := newStrided("out", 2, len(p.sums))
	for r, sums := range p.sums {
		for i, sum := range sums {
			VMOVUPS(sum, out.row(r).Offset((p.first+i)*p.bytes()))
		}
	}
}

// addRowOfEachStrand adds those rows of a panel, times the next values of each input row, to the sums.
func (p *pass) addRowOfEachStrand(in, data strided) {
	for strand := range strands {
		for at := 0; at < p.rowBytes*len(p.values)/p.perPanel(); at += 64 {
			PREFETCHT0(p.ahead.row(strand).Offset(at))
		}
		p.addRow(in, data.row(strand), strand)
	}
	in.advance(4 * strands)
	data.advance(p.rowBytes)
	ADDQ(p.pace, p.ahead.bases[0])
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
