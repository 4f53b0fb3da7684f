//go:build !purego

package kernel

import "github.com/klauspost/cpuid/v2"

func assemblySets() []*Set {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C) {
		return nil
	}
	if !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512BW, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.AVX512VNNI) {
		return []*Set{avx2Set()}
	}
	return []*Set{avx512Set(), avx2Set()}
}

func avx2Set() *Set {
	return &Set{
		Name: "avx2", sumSquares: sumSquaresAVX2, largest: largestAVX2, mul: mulAVX2,
		mulAdd: mulAddAVX2, blend: blendAVX2, gate: gateAVX2, exp: expAVX2,
		deltaStep: deltaStepAVX2, quantize: quantizeAVX2, narrow: narrowAVX2, split: splitAVX2,
		mulGroups: [codingCount][]groupProduct{
			q8:  {1: mulQ8Rows1AVX2, mulQ8Rows2AVX2, mulQ8Rows3AVX2, mulQ8Rows4AVX2},
			q4:  {1: mulQ4Rows1AVX2, mulQ4Rows2AVX2, mulQ4Rows3AVX2, mulQ4Rows4AVX2},
			q5:  {1: mulQ5Rows1AVX2, mulQ5Rows2AVX2, mulQ5Rows3AVX2, mulQ5Rows4AVX2},
			q4K: {1: mulQ4KRows1AVX2, mulQ4KRows2AVX2, mulQ4KRows3AVX2, mulQ4KRows4AVX2},
			q5K: {1: mulQ5KRows1AVX2, mulQ5KRows2AVX2, mulQ5KRows3AVX2, mulQ5KRows4AVX2},
			q6K: {1: mulQ6KRows1AVX2, mulQ6KRows2AVX2, mulQ6KRows3AVX2, mulQ6KRows4AVX2},
		},
		mulPanels: [formatCount][]panelProduct{
			F32:       {1: mulF32Rows1AVX2, mulF32Rows2AVX2, mulF32Rows3AVX2, mulF32Rows4AVX2, 6: mulF32Rows6AVX2},
			F16:       {1: mulF16Rows1AVX2, mulF16Rows2AVX2, mulF16Rows3AVX2, mulF16Rows4AVX2, 6: mulF16Rows6AVX2},
			BF16:      {1: mulBF16Rows1AVX2, mulBF16Rows2AVX2, mulBF16Rows3AVX2, mulBF16Rows4AVX2, 6: mulBF16Rows6AVX2},
			Q8ByRow:   {1: mulQ8ByRowRows1AVX2, mulQ8ByRowRows2AVX2, mulQ8ByRowRows3AVX2, mulQ8ByRowRows4AVX2, 6: mulQ8ByRowRows6AVX2},
			Q8ByLanes: {1: mulQ8ByLanesRows1AVX2, mulQ8ByLanesRows2AVX2, mulQ8ByLanesRows3AVX2, mulQ8ByLanesRows4AVX2, 6: mulQ8ByLanesRows6AVX2},
		},
	}
}

func avx512Set() *Set {
	return &Set{
		Name: "avx512", sumSquares: sumSquaresAVX512, largest: largestAVX512, mul: mulAVX512,
		mulAdd: mulAddAVX512, blend: blendAVX512, gate: gateAVX512, exp: expAVX512,
		deltaStep: deltaStepAVX512, quantize: quantizeAVX512, narrow: narrowAVX512,
		mulGroups: [codingCount][]groupProduct{
			q8:  {1: mulQ8Rows1AVX512, mulQ8Rows2AVX512, mulQ8Rows3AVX512, mulQ8Rows4AVX512},
			q4:  {1: mulQ4Rows1AVX512, mulQ4Rows2AVX512, mulQ4Rows3AVX512, mulQ4Rows4AVX512},
			q5:  {1: mulQ5Rows1AVX512, mulQ5Rows2AVX512, mulQ5Rows3AVX512, mulQ5Rows4AVX512},
			q4K: {1: mulQ4KRows1AVX512, mulQ4KRows2AVX512, mulQ4KRows3AVX512, mulQ4KRows4AVX512},
			q5K: {1: mulQ5KRows1AVX512, mulQ5KRows2AVX512, mulQ5KRows3AVX512, mulQ5KRows4AVX512},
			q6K: {1: mulQ6KRows1AVX512, mulQ6KRows2AVX512, mulQ6KRows3AVX512, mulQ6KRows4AVX512},
		},
		mulPanels: [formatCount][]panelProduct{
			F32:       {1: mulF32Rows1AVX512, mulF32Rows2AVX512, 4: mulF32Rows4AVX512, 8: mulF32Rows8AVX512},
			F16:       {1: mulF16Rows1AVX512, mulF16Rows2AVX512, 4: mulF16Rows4AVX512, 8: mulF16Rows8AVX512},
			BF16:      {1: mulBF16Rows1AVX512, mulBF16Rows2AVX512, 4: mulBF16Rows4AVX512, 8: mulBF16Rows8AVX512},
			Q8ByRow:   {1: mulQ8ByRowRows1AVX512, mulQ8ByRowRows2AVX512, 4: mulQ8ByRowRows4AVX512, 8: mulQ8ByRowRows8AVX512},
			Q8ByLanes: {1: mulQ8ByLanesRows1AVX512, mulQ8ByLanesRows2AVX512, 4: mulQ8ByLanesRows4AVX512, 8: mulQ8ByLanesRows8AVX512},
		},
	}
}
