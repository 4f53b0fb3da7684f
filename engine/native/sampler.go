package native

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
)

// greedyBelow is the temperature under which sampling is greedy in all but rounding.
const greedyBelow = 1e-6

var errNotFinite = errors.New("the model's logits are not finite, so its weights are damaged; download or convert it again")

// A sampler has no state: a draw depends on the seed and the position alone. Rejected drafts then
// leave nothing to undo, and a reply that is continued later goes on as it would have.
type sampler struct {
	kernels *kernel.Set
	ends    []engine.Token
	request engine.Request
}

func (s *sampler) isEnd(token engine.Token) bool { return slices.Contains(s.ends, token) }

// sample picks the token at a position. It overwrites logits.
func (s *sampler) sample(logits []float32, position int) (engine.Token, error) {
	if s.request.IgnoreEOS {
		for _, end := range s.ends {
			logits[end] = float32(math.Inf(-1))
		}
	}
	largest := s.kernels.Largest(logits)
	likeliest := slices.Index(logits, largest)
	if likeliest < 0 || math.IsInf(float64(largest), 0) {
		return 0, errNotFinite
	}
	if s.request.Temperature < greedyBelow {
		return engine.Token(likeliest), nil
	}
	total := s.kernels.Exp(logits, largest, float32(1/s.request.Temperature))
	left := float64(total) * uniform(s.request.Seed, position)
	for token, weight := range logits {
		if left -= float64(weight); left < 0 {
			return engine.Token(token), nil
		}
	}
	return engine.Token(likeliest), nil // the sum's rounding left a sliver
}

// uniform returns a number in [0, 1) that is a hash of its arguments.
func uniform(seed uint32, position int) float64 {
	var source rand.PCG
	source.Seed(uint64(seed), uint64(position))
	source.Uint64() // neighbouring seeds are still close after one round
	return float64(source.Uint64()>>11) / (1 << 53)
}
