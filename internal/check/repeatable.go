package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/engine"
)

const (
	// Rounding moves a few draws in a hundred, and a seed that is ignored moves most. So an engine
	// fails if mostPartedEarly of its pairs of replies differ within their first earlyTokens.
	repeatedPairs, mostPartedEarly, earlyTokens = 8, 7, 4
	// repeatTemperature leaves a choice at most tokens.
	repeatTemperature = 1
)

// repeatable makes each request twice running.
func (s *scene) repeatable(ctx context.Context) (string, error) {
	if err := s.holdPrefix(ctx); err != nil {
		return "", err
	}
	pairs, parted, early := 0, 0, 0
	var first *Divergence
	for seed := range uint32(repeatedPairs) {
		request := s.request(s.prompt, replyTokens/2)
		request.Prefix, request.Temperature, request.Seed = s.turnPoint(), repeatTemperature, request.Seed+seed
		a, errA := s.call(ctx, s.generate, request)
		b, errB := s.call(ctx, s.generate, request)
		if err := errors.Join(errA, errB); errors.Is(err, engine.ErrSpoiled) || err == nil && len(a.tokens) == 0 {
			continue
		} else if err != nil {
			return "", err
		}
		if pairs++; s.info.Exact {
			if err := s.agree(a, b, len(s.prompt), "one request made twice gave two replies"); err != nil {
				return "", err
			}
		}
		at := sharedLength(a.tokens, b.tokens)
		if slices.Equal(a.tokens, b.tokens) {
			continue
		}
		if parted++; float64(at) < earlyTokens*s.script.perToken && at < min(len(a.tokens), len(b.tokens)) {
			if early++; first == nil && !s.script.asText {
				first = &Divergence{Position: new(len(s.prompt) + at), Expected: &a.tokens[at], Got: &b.tokens[at], Difference: difference(a, b, at), Tolerance: new(s.tolerance())}
			}
		}
	}
	what := fmt.Sprintf("%d of %d seeded requests gave another reply the second time, within %d tokens", early, pairs, earlyTokens)
	switch {
	case pairs == 0:
		return "", engine.Mark(errors.New("no reply could be read"), engine.ErrSpoiled)
	case early >= mostPartedEarly && first != nil:
		first.Difference = nil // of the draws, not of the model
		return "", s.diverged(what+"; the first", *first)
	case early >= mostPartedEarly:
		return "", &fault{detail: what}
	case parted > 0:
		return fmt.Sprintf("%d of %d seeded requests repeat, and rounding can explain the rest", pairs-parted, pairs), nil
	}
	return fmt.Sprintf("%d seeded requests each give the same tokens twice", pairs), nil
}

func sharedLength(a, b []engine.Token) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
