package main

import "fmt"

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
	pace, gap   register   // of the prefetches: their step, and from one to the other
}

func (p *program) mulPanels(format format, rows int) {
	const signature = "(out []float32, outStride int, in []float32, inStride int, data []byte, dataStride, depth, panels, ahead, pace int)"
	p.function(fmt.Sprintf("mul%sRows%d", format.name, rows), signature, func(f *function) {
		vectors := perPanel
		if rows > 3 || rows > 2 && format == q8ByLanes { // more would not fit in the registers
			vectors /= 2
		}
		p := pass{function: f, format: format, sums: f.tile(rows, vectors), values: f.vectors(4), inputs: f.vectors(rows)}
		if format == q8ByLanes {
			p.scales = f.vectors(vectors)
		}
		panel, stride, out := f.pointer("data"), f.copyOf(f.parameter("dataStride")), f.rows("out", 2, rows)
		p.pace, p.gap, p.data = f.copyOf(f.parameter("pace")), f.copyOf(f.parameter("depth")), f.register()
		f.emit("MUL %v, %v", p.pace, p.gap)
		f.emit("SUB %[1]v, %[2]v, %[1]v", p.gap, stride)
		if vectors < perPanel {
			f.emit("SUB %[1]v>>1, %[1]v", p.pace)
		}
		f.loop("panel", f.parameter("panels"), 1, func() {
			p.ahead = f.copyOf(f.parameter("ahead"))
			f.emit("ADD %v, %v", panel, p.ahead)
			p.lane = f.copyOf("ZR")
			f.loop("pass", immediate(perPanel), vectors, func() {
				f.emit("ADD %v<<%d, %v, %v", p.lane, format.valueShift, panel, p.data)
				p.sum()
				for row, sums := range p.sums {
					f.store(out[row], 0, sums...)
				}
				f.advance(vectors*vectorBytes, out...)
				f.advance(vectors*lanes, p.lane)
			})
			f.emit("ADD %v, %v", stride, panel)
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
		p.loop("row", p.parameter("depth"), 1, p.addRow)
		return
	}
	p.loop("group", p.parameter("depth"), 32, func() {
		p.emit("ADD %v, %v, R0", p.lane, p.data) // a scale is twice as wide as a value
		p.loadWidened(fromHalves, temporary, 0, p.scales...)
		p.advance(2*panelWidth, p.data)
		p.loop("row", immediate(32), 1, p.addRow)
	})
}

// addRow adds one row of a panel, times the next value of each input row, to the sums.
func (p *pass) addRow() {
	p.emit("ADD %v, %v, R0", p.gap, p.ahead)
	p.emit("PRFM (%v), PLDL1KEEP", p.ahead)
	p.emit("PRFM (R0), PLDL1KEEP")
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
	p.advance(p.scaleBytes+panelWidth<<p.valueShift, p.data)
	p.emit("ADD %v, %v", p.pace, p.ahead)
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
