package check

import (
	"context"
	"errors"
	"slices"

	"github.com/decodebench/decodebench/engine"
)

// prefixReset takes turns over one prefix: through the prompt cache, and by pin and reset.
func (s *scene) prefixReset(ctx context.Context) (string, error) {
	edited := slices.Concat(s.prompt[:s.editPoint()], s.script.foreign(editTokens-turnTokens), s.prompt[s.turnPoint():])
	var last output
	err := inOrder(s.needsTokens,
		func() error { return s.hold(ctx, s.prompt[:s.editPoint()]) },
		func() error { return errorOf(s.ask(ctx, edited, s.turnPoint(), 1)) },
		func() error { return errorOf(s.turnAgrees(ctx, "after a prompt with another prefix")) },
		func() error { return s.otherTurn(ctx) },
		func() (err error) { last, err = s.turnAgrees(ctx, "in a later turn over the same prefix"); return err })
	if err != nil {
		return "", err
	}
	reset, err := s.pin(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return "later turns over a cached prefix, and a turn after an edited one, match a fresh prefill " + s.within(), last.reused(s.turnPoint())
	}
	pinnedTurn := func(when string) error {
		got, err := s.call(ctx, s.continuer.Continue, s.request(s.prompt[s.turnPoint():], replyTokens/2))
		if last = got; err != nil {
			return err
		}
		return s.agree(s.fresh, got, len(s.prompt), when+", the reply is not that of a fresh prefill")
	}
	err = inOrder(func() error { return err },
		func() error { return pinnedTurn("in the first turn over a pinned prefix") }, reset,
		func() error {
			return errorOf(s.call(ctx, s.continuer.Continue, s.request(s.script.foreign(2*turnTokens), turnTokens)))
		}, reset,
		func() error { return pinnedTurn("after a reset to the pinned prefix") },
		func() error { return last.reused(s.turnPoint()) })
	return "fresh, pinned, and reset after another turn agree " + s.within(), err
}

// pin pins the prefix that turns share, and returns what resets to it.
func (s *scene) pin(ctx context.Context) (reset func() error, _ error) {
	pinner, ok := s.Engine.(engine.Pinner)
	if !ok || s.continuer == nil {
		return nil, engine.Unsupported("the engine cannot pin a prefix")
	}
	bounded := func(act func(context.Context) (engine.State, error)) func() error {
		return func() error {
			ctx, cancel := s.bound(ctx, 0)
			defer cancel()
			return errorOf(act(ctx))
		}
	}
	return bounded(pinner.Reset), inOrder(func() error { return s.holdPrefix(ctx) }, bounded(pinner.Pin))
}

// inOrder takes steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func errorOf[T any](_ T, err error) error { return err }
