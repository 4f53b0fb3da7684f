//go:build !purego

package kernel

import "github.com/klauspost/cpuid/v2"

func assemblySets() []*Set {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C) {
		return nil
	}
	if !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.AVX512VNNI) {
		return []*Set{avx2Set()}
	}
	return []*Set{avx512Set(), avx2Set()}
}

func avx2Set() *Set {
	return &Set{
		Name: "avx2", sumSquares: sumSquaresAVX2, largest: largestAVX2, mul: mulAVX2,
		mulAdd: mulAddAVX2, blend: blendAVX2, gate: gateAVX2, exp: expAVX2,
		deltaStep: deltaStepAVX2, quantize: quantizeAVX2,
		mulQ8: []q8Product{1: mulQ8Rows1AVX2, mulQ8Rows2AVX2, mulQ8Rows3AVX2, mulQ8Rows4AVX2},
		mulPanels: [formatCount][]panelProduct{
			F32:       {1: mulF32Rows1AVX2, mulF32Rows2AVX2},
			F16:       {1: mulF16Rows1AVX2, mulF16Rows2AVX2},
			Q8ByRow:   {1: mulQ8ByRowRows1AVX2, mulQ8ByRowRows2AVX2},
			Q8ByLanes: {1: mulQ8ByLanesRows1AVX2, mulQ8ByLanesRows2AVX2},
		},
	}
}

func avx512Set() *Set {
	return &Set{
		Name: "avx512", sumSquares: sumSquaresAVX512, largest: largestAVX512, mul: mulAVX512,
		mulAdd: mulAddAVX512, blend: blendAVX512, gate: gateAVX512, exp: expAVX512,
		deltaStep: deltaStepAVX512, quantize: quantizeAVX512,
		mulQ8: []q8Product{1: mulQ8Rows1AVX512, mulQ8Rows2AVX512, mulQ8Rows3AVX512, mulQ8Rows4AVX512},
		mulPanels: [formatCount][]panelProduct{
			F32:       {1: mulF32Rows1AVX512, mulF32Rows2AVX512, 4: mulF32Rows4AVX512, 8: mulF32Rows8AVX512},
			F16:       {1: mulF16Rows1AVX512, mulF16Rows2AVX512, 4: mulF16Rows4AVX512, 8: mulF16Rows8AVX512},
			Q8ByRow:   {1: mulQ8ByRowRows1AVX512, mulQ8ByRowRows2AVX512, 4: mulQ8ByRowRows4AVX512, 8: mulQ8ByRowRows8AVX512},
			Q8ByLanes: {1: mulQ8ByLanesRows1AVX512, mulQ8ByLanesRows2AVX512, 4: mulQ8ByLanesRows4AVX512, 8: mulQ8ByLanesRows8AVX512},
		},
	}
}
