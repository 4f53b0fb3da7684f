package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// cheapContext is the longest at which a check prefills the whole prompt more often than it must.
const cheapContext = 1024

// checkpoint takes the engine back to a prefix that it has moved on from, before and after a restore.
func (s *scene) checkpoint(ctx context.Context) (string, error) {
	if err := inOrder(s.needsTokens, func() error { return s.holdPrefix(ctx) }, func() error { return s.otherTurn(ctx) }); err != nil {
		return "", err
	}
	back, err := s.turnAgrees(ctx, "after going back to a checkpoint")
	if err = cmp.Or(err, back.reused(s.turnPoint())); err != nil {
		return "", err
	}
	passed := fmt.Sprintf("going back to %d tokens matches a fresh prefill %s", back.CachedTokens, s.within())
	switch err := s.goBackAfterRestore(ctx); {
	case errors.Is(err, errors.ErrUnsupported):
		passed += fmt.Sprintf(". A restore was not tried: %v", err)
	case err != nil:
		return "", err
	default:
		passed += ", also after a restore"
	}
	if s.context > cheapContext {
		return passed, nil
	}
	return passed, s.endAtACheckpoint(ctx)
}

// endAtACheckpoint sends just the tokens that a checkpoint holds, which leaves the engine none to
// compute. Engines take one at a prompt's prefix, or turnTokens before its end, and here those coincide.
func (s *scene) endAtACheckpoint(ctx context.Context) error {
	const when = "given a prompt that ends exactly where a checkpoint does"
	_, err := s.afresh(ctx, s.request(slices.Concat(s.prompt, s.script.foreign(turnTokens)), turnTokens), len(s.prompt))
	if err != nil {
		return err
	}
	s.last = nil
	if _, err = s.turnAgrees(ctx, when); err != nil && !errors.As(err, new(*fault)) {
		err = fmt.Errorf("%s, %w", when, err)
	}
	return err
}

func (s *scene) goBackAfterRestore(ctx context.Context) error {
	// A token that is fed twice shows most in the very next, so one turn has just that.
	closest := s.prompt[:s.turnPoint()+1]
	var before output
	err := inOrder(func() error { return s.holdPrefix(ctx) },
		func() (err error) { before, err = s.ask(ctx, closest, 0, 1); return err },
		func() error { return s.holdPrefix(ctx) })
	if err != nil {
		return err
	}
	restore, err := s.save(ctx)
	if err == nil {
		s.restored, err = true, restore()
	}
	if err != nil {
		return err
	}
	// These name no prefix, or the engine might take a new checkpoint in place of the restored one.
	for _, when := range []string{"after a restore", "after a restore and going back to where it ended"} {
		got, err := s.ask(ctx, s.prompt, 0, replyTokens/2)
		if err == nil {
			err = s.agree(s.fresh, got, len(s.prompt), when+", the reply is not that of a fresh prefill")
		}
		if err == nil {
			_, err = s.ask(ctx, s.otherPrompt(), 0, turnTokens)
		}
		if err != nil {
			return err
		}
	}
	after, err := s.ask(ctx, closest, 0, 1)
	if err == nil {
		err = s.agree(before, after, len(closest), "after a restore and going back to where it ended, the next token is not as it was")
	}
	if err != nil || s.context > cheapContext {
		return err
	}
	return s.restoreWithoutCheckpoint(ctx)
}

// restoreWithoutCheckpoint restores a state that runs past the prefix, which no checkpoint then holds.
func (s *scene) restoreWithoutCheckpoint(ctx context.Context) error {
	if err := s.otherTurn(ctx); err != nil {
		return err
	}
	restore, err := s.save(ctx)
	if err == nil {
		err = restore()
	}
	if err == nil {
		_, err = s.turnAgrees(ctx, "after a restore and going back to before its end")
	}
	return err
}
