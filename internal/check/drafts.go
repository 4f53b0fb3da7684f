package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/estimate"
)

const (
	draftTokens = 24
	// Samples come in batches until the verdict is clear. An exact engine must match in each, so a few do.
	draftBatch, mostDraftSamples, exactDraftSamples = 8, 120, 4
	// Samples are compared by the share of their tokens that were accepted drafts, which varies less
	// than the acceptance rate. A change in it counts from leastChange, if chance would give it less
	// often than lossTail at each look. A pass rules out leastChange, or at the last look unseenChange,
	// if the samples then show no change at all.
	leastChange, unseenChange, lossTail = 0.02, 0.06, 5e-5
)

// A route is a way to the scene's prompt, and the samples that took it.
type route struct {
	name    string
	before  func() error
	samples []output
}

// draftState compares acceptance after a reset and after a restore with that of a fresh prefill,
// text for text. The output is right either way: a drafter that has lost its state is only slower.
func (s *scene) draftState(ctx context.Context) (string, error) {
	if s.launch.Settings.Draft == 0 {
		return "", errNoDrafts
	}
	if err := s.needsTokens(); err != nil {
		return "", err
	}
	fresh := &route{}
	count := mostDraftSamples
	if s.info.Exact {
		count = exactDraftSamples
	}
	if err := s.prefillOnce(ctx); err != nil {
		return "", err
	}
	var passed []string
	judge := func(r *route) error {
		for n := min(count, draftBatch); ; n += draftBatch {
			if err := inOrder(func() error { return s.sampleFresh(ctx, fresh, n) }, func() error { return s.sampleBy(ctx, r, n) }); err != nil {
				return err
			}
			if said, err := s.sameAcceptance(fresh, r, n >= count); said != "" || err != nil {
				passed = append(passed, said)
				return err
			}
		}
	}
	if reset, err := s.resetter(ctx); err == nil {
		if err := judge(&route{name: "a reset", before: reset}); err != nil {
			return "", err
		}
	} else if !errors.Is(err, errors.ErrUnsupported) {
		return "", err
	}
	if err := s.holdPrefix(ctx); err != nil {
		return "", err
	}
	restore, err := s.save(ctx)
	if err == nil {
		err = judge(&route{name: "a restore", before: func() error { s.restored = true; return restore() }})
	} else if errors.Is(err, errors.ErrUnsupported) && len(passed) > 0 {
		passed, err = append(passed, fmt.Sprintf("a restore was not tried, as %v", err)), nil
	}
	return strings.Join(passed, "; "), err
}

// prefillOnce makes sure that the engine's state comes from a prefill, and not from a file.
func (s *scene) prefillOnce(ctx context.Context) (err error) {
	if s.restored {
		_, err = s.afresh(ctx, s.request(s.prompt, 1), s.turnPoint())
	}
	s.restored = false
	return err
}

// resetter returns what takes the engine back to the prefix after another turn. Where that is all
// that the fresh samples do too, there is nothing to compare.
func (s *scene) resetter(ctx context.Context) (func() error, error) {
	reset, err := s.pin(ctx)
	switch {
	case err == nil:
		return func() error { // a fresh sample drops the pin
			_, err := s.pin(ctx)
			return inOrder(func() error { return err }, func() error { return s.otherTurn(ctx) }, reset)
		}, nil
	case errors.Is(err, errors.ErrUnsupported) && s.context <= cheapContext:
		return func() error { return s.otherTurn(ctx) }, nil
	}
	return nil, err
}

// draftRequest is greedy, so that both routes write the same text and only their drafts can differ.
// Each number follows the prefix with other tokens.
func (s *scene) draftRequest(number int) engine.Request {
	start := number*turnTokens%foreignTokens + number*turnTokens/foreignTokens*turnTokens/2
	r := s.request(slices.Concat(s.prompt[:s.turnPoint()], s.script.foreign(foreignTokens)[start:][:turnTokens]), draftTokens)
	r.Prefix, r.Temperature, r.LogProbs = s.turnPoint(), 0, 0
	return r
}

// sampleFresh brings the fresh samples up to n. At a long context a prefill for each would take too
// long, so they share one, which is made again after a restore.
func (s *scene) sampleFresh(ctx context.Context, fresh *route, n int) error {
	if s.context > cheapContext && s.restored && len(fresh.samples) < n {
		if err := s.prefillOnce(ctx); err != nil {
			return err
		}
	}
	if s.context > cheapContext && !s.info.Exact { // ahead of need, which costs less than another prefill
		n = (n + 3*draftBatch - 1) / (3 * draftBatch) * 3 * draftBatch
	}
	for len(fresh.samples) < n {
		request := s.draftRequest(len(fresh.samples))
		request.Fresh = s.context <= cheapContext
		if err := fresh.add(s.call(ctx, s.generate, request)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scene) sampleBy(ctx context.Context, r *route, n int) error {
	for len(r.samples) < n {
		if err := r.before(); err != nil {
			return err
		}
		sample, err := s.call(ctx, s.generate, s.draftRequest(len(r.samples)))
		if err == nil {
			err = sample.reused(s.turnPoint())
		}
		if err := r.add(sample, err); err != nil {
			return err
		}
	}
	return nil
}

// add keeps the place of a sample that the model's own output spoiled.
func (r *route) add(sample output, err error) error {
	if errors.Is(err, engine.ErrSpoiled) {
		sample, err = output{}, nil
	}
	r.samples = append(r.samples, sample)
	return err
}

// sameAcceptance returns what can be said of a route's acceptance, or nothing if that needs more samples.
func (s *scene) sameAcceptance(fresh, r *route, last bool) (string, error) {
	var changes []float64
	var want, got output
	identical := true
	for i, b := range r.samples {
		if a := fresh.samples[i]; a.drafted > 0 || b.drafted > 0 {
			want.drafted, want.accepted, got.drafted, got.accepted = want.drafted+a.drafted, want.accepted+a.accepted, got.drafted+b.drafted, got.accepted+b.accepted
			identical = identical && a.drafted == b.drafted && a.accepted == b.accepted
			if a.made > 0 && b.made > 0 {
				changes = append(changes, float64(b.accepted)/float64(b.made)-float64(a.accepted)/float64(a.made))
			}
		}
	}
	change := estimate.Of(changes)
	said := fmt.Sprintf("acceptance is %.1f%% after %s and %.1f%% from a fresh prefill, over %d paired samples", 100*got.acceptance(), r.name, 100*want.acceptance(), len(changes))
	size, margin := math.Abs(change.Value), change.Margin(estimate.Tail)
	switch {
	case s.info.Exact && !identical, size > leastChange && size > change.Margin(lossTail):
		return "", certainly("%s, so the drafter's state is not what it was", said)
	case want.accepted == 0 && last:
		return "", engine.Unsupported("no draft was accepted, so a loss of the drafter's state would not show")
	case want.accepted > 0 && (s.info.Exact || size+margin < leastChange || last && size < margin && size+margin < unseenChange):
		return said, nil
	case last:
		return "", engine.Unsupported("%s, which is too uncertain to judge; try another --seed", said)
	}
	return "", nil
}

func (o output) acceptance() float64 { return float64(o.accepted) / float64(max(1, o.drafted)) }
