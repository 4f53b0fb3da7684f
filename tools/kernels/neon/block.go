package main

// addBlock adds s·Σ(q − bias)·x to the totals, or sets them to it if the span is one block.
func (g *group) addBlock() {
	share := g.spanBytes() * g.width / perPanel / g.blocks
	for line := 0; line < share; line += lineBytes {
		g.emit("PRFM %d(%v), PLDL1KEEP", line, g.ahead)
	}
	g.advance(share, g.ahead)
	for half := range 2 {
		if half == 0 || g.scalesHalves() {
			g.startDots(half)
		}
		for row, input := range g.inputs {
			g.load(g.in[row], half*vectorBytes, input)
		}
		for first := 0; first < g.width; first += 2 {
			g.addHalf(half, first)
		}
		if g.scalesHalves() {
			g.addDots(signedHighByte, half == 0)
		}
	}
	if g.hasMinimum() {
		g.addDots(highByte, true)
	}
}

// startDots sets the dots to −bias·Σx.
func (g *group) startDots(half int) {
	for row, dots := range g.dots {
		if g.bias == 0 {
			g.zero(dots...)
			continue
		}
		sums := g.inputs[row]
		g.loadWord(g.in[row], inputSums, sums)
		if !g.scalesHalves() {
			g.do(sumShortPairs, sums, sums, sums)
		}
		for _, dot := range dots {
			g.do(smull(half), dot, g.minusBias, sums)
		}
	}
}

// addHalf adds Σq·x over half of a block to the dots of two vectors, from first on.
func (g *group) addHalf(half, first int) {
	loaded := map[int][]vector{} // by run
	for quad := 4 * half; quad < 4*half+4; quad++ {
		fields := g.fields(quad)
		for _, field := range fields {
			if loaded[field.run] == nil {
				loaded[field.run] = g.spare[2*len(loaded):][:2]
				g.load(g.runs, field.run*runBytes+first*vectorBytes, loaded[field.run]...)
			}
		}
		for i := range 2 {
			quants := g.unpack(fields, func(run int) vector { return loaded[run][i] })
			for row, dots := range g.dots {
				g.do(sdot(quad%4), dots[first+i], quants, g.inputs[row])
			}
		}
	}
}

// unpack returns a quad's q, a byte each. Only Q8 has four runs to a half, and it needs no room to
// work in, so the last two spare vectors are free here.
func (g *group) unpack(fields []field, run func(int) vector) vector {
	quants, shifted := g.spare[6], g.spare[7]
	switch low := fields[0]; {
	case low.bits == 8:
		return run(low.run)
	case low.topmost():
		g.do(shiftBytes(-low.from), quants, run(low.run))
	default:
		g.do(and, quants, run(low.run), g.masks[low.mask()])
	}
	for _, field := range fields[1:] {
		bits := run(field.run)
		if field.to != field.from {
			g.do(shiftBytes(field.to-field.from), shifted, bits)
			bits = shifted
		}
		g.do(bit, quants, bits, g.masks[field.mask()])
	}
	return quants
}

// addDots adds the dots to the totals, times the low or the high byte of each lane's header, as
// extend reads it.
func (g *group) addDots(extend op, low bool) {
	headers, scales := g.spare[:g.width/2], g.spare[4:6]
	g.load(g.header, 0, headers...)
	for pair, header := range headers {
		if low {
			g.do(raiseLowByte, header, header)
		}
		g.do(extend, header, header)
		g.widen(widenShorts, scales[0], scales[1], header)
		for row, totals := range g.totals {
			for i, scale := range scales {
				g.do(mla, totals[2*pair+i], g.dots[row][2*pair+i], scale)
			}
		}
	}
}

// addMinimum adds m·Σx to the totals.
func (g *group) addMinimum() {
	minimums := g.spare[:g.width/2]
	g.load(g.header, 0, minimums...)
	for _, m := range minimums {
		g.do(highByte, m, m)
	}
	for row, totals := range g.totals {
		sum := g.inputs[row]
		g.loadWord(g.in[row], inputSums, sum)
		g.do(sumShortPairs, sum, sum, sum)
		for i, total := range totals {
			g.do(smlalByFirst[i%2], total, minimums[i/2], sum)
		}
	}
}
