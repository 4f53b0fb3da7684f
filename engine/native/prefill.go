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
func (s *session) checkPrompt(tokens []engine.Token, extra int) error {
	if len(tokens) == 0 {
		return errors.New("the prompt is empty")
	}
	for _, id := range tokens {
		if id < 0 || int(id) >= s.sequence.Vocabulary {
			return fmt.Errorf("token %d is outside the vocabulary of %d", id, s.sequence.Vocabulary)
		}
	}
	return s.sequence.Room(len(tokens) + min(extra, s.info.Settings.Context))
}

// rewind goes back to the longest prefix of tokens that needs no computing, and returns its length.
func (s *session) rewind(tokens []engine.Token) int {
	shared := 0
	for shared < min(len(tokens), len(s.resident)) && tokens[shared] == s.resident[shared] {
		shared++
	}
	s.checkpoints = slices.DeleteFunc(s.checkpoints, func(c model.Snapshot) bool { return c.Len() > shared })
	if !s.sequence.Truncate(shared) {
		var latest model.Snapshot
		if n := len(s.checkpoints); n > 0 {
			latest = s.checkpoints[n-1]
		}
		s.sequence.Restore(latest)
	}
	s.resident = s.resident[:s.sequence.Len()]
	return len(s.resident)
}

// extend feeds the rest of tokens, which start with the resident ones. It returns the size of the
// last batch, whose rows the sequence can still score.
func (s *session) extend(ctx context.Context, tokens []engine.Token) (rows int, err error) {
	for batch := range slices.Chunk(tokens[len(s.resident):], model.BatchSize) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if err := s.sequence.Append(batch); err != nil {
			return 0, err
		}
		s.resident, rows = append(s.resident, batch...), len(batch)
	}
	return rows, nil
}

// prefill makes the sequence hold the prompt, with a checkpoint after prefix tokens. It returns
// the logits that follow the prompt, and how many tokens were reused.
func (s *session) prefill(ctx context.Context, prompt []engine.Token, prefix int) (logits []float32, cached int, err error) {
	// The last token is always computed, since its logits are not stored.
	cached = s.rewind(prompt[:len(prompt)-1])
	if prefix = min(prefix, len(prompt)-1); prefix > 0 && prefix >= cached {
		if _, err := s.extend(ctx, prompt[:prefix]); err != nil {
			return nil, 0, err
		}
		s.checkpoint()
	}
	rows, err := s.extend(ctx, prompt)
	if err != nil {
		return nil, 0, err
	}
	return s.sequence.Logits(rows-1, 1).Row(0), cached, nil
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
	if _, err := s.extend(ctx, unscored); err != nil {
		return nil, err
	}
	var all [][]float32
	for len(s.resident) < len(tokens) {
		rows, err := s.extend(ctx, tokens[:min(len(tokens), len(s.resident)+model.BatchSize)])
		if err != nil {
			return nil, err
		}
		for row := range rows {
			all = append(all, slices.Clone(s.sequence.Logits(row, 1).Row(0)[:s.sequence.Vocabulary]))
		}
	}
	return all, nil
}
