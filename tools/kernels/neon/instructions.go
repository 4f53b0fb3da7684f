package main

import "fmt"

// An op is a vector instruction. Go's assembler lacks most of these, so each is written as a word,
// with its text in Arm's syntax as a comment: the destination comes first.
type op struct {
	text string
	bits uint32 // with register 0 for every operand
}

var (
	fadd  = op{"fadd v%d.4s, v%d.4s, v%d.4s", 0x4e20d400}
	fsub  = op{"fsub v%d.4s, v%d.4s, v%d.4s", 0x4ea0d400}
	fmul  = op{"fmul v%d.4s, v%d.4s, v%d.4s", 0x6e20dc00}
	fdiv  = op{"fdiv v%d.4s, v%d.4s, v%d.4s", 0x6e20fc00}
	fmax  = op{"fmax v%d.4s, v%d.4s, v%d.4s", 0x4e20f400}
	fmin  = op{"fmin v%d.4s, v%d.4s, v%d.4s", 0x4ea0f400}
	fmla  = op{"fmla v%d.4s, v%d.4s, v%d.4s", 0x4e20cc00}
	fmls  = op{"fmls v%d.4s, v%d.4s, v%d.4s", 0x4ea0cc00}
	faddp = op{"faddp v%d.4s, v%d.4s, v%d.4s", 0x6e20d400}
	fmaxp = op{"fmaxp v%d.4s, v%d.4s, v%d.4s", 0x6e20f400}
	fabs  = op{"fabs v%d.4s, v%d.4s", 0x4ea0f800}
	fneg  = op{"fneg v%d.4s, v%d.4s", 0x6ea0f800}

	fmulByFirst = op{"fmul v%d.4s, v%d.4s, v%d.s[0]", 0x4f809000}
	fmlaByFirst = op{"fmla v%d.4s, v%d.4s, v%d.s[0]", 0x4f801000}
	toFloat     = op{"scvtf v%d.4s, v%d.4s", 0x4e21d800}
	toNearest   = op{"fcvtns v%d.4s, v%d.4s", 0x4e21a800}
	toExponent  = op{"shl v%d.4s, v%d.4s, #23", 0x4f375400}

	movi0 = op{"movi v%d.2d, #0", 0x6f00e400}
	orr   = op{"orr v%d.16b, v%d.16b, v%d.16b", 0x4ea01c00}
	and   = op{"and v%d.16b, v%d.16b, v%d.16b", 0x4e201c00}
	bit   = op{"bit v%d.16b, v%d.16b, v%d.16b", 0x6ea01c00} // copies the bits that a mask selects
	add   = op{"add v%d.4s, v%d.4s, v%d.4s", 0x4ea08400}
	mla   = op{"mla v%d.4s, v%d.4s, v%d.4s", 0x4ea09400}

	sumBytes       = op{"saddlv h%d, v%d.16b", 0x4e303800}
	sumShortPairs  = op{"addp v%d.4h, v%d.4h, v%d.4h", 0x0e60bc00}
	zipShorts      = op{"zip1 v%d.4h, v%d.4h, v%d.4h", 0x0e403800}
	evenShorts     = op{"uzp1 v%d.8h, v%d.8h, v%d.8h", 0x4e401800}
	evenBytes      = op{"uzp1 v%d.16b, v%d.16b, v%d.16b", 0x4e001800}
	raiseLowByte   = op{"shl v%d.8h, v%d.8h, #8", 0x4f185400}
	highByte       = op{"ushr v%d.8h, v%d.8h, #8", 0x6f180400}
	signedHighByte = op{"sshr v%d.8h, v%d.8h, #8", 0x4f180400}
)

// These work on the lower and the upper half of a vector of narrow values.
var (
	fromHalves  = [2]op{{"fcvtl v%d.4s, v%d.4h", 0x0e217800}, {"fcvtl2 v%d.4s, v%d.8h", 0x4e217800}}
	toHalves    = [2]op{{"fcvtn v%d.4h, v%d.4s", 0x0e216800}, {"fcvtn2 v%d.8h, v%d.4s", 0x4e216800}}
	fromBF16    = [2]op{{"shll v%d.4s, v%d.4h, #16", 0x2e613800}, {"shll2 v%d.4s, v%d.8h, #16", 0x6e613800}}
	widenShorts = [2]op{{"sxtl v%d.4s, v%d.4h", 0x0f10a400}, {"sxtl2 v%d.4s, v%d.8h", 0x4f10a400}}
	widenBytes  = [2]op{{"sxtl v%d.8h, v%d.8b", 0x0f08a400}, {"sxtl2 v%d.8h, v%d.16b", 0x4f08a400}}
	// The last operand must be below V16.
	smlalByFirst = [2]op{{"smlal v%d.4s, v%d.4h, v%d.h[0]", 0x0f402000}, {"smlal2 v%d.4s, v%d.8h, v%d.h[0]", 0x4f402000}}
)

// sdot adds to each lane the products of its four signed bytes with those of one lane of another vector.
func sdot(lane int) op {
	return op{fmt.Sprintf("sdot v%%d.4s, v%%d.16b, v%%d.4b[%d]", lane), 0x4f80e000 | uint32(lane%2<<21|lane/2<<11)}
}

// smull multiplies four int16 by the first or the second of another vector, which must be below V16.
func smull(lane int) op {
	return op{fmt.Sprintf("smull v%%d.4s, v%%d.4h, v%%d.h[%d]", lane), 0x0f40a000 | uint32(lane<<20)}
}

// shiftBytes shifts each byte left by n, or right by −n.
func shiftBytes(n int) op {
	if n < 0 {
		return op{fmt.Sprintf("ushr v%%d.16b, v%%d.16b, #%d", -n), 0x6f000400 | uint32(16+n)<<16}
	}
	return op{fmt.Sprintf("shl v%%d.16b, v%%d.16b, #%d", n), 0x4f085400 | uint32(n)<<16}
}

// do emits an instruction on one to three vectors.
func (f *function) do(o op, operands ...vector) {
	var numbers []any
	for i, v := range operands {
		o.bits |= uint32(v) << []int{0, 5, 16}[i]
		numbers = append(numbers, v)
	}
	f.emit("WORD $0x%08x // %s", o.bits, fmt.Sprintf(o.text, numbers...))
}

func (f *function) zero(all ...vector) {
	for _, v := range all {
		f.do(movi0, v)
	}
}

func (f *function) move(to, from vector) { f.do(orr, to, from, from) }

// widen turns the two halves of a vector into one vector each. It may be the second of those.
func (f *function) widen(o [2]op, low, high, from vector) {
	f.do(o[0], low, from)
	f.do(o[1], high, from)
}

// loadWidened fills vectors from half as many in memory.
func (f *function) loadWidened(o [2]op, from register, offset int, all ...vector) {
	var narrow []vector
	for i := 1; i < len(all); i += 2 {
		narrow = append(narrow, all[i])
	}
	f.load(from, offset, narrow...)
	for i, v := range narrow {
		f.widen(o, all[2*i], v, v)
	}
}

// reduce folds vectors into the first with o, and then its lanes with the pairwise form of o. It
// leaves the result in every lane.
func (f *function) reduce(o, pairwise op, all []vector) vector {
	for n := len(all) / 2; n > 0; n /= 2 {
		for i := range n {
			f.do(o, all[i], all[i], all[i+n])
		}
	}
	f.do(pairwise, all[0], all[0], all[0])
	f.do(pairwise, all[0], all[0], all[0])
	return all[0]
}
