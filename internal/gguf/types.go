package gguf

import (
	"fmt"
	"strings"
)

// A Type is the encoding of a tensor's values, by its number in the GGUF specification.
type Type uint32

// The types that [Type.Decode] reads.
const (
	F32  Type = 0
	F16  Type = 1
	Q4_0 Type = 2
	Q5_0 Type = 6
	Q8_0 Type = 8
	Q4_K Type = 12
	Q5_K Type = 13
	Q6_K Type = 14
	BF16 Type = 30
)

// A layout says how a type is stored: blocks of so many values in so many bytes.
type layout struct {
	name          string
	values, bytes int
}

var layouts = map[Type]layout{
	F32: {"F32", 1, 4}, F16: {"F16", 1, 2}, BF16: {"BF16", 1, 2},
	Q4_0: {"Q4_0", 32, 18}, Q5_0: {"Q5_0", 32, 22}, Q8_0: {"Q8_0", 32, 34},
	Q4_K: {"Q4_K", 256, 144}, Q5_K: {"Q5_K", 256, 176}, Q6_K: {"Q6_K", 256, 210},

	3: {"Q4_1", 32, 20}, 7: {"Q5_1", 32, 24}, 10: {"Q2_K", 256, 84}, 11: {"Q3_K", 256, 110},
	15: {"Q8_K", 256, 292}, 16: {"IQ2_XXS", 256, 66}, 17: {"IQ2_XS", 256, 74},
	18: {"IQ3_XXS", 256, 98}, 19: {"IQ1_S", 256, 50}, 20: {"IQ4_NL", 32, 18},
	21: {"IQ3_S", 256, 110}, 22: {"IQ2_S", 256, 82}, 23: {"IQ4_XS", 256, 136},
	24: {"I8", 1, 1}, 25: {"I16", 1, 2}, 26: {"I32", 1, 4}, 27: {"I64", 1, 8}, 28: {"F64", 1, 8},
	29: {"IQ1_M", 256, 56}, 34: {"TQ1_0", 256, 54}, 35: {"TQ2_0", 256, 66}, 39: {"MXFP4", 32, 17},
}

// ParseType returns the type with the given name, in either letter case.
func ParseType(name string) (Type, bool) {
	for t, l := range layouts {
		if strings.EqualFold(l.name, name) {
			return t, true
		}
	}
	return 0, false
}

func (t Type) String() string {
	if l, ok := layouts[t]; ok {
		return l.name
	}
	return fmt.Sprintf("type %d", uint32(t))
}

// BlockSize returns the number of values that are encoded together, or 1 for an unknown type.
func (t Type) BlockSize() int { return max(1, layouts[t].values) }

// Bytes returns the size of n values, a whole number of blocks. It is 0 for an unknown type.
func (t Type) Bytes(n int) int { return n / t.BlockSize() * layouts[t].bytes }
