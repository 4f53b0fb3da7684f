package native

import (
	"math"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
)

// mostLogProbs bounds what a request gets at each position.
const mostLogProbs = 256

// likeliest returns up to count tokens by falling probability, the lower id first among equals.
func likeliest(kernels *kernel.Set, logits []float32, count int) []engine.LogProb {
	count = min(count, mostLogProbs)
	top := make([]engine.LogProb, 0, count+1)
	floor := float32(math.Inf(-1))
	for token, logit := range logits {
		if logit > floor {
			at := len(top)
			for at > 0 && top[at-1].Value < logit {
				at--
			}
			if top = slices.Insert(top, at, engine.LogProb{Token: engine.Token(token), Value: logit}); len(top) >= count {
				top, floor = top[:count], top[count-1].Value
			}
		}
	}
	largest := kernels.Largest(logits)
	logTotal := float32(math.Log(float64(kernels.Exp(slices.Clone(logits), largest, 1))))
	for i := range top {
		top[i].Value = top[i].Value - largest - logTotal
	}
	return top
}
