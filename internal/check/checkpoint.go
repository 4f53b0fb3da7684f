package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	if err := s.holdPrefix(ctx); err != nil {
		return "", err
	}
	restore, err := s.save(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Sprintf("%s. A restore was not tried: %v", passed, err), nil
	}
	if s.restored = true; err != nil {
		return "", err
	}
	if err := s.goBackAfter(ctx, restore); err != nil {
		return "", err
	}
	if s.context <= cheapContext {
		err = s.restoreWithoutCheckpoint(ctx)
	}
	return passed + ", also after a restore", err
}

func (s *scene) goBackAfter(ctx context.Context, restore func() error) error {
	if err := restore(); err != nil {
		return err
	}
	if _, err := s.turnAgrees(ctx, "after a restore"); err != nil {
		return err
	}
	if err := s.otherTurn(ctx); err != nil {
		return err
	}
	_, err := s.turnAgrees(ctx, "after a restore and going back to where it ended")
	return err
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
