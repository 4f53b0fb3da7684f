package kernel

import (
	"math"
	"slices"

	"github.com/decodebench/decodebench/internal/gguf"
)

// SumSquares returns the sum of x².
func (s *Set) SumSquares(x []float32) float32 { return s.sumSquares(whole(x)) }

func sumSquares(x []float32) (sum float32) {
	for _, v := range x {
		sum += v * v
	}
	return sum
}

// Largest returns the maximum of x.
func (s *Set) Largest(x []float32) float32 { return s.largest(whole(x)) }

func largest(x []float32) float32 { return slices.Max(x) }

// Mul sets dst to scale·x·y.
func (s *Set) Mul(dst, x, y []float32, scale float32) {
	s.mul(whole(dst), x[:len(dst)], y[:len(dst)], scale)
}

func mul(dst, x, y []float32, scale float32) {
	for i := range dst {
		dst[i] = scale * x[i] * y[i]
	}
}

// MulAdd adds x·y to dst.
func (s *Set) MulAdd(dst, x, y []float32) { s.mulAdd(whole(dst), x[:len(dst)], y[:len(dst)]) }

func mulAdd(dst, x, y []float32) {
	for i := range dst {
		dst[i] += x[i] * y[i]
	}
}

// Blend sets dst to keep·dst + add·x.
func (s *Set) Blend(dst, x []float32, keep, add float32) {
	s.blend(whole(dst), x[:len(dst)], keep, add)
}

func blend(dst, x []float32, keep, add float32) {
	for i := range dst {
		dst[i] = keep*dst[i] + add*x[i]
	}
}

// Add adds x to dst.
func (s *Set) Add(dst, x []float32) { s.Blend(dst, x, 1, 1) }

// Scale multiplies x by factor.
func (s *Set) Scale(x []float32, factor float32) { s.Blend(x, x, factor, 0) }

// Gate sets dst to x·sigmoid(by). With by equal to x that is SiLU.
func (s *Set) Gate(dst, x, by []float32) { s.gate(whole(dst), x[:len(dst)], by[:len(dst)]) }

func gate(dst, x, by []float32) {
	for i := range dst {
		dst[i] = x[i] / (1 + float32(math.Exp(float64(-by[i]))))
	}
}

// Exp sets x to e^((x−shift)·scale) and returns the sum. An x of −Inf gives exactly 0.
func (s *Set) Exp(x []float32, shift, scale float32) float32 { return s.exp(whole(x), shift, scale) }

func exp(x []float32, shift, scale float32) float32 {
	var sum float64
	for i, v := range x {
		x[i] = float32(math.Exp(float64((v - shift) * scale)))
		sum += float64(x[i])
	}
	return float32(sum)
}

// Narrow writes x in half precision, rounded to nearest and held within the finite range.
func (s *Set) Narrow(dst []byte, x []float32) { s.narrow(dst[:2*len(x)], whole(x)) }

func narrow(dst []byte, x []float32) {
	for i, v := range x {
		gguf.PutHalf(dst[2*i:], v)
	}
}

// RMSNorm sets dst to x, scaled to a root mean square of 1, times weight.
func (s *Set) RMSNorm(dst, x, weight []float32, epsilon float32) {
	meanSquare := s.SumSquares(x[:len(dst)]) / float32(len(dst))
	s.Mul(dst, x, weight, float32(1/math.Sqrt(float64(meanSquare+epsilon))))
}

// DeltaStep advances one head of the gated delta rule by a token:
//
//	next = decay·state + k ⊗ beta·(v − decay·stateᵀk)
//	out  = nextᵀq
//
// A state is F32 panels over v's dimensions, each as deep as k. next may be state.
func (s *Set) DeltaStep(next, state, out, q, k, v []float32, decay, beta float32) {
	size := len(whole(k)) * len(whole(v))
	s.deltaStep(next[:size], state[:size], out[:len(v)], q[:len(k)], k, v, decay, beta)
}

func deltaStep(next, state, out, q, k, v []float32, decay, beta float32) {
	for first := 0; first < len(v); first += Width {
		var delta, sum [Width]float32
		for i, key := range k {
			for lane, cell := range state[first*len(k)+i*Width:][:Width] {
				delta[lane] += key * cell
			}
		}
		for lane, recalled := range delta {
			delta[lane] = beta * (v[first+lane] - decay*recalled)
		}
		for i, key := range k {
			at := first*len(k) + i*Width
			for lane, cell := range state[at:][:Width] {
				cell = decay*cell + key*delta[lane]
				next[at+lane] = cell
				sum[lane] += q[i] * cell
			}
		}
		copy(out[first:], sum[:])
	}
}
