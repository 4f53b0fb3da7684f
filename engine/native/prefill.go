package native

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/model"
)

// checkPrompt returns an error unless tokens are the model's, and fit with extra more after them.
// It is the one check of capacity that a request needs.
func (s *session) checkPrompt(tokens []engine.Token, extra int) error {
	if len(tokens) == 0 {
		return errors.New("the prompt is empty")
	}
	if err := s.checkTokens(tokens); err != nil {
		return err
	}
	return s.sequence.Room(len(tokens) + min(extra, s.info.Settings.Context))
}

func (s *session) checkTokens(tokens []engine.Token) error {
	for _, id := range tokens {
		if id < 0 || int(id) >= s.sequence.Vocabulary {
			return fmt.Errorf("token %d is outside the vocabulary of %d", id, s.sequence.Vocabulary)
		}
	}
	return nil
}

// sharedWith returns how many leading tokens are resident.
func (s *session) sharedWith(tokens []engine.Token) (shared int) {
	for shared < min(len(tokens), len(s.resident)) && tokens[shared] == s.resident[shared] {
		shared++
	}
	return shared
}

// forgetBeyond drops the snapshots that rest on positions which are about to be written again.
func (s *session) forgetBeyond(length int) {
	s.checkpoints = slices.DeleteFunc(s.checkpoints, func(c model.Snapshot) bool { return c.Len() > length })
	if s.pinned != nil && s.pinned.Len() > length {
		s.pinned = nil
	}
}

// rewind goes back to the longest prefix of tokens that needs no computing, and returns its length.
// If that is all of them, the sequence can score what follows.
func (s *session) rewind(tokens []engine.Token) int {
	shared := s.sharedWith(tokens)
	s.forgetBeyond(shared)
	var latest model.Snapshot
	if n := len(s.checkpoints); n > 0 {
		latest = s.checkpoints[n-1]
	}
	if s.pinned != nil && s.pinned.Len() > latest.Len() {
		latest = s.pinned.Snapshot
	}
	// A cut loses the last token's hidden state, so one token must be left to compute.
	if shared < len(s.resident) && (latest.Len() == shared || !s.sequence.Truncate(min(shared, len(tokens)-1))) {
		s.sequence.Restore(latest)
	}
	s.resident, s.unfed = s.resident[:s.sequence.Len()], nil
	s.replyStart = len(s.resident)
	return len(s.resident)
}

// extend feeds the rest of tokens, which start with the resident ones. The sequence can still score
// the rows of the last batch.
func (s *session) extend(ctx context.Context, tokens []engine.Token) error {
	for batch := range slices.Chunk(tokens[len(s.resident):], model.BatchSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.sequence.Append(batch); err != nil {
			return err
		}
		s.resident = append(s.resident, batch...)
	}
	return nil
}

// prefill makes the sequence hold the prompt, with a checkpoint after prefix tokens. It returns how
// many tokens were reused.
func (s *session) prefill(ctx context.Context, prompt []engine.Token, prefix int) (cached int, err error) {
	cached = s.rewind(prompt)
	if prefix = min(prefix, len(prompt)); prefix > 0 && prefix >= cached {
		if err := s.extend(ctx, prompt[:prefix]); err != nil {
			return 0, err
		}
		s.checkpoint()
	}
	return cached, s.extend(ctx, prompt)
}

// checkpoint saves the current state, giving up the shortest checkpoint if there are too many.
// A dense model needs none: it can go back to any position.
func (s *session) checkpoint() {
	n, most := len(s.checkpoints), s.info.Settings.Checkpoints
	if !s.sequence.Hybrid() || most < 1 || n > 0 && s.checkpoints[n-1].Len() == len(s.resident) {
		return
	}
	if n == most {
		s.checkpoints = slices.Delete(s.checkpoints, 0, 1)
	}
	s.checkpoints = append(s.checkpoints, s.sequence.Snapshot())
}

func (s *session) Logits(ctx context.Context, tokens []engine.Token, count int) ([][]float32, error) {
	if count < 1 || count > len(tokens) {
		return nil, fmt.Errorf("cannot score the last %d of %d tokens", count, len(tokens))
	}
	if err := s.checkPrompt(tokens, 0); err != nil {
		return nil, err
	}
	unscored := tokens[:len(tokens)-count]
	s.rewind(unscored)
	if err := s.extend(ctx, unscored); err != nil {
		return nil, err
	}
	var all [][]float32
	for len(s.resident) < len(tokens) {
		rows := min(len(tokens)-len(s.resident), model.BatchSize)
		if err := s.extend(ctx, tokens[:len(s.resident)+rows]); err != nil {
			return nil, err
		}
		for row := range rows {
			all = append(all, slices.Clone(s.sequence.Logits(row, 1).Row(0)[:s.sequence.Vocabulary]))
		}
	}
	s.replyStart = len(tokens)
	return all, nil
}
