package main

// A coding is how a panel stores quantised weights; see coding.go in package kernel.
type coding struct {
	name                        string
	bits, bias, factors, blocks int
}

var codings = []coding{
	{"Q8", 8, 0, 0, 1}, {"Q4", 4, 8, 0, 1}, {"Q5", 5, 16, 0, 1}, {"Q4K", 4, 0, 2, 8}, {"Q5K", 5, 0, 2, 8}, {"Q6K", 6, 32, 1, 8},
}

const headerBytes, runBytes = 2 * panelWidth, 4 * panelWidth

func (c coding) blockBytes() int { return headerBytes + c.bits*runBytes }
func (c coding) spanBytes() int  { return c.factors*headerBytes + c.blocks*c.blockBytes() }

// hasMinimum reports whether a block's header is a scale and a minimum.
func (c coding) hasMinimum() bool { return c.factors == 2 }

// scalesHalves reports whether it is a scale for each half.
func (c coding) scalesHalves() bool { return c.factors == 1 }

// A field is some bits of a quad's weights: those from bit `to` up are in a run, from bit `from` up.
type field struct{ run, from, to, bits int }

// mask selects the field's bits in a weight, in each byte of a lane.
func (f field) mask() uint32 { return uint32(1<<f.bits-1) << f.to * 0x01010101 }

// topmost reports whether the field ends where its run's bytes do, so that a shift alone isolates it.
func (f field) topmost() bool { return f.to == 0 && f.from+f.bits == 8 }

// fields returns those of a quad, the lowest bits first.
func (c coding) fields(quad int) []field {
	switch first := quad / 4 * 3; {
	case c.bits == 8:
		return []field{{quad, 0, 0, 8}}
	case c.bits == 6 && quad%4 < 3:
		return []field{{first + quad%4, 0, 0, 6}}
	case c.bits == 6:
		return []field{{first, 6, 0, 2}, {first + 1, 6, 2, 2}, {first + 2, 6, 4, 2}}
	case c.bits == 5:
		return []field{{quad / 2, quad % 2 * 4, 0, 4}, {4, quad, 4, 1}}
	default:
		return []field{{quad / 2, quad % 2 * 4, 0, 4}}
	}
}
