package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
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
		ADDQ(I32(bytes), base)
	}
}
