package check

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

const (
	// earlyTokensHeld is the prefix that a long context must leave alone.
	earlyTokensHeld = 64
	// leastAllocated allows for a log that rounds its figures.
	leastAllocated = 0.95
	// mostOverfilled bounds the prompt that is sent to be refused.
	mostOverfilled = 1 << 17
)

// kvCapacity looks for a cache that is smaller than the model and the context need. The reference
// adds to it later.
func (s *scene) kvCapacity(ctx context.Context) (string, error) {
	if err := s.checkAllocated(); err != nil {
		return "", err
	}
	var refusal string
	if s.context == s.longest {
		if refused, err := s.refusesTooMuch(ctx); err != nil {
			return "", err
		} else if refused {
			refusal = "; a prompt beyond the allocated context is refused"
		}
	}
	if err := s.needsTokens(); err != nil {
		return "", err
	}
	early := s.prompt[:min(len(s.script.frame.Before)+earlyTokensHeld, len(s.prompt)/2)]
	var want, got output
	err := inOrder(
		func() (err error) {
			want, err = s.afresh(ctx, s.request(early, turnTokens), len(early)-turnTokens)
			return err
		},
		func() error { return errorOf(s.turnAgrees(ctx, "after a prefill in two parts")) },
		func() error { return s.recordForReference(ctx) },
		func() (err error) { got, err = s.ask(ctx, early, 0, turnTokens); return err },
		func() error {
			return s.agree(want, got, len(early), fmt.Sprintf("after the context was filled to %s, its first tokens are not as they were", units.Tokens(s.context)))
		},
		func() error { return got.reused(len(early) - turnTokens) })
	return fmt.Sprintf("filling %s leaves the first positions as they were%s", units.Tokens(s.context), refusal), err
}

// runsModelFile reports whether the engine loaded the file whose header is known.
func (s *subject) runsModelFile() bool {
	return s.launch.Engine.Model.Footprint != nil && filepath.Base(s.info.Settings.Model) == filepath.Base(s.launch.Settings.Model)
}

func (s *scene) checkAllocated() error {
	i := slices.IndexFunc(s.launch.Cells, func(c results.PlannedCell) bool { return c.Context == s.context })
	needed, allocated := s.launch.Cells[i].Computed.KV, s.fresh.Memory.KVAllocated
	if needed != nil && allocated != nil && s.runsModelFile() && !s.script.asText && float64(*allocated) < leastAllocated*float64(*needed) {
		return certainly("the engine allocated %s of KV, and the model's header implies %s for this context", units.Bytes(*allocated), units.Bytes(*needed))
	}
	return nil
}

// refusesTooMuch sends more than the engine says that it holds, if it says.
func (s *scene) refusesTooMuch(ctx context.Context) (tried bool, _ error) {
	room := s.info.Settings.Context
	if room == 0 || room > mostOverfilled {
		return false, nil
	}
	tooLong := slices.Repeat(s.prompt, 2+room/s.context)
	if s.script.asText {
		tooLong = slices.Repeat(tooLong, 2)
	}
	o, err := s.ask(ctx, tooLong, 0, 1)
	if err == nil {
		return true, certainly("the engine allocated %d tokens, and answered a longer prompt with success, holding %d", room, o.PromptTokens)
	}
	if err = s.overwrite(ctx); err != nil && !errors.Is(err, engine.ErrSpoiled) {
		return true, fmt.Errorf("after a prompt beyond its context, %w", err)
	}
	return true, nil
}
