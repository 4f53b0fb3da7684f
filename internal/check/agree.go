package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/decodebench/decodebench/engine"
)

const (
	// comparedTokens is how many of each side's likeliest tokens a distance is taken over.
	comparedTokens = 5
	// Calibration takes so many prompts of this length.
	calibrations, calibrationTokens = 10, 64
	// The tolerance at one position is this multiple of the typical noise, and no less than leastTolerance.
	// Past mostTolerance a lost token could hide under it.
	noiseMultiple, leastTolerance, mostTolerance = 8, 0.3, 1.5
)

// calibrate finds how far rounding moves this engine's log-probabilities on this model: the median
// distance between a prompt in one batch and the same prompt with its last token on its own.
func (s *subject) calibrate(ctx context.Context) error {
	var distances []float64
	for number := range calibrations {
		prompt := s.script.passage(len(s.script.frame.Before)+min(calibrationTokens, s.launch.Cells[0].Context), s.Plan.Config.Seed, 1<<7+number)
		whole, err := s.afresh(ctx, s.request(prompt, 1), 0)
		if s.hasLogProbs = s.hasLogProbs || whole.at(0) != nil; err == nil && (s.info.Exact || !s.hasLogProbs && len(whole.tokens) > 0) {
			return nil
		}
		var first, last output
		if err == nil {
			first, err = s.afresh(ctx, s.request(prompt[:len(prompt)-1], 1), 0)
		}
		if err == nil {
			last, err = s.ask(ctx, prompt, 0, 1)
		}
		if err != nil && !errors.Is(err, engine.ErrSpoiled) {
			return err
		}
		// Going on from the engine's own token is what limit-tail tests, so it is no measure of rounding.
		if whole.at(0) != nil && last.at(0) != nil && !slices.Equal(first.tokens, prompt[len(prompt)-1:]) {
			distances = append(distances, distance(whole.at(0), last.at(0)))
		}
	}
	if median, err := stats.Median(distances); err == nil {
		s.noise = median
	}
	return nil
}

func (s *subject) tolerance() float64 {
	if s.info.Exact {
		return 0
	}
	return max(leastTolerance, noiseMultiple*s.noise)
}

// at returns the log-probabilities at a place, or nil.
func (o output) at(i int) []engine.LogProb {
	if i >= len(o.logProbs) {
		return nil
	}
	return o.logProbs[i]
}

// logProbIn returns a token's log-probability, or the most that it can be if it is not listed.
func logProbIn(top []engine.LogProb, token engine.Token) float64 {
	if i := slices.IndexFunc(top, func(p engine.LogProb) bool { return p.Token == token }); i >= 0 {
		return float64(top[i].Value)
	}
	return float64(top[len(top)-1].Value)
}

// distance is the mean difference in log-probability over the tokens that either side finds likeliest.
func distance(a, b []engine.LogProb) float64 {
	likeliest := slices.Concat(a[:min(len(a), comparedTokens)], b[:min(len(b), comparedTokens)])
	total := 0.0
	for _, p := range likeliest {
		total += math.Abs(logProbIn(a, p.Token) - logProbIn(b, p.Token))
	}
	return total / float64(len(likeliest))
}

// agree returns a fault unless two replies that start at a position are the same but for rounding.
// Past a near-tie they are different texts, and are compared no further.
func (s *subject) agree(want, got output, start int, what string) error {
	if min(len(want.tokens), len(got.tokens)) == 0 {
		return engine.Mark(errors.New("the engine gave no token ids to compare"), engine.ErrSpoiled)
	}
	if s.tolerance() > mostTolerance {
		return engine.Unsupported("rounding alone moves this engine's log-probabilities by %.2f, too much to tell corruption from; use a wider KV type or weights", s.noise)
	}
	for i := range min(len(want.tokens), len(got.tokens)) {
		same, size := want.tokens[i] == got.tokens[i], difference(want, got, i)
		wrong := size != nil && *size > s.tolerance()
		if s.info.Exact {
			wrong = !same || size != nil && !slices.Equal(want.at(i), got.at(i))
		}
		switch {
		case wrong:
			return s.diverged(what, Divergence{new(start + i), &want.tokens[i], &got.tokens[i], size, new(s.tolerance())})
		case !same && size == nil && (!s.hasLogProbs || i == 0):
			return engine.Unsupported("two replies part at position %d, and without log-probabilities rounding cannot be told from corruption", start+i)
		case !same:
			return nil
		}
	}
	return nil
}

// difference sizes the disagreement at a place: the distance, or how far one side prefers its own
// token to the other's if that is more. It is nil if neither has log-probabilities.
func difference(want, got output, i int) *float64 {
	a, b := want.at(i), got.at(i)
	if a == nil {
		a, b = b, nil
	}
	if a == nil {
		return nil
	}
	size := math.Abs(logProbIn(a, want.tokens[i]) - logProbIn(a, got.tokens[i]))
	if b != nil {
		size = max(size, distance(a, b))
	}
	return &size
}

func (s *subject) diverged(what string, d Divergence) error {
	detail := fmt.Sprintf("%s: at position %d it has %s where %s is due", what, *d.Position, s.spell(*d.Got), s.spell(*d.Expected))
	if *d.Got == *d.Expected {
		detail = fmt.Sprintf("%s: at position %d both have %s", what, *d.Position, s.spell(*d.Got))
	}
	if d.Difference != nil && *d.Tolerance == 0 {
		detail += fmt.Sprintf(", and log-probabilities differ by %.3g in an engine that is to be exact", *d.Difference)
	} else if d.Difference != nil {
		detail += fmt.Sprintf(", and log-probabilities differ by %.3g where rounding explains %.3g", *d.Difference, *d.Tolerance)
	}
	return &fault{detail, d, s.info.Exact}
}

func (s *subject) spell(token engine.Token) string {
	if token >= 0 && int(token) < len(s.spellings) && s.runsModelFile() {
		return fmt.Sprintf("token %d %q", token, s.spellings[token])
	}
	return fmt.Sprint("token ", token)
}

// within says how closely the engine's replies are held together.
func (s *subject) within() string {
	switch {
	case s.info.Exact:
		return "exactly"
	case s.hasLogProbs:
		return fmt.Sprintf("within %.2g in log-probability", s.tolerance())
	}
	return "token for token"
}
