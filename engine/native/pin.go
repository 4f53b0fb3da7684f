package native

import (
	"context"
	"errors"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/model"
)

// A pin is a prefix of the resident tokens to return to. Its keys and values, the MTP block's too,
// stay in their caches, and the snapshot has all the rest.
type pin struct {
	model.Snapshot
	replyStart int
}

// settle feeds the last reply's last token, so that the sequence holds the whole state.
func (s *session) settle(ctx context.Context) error {
	err := s.extend(ctx, slices.Concat(s.resident, s.unfed))
	if err == nil {
		s.unfed = nil
	}
	return err
}

// Pin implements [engine.Pinner].
func (s *session) Pin(ctx context.Context) (engine.State, error) {
	if err := s.settle(ctx); err != nil {
		return engine.State{}, err
	}
	s.pinned = &pin{s.sequence.Snapshot(), s.replyStart}
	return engine.State{Tokens: len(s.resident)}, nil
}

// Reset implements [engine.Pinner].
func (s *session) Reset(context.Context) (engine.State, error) {
	if s.pinned == nil {
		return engine.State{}, errors.New("nothing is pinned, or a prompt has since replaced the pinned tokens; pin again")
	}
	s.forgetBeyond(s.pinned.Len())
	s.sequence.Restore(s.pinned.Snapshot)
	s.resident, s.unfed, s.replyStart = s.resident[:s.pinned.Len()], nil, s.pinned.replyStart
	return engine.State{Tokens: len(s.resident)}, nil
}
