package main

import "fmt"

// prefetchLead is the fewest bytes by which a quantised product's prefetches lead its reads.
const prefetchLead, lineBytes = 1024, 64

// A group is a quantised product at work on some of a panel's lanes, for every input row. It goes
// through one span, with its integer sums in registers, and the next group then goes through the
// same span. The float sums change only once in a span, and so stay on the stack.
type group struct {
	*function
	coding
	width        int        // in vectors
	dots, totals [][]vector // by row and vector: of a block or half of one, and of a span
	inputs       []vector   // by row
	spare        []vector
	masks        map[uint32]vector
	minusBias    vector // as int16
	in           []register
	// These point at the group's first lane: in a block's header, its first run, and row 0's float sums.
	header, runs, sums register
	ahead              register
}

func (p *program) mulQuantized(c coding, rows int) {
	const signature = "(out []float32, outStride int, in []byte, inStride int, data []byte, spans int)"
	p.function(fmt.Sprintf("mul%sRows%d", c.name, rows), signature, func(f *function) {
		g := newGroup(f, c, rows)
		span, stack := f.pointer("data"), f.register()
		f.frame = vectorBytes + rows*4*panelWidth
		f.emit("ADD $%d, RSP, %v", vectorBytes, stack)
		f.zero(g.spare[0])
		for i := range rows * perPanel / 2 {
			f.store(stack, 2*i*vectorBytes, g.spare[0], g.spare[0])
		}
		f.emit("ADD $%d, %v, %v", c.spanBytes()+prefetchLead, span, g.ahead)
		f.loop("span", f.parameter("spans"), 1, func() {
			f.emit("ADD $%d, %v, %v", c.factors*headerBytes, span, g.header)
			f.emit("ADD $%d, %v, %v", headerBytes, g.header, g.runs)
			f.emit("MOVD %v, %v", stack, g.sums)
			f.loop("group", immediate(perPanel), g.width, func() {
				g.addSpan()
				f.advance(g.width*vectorBytes/2, g.header)
				f.advance(g.width*vectorBytes, g.runs, g.sums)
			})
			f.advance(c.spanBytes(), span)
			f.advance(c.blocks*inputBytes, g.in...)
		})
		for row, out := range f.rows("out", 2, rows) {
			f.load(stack, row*4*panelWidth, g.spare...)
			f.store(out, 0, g.spare...)
		}
	})
}

func newGroup(f *function, c coding, rows int) *group {
	g := &group{function: f, coding: c, width: 4, spare: f.vectors(perPanel), inputs: f.vectors(rows), masks: map[uint32]vector{}}
	if rows > 2 {
		g.width = 2
	}
	g.dots = f.tile(rows, g.width)
	if g.totals = g.dots; c.blocks > 1 {
		g.totals = f.tile(rows, g.width)
	}
	for quad := range blockValues / 4 {
		for _, field := range c.fields(quad) {
			if _, ok := g.masks[field.mask()]; !ok && !field.topmost() {
				g.masks[field.mask()] = f.splat(field.mask())
			}
		}
	}
	if c.bias != 0 {
		g.minusBias = f.splat(uint32(uint16(-c.bias)) * 0x00010001)
	}
	g.in, g.header, g.runs, g.sums, g.ahead = f.rows("in", 0, rows), f.register(), f.register(), f.register(), f.register()
	return g
}

func (g *group) addSpan() {
	if g.blocks == 1 {
		g.addBlock()
		g.addScaled(fmla, 0)
		return
	}
	g.eachBlock("block", g.addBlock)
	g.addScaled(fmla, -g.factors*headerBytes)
	if g.hasMinimum() {
		g.eachBlock("minimum", g.addMinimum)
		g.addScaled(fmls, -headerBytes)
	}
}

// eachBlock clears the totals, runs body on each block of a span, and goes back to the first.
func (g *group) eachBlock(label string, body func()) {
	step := func(blocks int) {
		g.advance(blocks*g.blockBytes(), g.header, g.runs)
		g.advance(blocks*inputBytes, g.in...)
	}
	for _, totals := range g.totals {
		g.zero(totals...)
	}
	g.loop(label, immediate(g.blocks), 1, func() {
		body()
		step(1)
	})
	step(-g.blocks)
}

// addScaled adds or subtracts the totals, times the input's scale and the halves at an offset from
// the header, to the float sums.
func (g *group) addScaled(o op, offset int) {
	factors, sums, scale := g.spare[:g.width], g.spare[4:6], g.spare[6]
	g.loadWidened(fromHalves, g.header, offset, factors...)
	for row, totals := range g.totals {
		g.loadWord(g.in[row], inputScale, g.inputs[row])
		for first := 0; first < g.width; first += len(sums) {
			at := row*4*panelWidth + first*vectorBytes
			g.load(g.sums, at, sums...)
			for i, sum := range sums {
				g.do(fmulByFirst, scale, factors[first+i], g.inputs[row])
				g.do(toFloat, totals[first+i], totals[first+i])
				g.do(o, sum, totals[first+i], scale)
			}
			g.store(g.sums, at, sums...)
		}
	}
}
