package native

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/decodebench/decodebench/engine/native/internal/grammar"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
)

// greedyBelow is the temperature under which sampling is greedy in all but rounding.
const greedyBelow = 1e-6

// stretches is how many parts of the vocabulary have their weights summed apart.
const stretches = 64

var errNotFinite = errors.New("the model's logits are not finite, so its weights are damaged; download or convert it again")

// A sampler chooses a reply's tokens. A draw depends on the seed and the position alone, and the
// grammar's state on the reply so far, so a reply that is continued later goes on as it would have.
type sampler struct {
	kernels *kernel.Set
	ends    []engine.Token
	request engine.Request
	matcher *grammar.Matcher // nil without a grammar

	ended    bool
	logProbs [][]engine.LogProb // since they were last taken
}

func (s *session) newSampler(request engine.Request, reply []engine.Token) (choose sampler, err error) {
	choose = sampler{kernels: s.kernels, ends: s.tokenizer.Ends(), request: request}
	if request.Grammar != nil {
		if choose.matcher, err = s.matcherFor(*request.Grammar, reply); err != nil {
			return choose, err
		}
	}
	choose.ended = len(reply) > 0 && choose.endsWith(reply[len(reply)-1])
	return choose, nil
}

func (s *sampler) endsWith(token engine.Token) bool {
	return !s.request.IgnoreEOS && slices.Contains(s.ends, token) || s.matcher != nil && s.matcher.Done()
}

// next chooses the token at a position, and commits it to the reply. It overwrites logits.
func (s *sampler) next(logits []float32, position int) (engine.Token, error) {
	if s.request.LogProbs > 0 {
		s.logProbs = append(s.logProbs, likeliest(s.kernels, logits, s.request.LogProbs))
	}
	if s.matcher != nil {
		if err := s.matcher.Mask(logits); err != nil {
			return 0, err
		}
	}
	token, err := s.sample(logits, position)
	if err == nil && s.matcher != nil {
		err = s.matcher.Accept(token)
	}
	s.ended = s.endsWith(token)
	return token, err
}

func (s *sampler) takeLogProbs() (taken [][]engine.LogProb) {
	taken, s.logProbs = s.logProbs, nil
	return taken
}

// sample picks the token at a position. It overwrites logits.
func (s *sampler) sample(logits []float32, position int) (engine.Token, error) {
	if s.request.IgnoreEOS {
		for _, end := range s.ends {
			logits[end] = float32(math.Inf(-1))
		}
	}
	largest := s.kernels.Largest(logits)
	best := slices.Index(logits, largest)
	if best < 0 || math.IsInf(float64(largest), 0) {
		return 0, errNotFinite
	}
	if s.request.Temperature < greedyBelow {
		return engine.Token(best), nil
	}
	// The draw skips whole stretches by their sums, as adding every weight is 1% of a small model's step.
	var sums [stretches]float32
	size, total := kernel.Padded((len(logits)+stretches-1)/stretches), 0.0
	for i := 0; i*size < len(logits); i++ {
		sums[i] = s.kernels.Exp(logits[i*size:min((i+1)*size, len(logits))], largest, float32(1/s.request.Temperature))
		total += float64(sums[i])
	}
	left, token := total*uniform(s.request.Seed, position), 0
	for i := 0; i < stretches && left >= float64(sums[i]); i++ {
		left, token = left-float64(sums[i]), token+size
	}
	for ; token < len(logits); token++ {
		if left -= float64(logits[token]); left < 0 {
			return engine.Token(token), nil
		}
	}
	return engine.Token(best), nil // the sum's rounding left a sliver
}

// uniform returns a number in [0, 1) that is a hash of its arguments.
func uniform(seed uint32, position int) float64 {
	var source rand.PCG
	source.Seed(uint64(seed), uint64(position))
	source.Uint64() // neighbouring seeds are still close after one round
	return float64(source.Uint64()>>11) / (1 << 53)
}
