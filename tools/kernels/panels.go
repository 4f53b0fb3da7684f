package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// prefetchDistance is how many bytes ahead of its reads a product asks for memory.
const prefetchDistance = 2048

// A format is how a panel stores each of its rows of panelWidth values.
type format struct {
	name     string
	rowBytes int
}

var (
	f32       = format{"F32", 4 * panelWidth}
	f16       = format{"F16", 2 * panelWidth}
	q8ByRow   = format{"Q8ByRow", 2 + panelWidth}
	q8ByLanes = format{"Q8ByLanes", panelWidth}
	formats   = []format{f32, f16, q8ByRow, q8ByLanes}
)

// strided addresses up to eight rows that lie a fixed distance apart, from two base registers.
type strided struct {
	bases          []reg.Register
	stride, thrice reg.Register
}

// newStrided addresses the rows of a slice parameter, whose stride counts elements of 1<<shift bytes.
func newStrided(name string, shift, rows int) strided {
	s := strided{bases: []reg.Register{pointer(name).Base}, stride: integer(name + "Stride"), thrice: GP64()}
	if shift > 0 {
		SHLQ(U8(shift), s.stride)
	}
	if rows > 3 {
		LEAQ(Mem{Base: s.stride, Index: s.stride, Scale: 2}, s.thrice)
	}
	if rows > 4 {
		s.bases = append(s.bases, GP64())
		LEAQ(Mem{Base: s.bases[0], Index: s.stride, Scale: 4}, s.bases[1])
	}
	return s
}

func (s strided) row(i int) Mem {
	m := Mem{Base: s.bases[i/4]}
	switch i % 4 {
	case 0:
		return m
	case 3:
		return m.Idx(s.thrice, 1)
	default:
		return m.Idx(s.stride, uint8(i%4))
	}
}

func (s strided) advance(bytes int) {
	for _, base := range s.bases {
		ADDQ(U32(bytes), base)
	}
}

// accumulators takes the registers that hold a panel's outputs for each input row, cleared.
func (x *isa) accumulators(rows int) [][]reg.VecPhysical {
	sums := make([][]reg.VecPhysical, rows)
	for r := range sums {
		sums[r] = x.vectors(x.perPanel())
		zero(sums[r]...)
	}
	return sums
}

func (x *isa) storePanel(out strided, sums [][]reg.VecPhysical) {
	for r := range sums {
		for i, sum := range sums[r] {
			VMOVUPS(sum, out.row(r).Offset(i*x.bytes()))
		}
	}
	out.advance(4 * panelWidth)
}

func (x *isa) mulPanels(f format, rows int) {
	const signature = "(out []float32, outStride int, in []float32, inStride int, data []byte, dataStride, depth, panels int)"
	x.function(fmt.Sprintf("mul%sRows%d", f.name, rows), signature, func() {
		out, panel := newStrided("out", 2, rows), pointer("data")
		loop("panel", integer("panels"), 1, func() {
			sums := x.accumulators(rows)
			in, data := newStrided("in", 2, rows), Mem{Base: copyOf(panel.Base)}
			scales := x.vectors(map[format]int{q8ByRow: 1, q8ByLanes: x.perPanel()}[f])
			step := func() { x.mulPanelRow(f, sums, in, data, scales) }
			if f == q8ByLanes {
				loop("group", integer("depth"), 32, func() {
					for i, scale := range scales {
						VCVTPH2PS(data.Offset(i*2*x.lanes), scale)
					}
					advance(data, 2*panelWidth)
					loop("row", copyOf(U32(32)), 1, step)
				})
			} else {
				loop("row", integer("depth"), 1, step)
			}
			x.storePanel(out, sums)
			ADDQ(integer("dataStride"), panel.Base)
		})
	})
}

// mulPanelRow adds one row of a panel, times the next value of each input row, to sums.
func (x *isa) mulPanelRow(f format, sums [][]reg.VecPhysical, in strided, data Mem, scales []reg.VecPhysical) {
	PREFETCHT0(data.Offset(prefetchDistance))
	inputs := x.vectors(len(sums))
	for r, input := range inputs {
		VBROADCASTSS(in.row(r), input)
	}
	if f == q8ByRow {
		VPBROADCASTW(data, scales[0].AsY())
		VCVTPH2PS(x.half(scales[0]), scales[0])
	}
	values := x.vector()
	for i := range x.perPanel() {
		switch f {
		case f32:
			VMOVUPS(data.Offset(i*x.bytes()), values)
		case f16:
			VCVTPH2PS(data.Offset(i*2*x.lanes), values)
		default:
			VPMOVSXBD(data.Offset(f.rowBytes-panelWidth+i*x.lanes), values)
			VCVTDQ2PS(values, values)
			VMULPS(scales[i%len(scales)], values, values)
		}
		for r, input := range inputs {
			VFMADD231PS(input, values, sums[r][i])
		}
	}
	in.advance(4)
	advance(data, f.rowBytes)
}

// half returns the lower half of v.
func (x *isa) half(v reg.VecPhysical) reg.Register {
	if x.lanes == 16 {
		return v.AsY()
	}
	return v.AsX()
}
