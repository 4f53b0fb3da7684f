//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// Package cpu finds the dot product extension on Linux, macOS and Windows; cpuid does not on the last.
func assemblySets() []*Set {
	if !cpu.ARM64.HasASIMDDP {
		return nil
	}
	return []*Set{neonSet()}
}

func neonSet() *Set {
	return &Set{
		Name: "neon", sumSquares: sumSquaresNEON, largest: largestNEON, mul: mulNEON,
		mulAdd: mulAddNEON, blend: blendNEON, gate: gateNEON, exp: expNEON,
		deltaStep: deltaStepNEON, quantize: quantizeNEON, narrow: narrowNEON,
		mulQuantized: [codingCount][]quantizedProduct{
			q8:  {1: mulQ8Rows1NEON, mulQ8Rows2NEON, mulQ8Rows3NEON, mulQ8Rows4NEON},
			q4:  {1: mulQ4Rows1NEON, mulQ4Rows2NEON, mulQ4Rows3NEON, mulQ4Rows4NEON},
			q5:  {1: mulQ5Rows1NEON, mulQ5Rows2NEON, mulQ5Rows3NEON, mulQ5Rows4NEON},
			q4K: {1: mulQ4KRows1NEON, mulQ4KRows2NEON, mulQ4KRows3NEON, mulQ4KRows4NEON},
			q5K: {1: mulQ5KRows1NEON, mulQ5KRows2NEON, mulQ5KRows3NEON, mulQ5KRows4NEON},
			q6K: {1: mulQ6KRows1NEON, mulQ6KRows2NEON, mulQ6KRows3NEON, mulQ6KRows4NEON},
		},
		mulPanels: [formatCount][]panelProduct{
			F32:       {1: mulF32Rows1NEON, mulF32Rows2NEON, mulF32Rows3NEON, mulF32Rows4NEON},
			F16:       {1: mulF16Rows1NEON, mulF16Rows2NEON, mulF16Rows3NEON, mulF16Rows4NEON},
			BF16:      {1: mulBF16Rows1NEON, mulBF16Rows2NEON, mulBF16Rows3NEON, mulBF16Rows4NEON},
			Q8ByRow:   {1: mulQ8ByRowRows1NEON, mulQ8ByRowRows2NEON, mulQ8ByRowRows3NEON, mulQ8ByRowRows4NEON},
			Q8ByLanes: {1: mulQ8ByLanesRows1NEON, mulQ8ByLanesRows2NEON, mulQ8ByLanesRows3NEON, mulQ8ByLanesRows4NEON},
		},
	}
}
