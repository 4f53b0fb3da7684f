package main

import (
	"fmt"
	"slices"
)

// A format is how a panel stores each of its rows of panelWidth values.
type format struct {
	name       string
	valueShift int // a value takes 1<<valueShift bytes
	scaleBytes int // at the start of a row
}

var (
	f32       = format{"F32", 2, 0}
	f16       = format{"F16", 1, 0}
	bf16      = format{"BF16", 1, 0}
	q8ByRow   = format{"Q8ByRow", 0, 2}
	q8ByLanes = format{"Q8ByLanes", 0, 0}
	formats   = []format{f32, f16, bf16, q8ByRow, q8ByLanes}
)

// strands is how many places a panel's rows are dealt among, dataStride bytes apart.
const strands = 4

// A pass is a float product at work on all or half of a panel's lanes, for every input row.
type pass struct {
	*function
	format
	sums        [][]vector // by row and vector
	values      []vector   // four of a panel's row
	inputs      []vector   // by row
	scales      []vector   // of Q8ByLanes
	in          []register // by row
	lane        register   // the first
	data, ahead register   // data is a row's start, moved on by that many values
	pace, gap   register   // the prefetches' step, and from one strand to the next
}

func (p *program) mulPanels(format format, rows int) {
	const signature = "(out []float32, outStride int, in []float32, inStride int, data []byte, dataStride, depth, ahead, pace int)"
	p.function(fmt.Sprintf("mul%sRows%d", format.name, rows), signature, func(f *function) {
		vectors := perPanel
		if rows > 3 || rows > 2 && format == q8ByLanes { // more would not fit in the registers
			vectors /= 2
		}
		p := pass{function: f, format: format, sums: f.tile(rows, vectors), values: f.vectors(4), inputs: f.vectors(rows)}
		if format == q8ByLanes {
			p.scales = f.vectors(vectors)
		}
		panel, out := f.pointer("data"), f.rows("out", 2, rows)
		p.pace, p.gap, p.data = f.copyOf(f.parameter("pace")), f.copyOf(f.parameter("dataStride")), f.register()
		if vectors < perPanel {
			f.emit("SUB %[1]v>>1, %[1]v", p.pace)
		}
		p.ahead, p.lane = f.copyOf(f.parameter("ahead")), f.copyOf("ZR")
		f.emit("ADD %v, %v", panel, p.ahead)
		f.loop("pass", immediate(perPanel), vectors, func() {
			f.emit("ADD %v<<%d, %v, %v", p.lane, format.valueShift, panel, p.data)
			p.sum()
			for row, sums := range p.sums {
				f.store(out[row], 0, sums...)
			}
			f.advance(vectors*vectorBytes, out...)
			f.advance(vectors*lanes, p.lane)
		})
	})
}

// sum goes down a panel.
func (p *pass) sum() {
	for _, sums := range p.sums {
		p.zero(sums...)
	}
	p.in = p.rows("in", 2, len(p.sums))
	if p.format != q8ByLanes {
		p.addRows(p.parameter("depth"))
		return
	}
	p.loop("group", p.parameter("depth"), 32, func() {
		p.readScales()
		p.addRows(immediate(32))
	})
}

// readScales widens the pass's scales, of which each strand has eight, and moves past them.
func (p *pass) readScales() {
	p.emit("LSR $3, %v, R0", p.lane)
	p.emit("MADD %v, %v, R0, R0", p.gap, p.data)
	p.emit("SUB %v, R0", p.lane)
	for eight := range slices.Chunk(p.scales, 2) {
		p.loadWidened(fromHalves, temporary, 0, eight...)
		p.emit("ADD %v, R0", p.gap)
	}
	p.advance(2*panelWidth/strands, p.data)
}

// addRows adds count rows, from the strands in turn.
func (p *pass) addRows(count string) {
	left, rowBytes := p.copyOf(count), p.scaleBytes+panelWidth<<p.valueShift
	p.label("rows")
	for strand := range strands {
		for at := 0; at < rowBytes*len(p.sums[0])/perPanel; at += 64 {
			p.emit("PRFM %d(%v), PLDL1KEEP", at, p.ahead)
		}
		p.addRow()
		p.emit("SUBS $1, %v", left)
		for _, r := range []register{p.data, p.ahead} {
			p.emit("ADD %v, %v", p.gap, r)
		}
		if strand < strands-1 {
			p.emit("BEQ done")
		}
	}
	for _, r := range []register{p.data, p.ahead} {
		p.emit("SUB %v<<2, %v", p.gap, r)
	}
	p.advance(rowBytes, p.data)
	p.emit("ADD %v, %v", p.pace, p.ahead)
	p.emit("BGT rows")
	p.label("done")
}

// addRow adds one row of a panel, times the next value of each input row, to the sums.
func (p *pass) addRow() {
	for row, input := range p.inputs {
		p.loadNext(p.in[row], input)
	}
	if p.format == q8ByRow { // there are fewer inputs to scale than values
		scale := p.values[0]
		p.emit("SUB %v, %v, R0", p.lane, p.data)
		p.loadWord(temporary, 0, scale)
		p.do(fromHalves[0], scale, scale)
		for _, input := range p.inputs {
			p.do(fmulByFirst, input, input, scale)
		}
	}
	for first := 0; first < len(p.sums[0]); first += len(p.values) {
		p.loadValues(first)
		for row, sums := range p.sums {
			for i, v := range p.values {
				p.do(fmlaByFirst, sums[first+i], v, p.inputs[row])
			}
		}
	}
}

// loadValues reads the pass's vectors from first on, as floats.
func (p *pass) loadValues(first int) {
	v, offset := p.values, p.scaleBytes+first*lanes<<p.valueShift
	switch p.format {
	case f32:
		p.load(p.data, offset, v...)
	case f16:
		p.loadWidened(fromHalves, p.data, offset, v...)
	case bf16:
		p.loadWidened(fromBF16, p.data, offset, v...)
	default:
		p.loadWidened(widenBytes, p.data, offset, v[1], v[3])
		p.widen(widenShorts, v[0], v[1], v[1])
		p.widen(widenShorts, v[2], v[3], v[3])
		for i := range v {
			p.do(toFloat, v[i], v[i])
			if p.format == q8ByLanes {
				p.do(fmul, v[i], v[i], p.scales[first+i])
			}
		}
	}
}
