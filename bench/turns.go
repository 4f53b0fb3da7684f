package bench

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// turnsOf returns what makes a turn over the prompt's prefix: a reset to it and a continuation if the
// engine can pin, and otherwise plain, which leaves the prefix to the engine's cache.
func (l *launch) turnsOf(ctx context.Context, prompt workloads.Prompt, plain engine.GenerateFunc) (engine.GenerateFunc, error) {
	pinner, canPin := l.engine.(engine.Pinner)
	continuer, canContinue := l.engine.(engine.Continuer)
	if !canPin || !canContinue || l.cannotPin || l.prompter.asText || prompt.Prefix == 0 || l.Sample != nil {
		return plain, nil
	}
	if l.pinned != prompt.Prefix {
		ctx, dog := l.watch(ctx, "pinning", prompt.Prefix)
		defer dog.stop()
		_, err := pinner.Pin(ctx) // an engine that cannot may not take a request for no tokens either
		if err == nil {
			_, err = l.engine.Generate(ctx, engine.Request{Prompt: prompt.Tokens[:prompt.Prefix]}, func(engine.Delivery) {})
		}
		if err == nil {
			_, err = pinner.Pin(ctx)
		}
		if l.cannotPin = errors.Is(err, errors.ErrUnsupported); l.cannotPin {
			return plain, nil
		} else if err != nil {
			return nil, err
		}
		l.pinned = prompt.Prefix
	}
	return func(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
		if _, err := pinner.Reset(ctx); err != nil {
			return engine.Result{}, err
		}
		request.Prompt = request.Prompt[prompt.Prefix:]
		return continuer.Continue(ctx, request, deliver)
	}, nil
}

// saveAndRestore times both on the state that prime left. It returns nil if the engine can do neither.
func (l *launch) saveAndRestore(ctx context.Context, prime engine.Request) (*results.Turn, error) {
	saver, ok := l.engine.(engine.Saver)
	if !ok {
		return nil, nil
	}
	ctx, dog := l.watch(ctx, "saving or restoring", len(prime.Prompt))
	defer dog.stop()
	path := filepath.Join(l.stateFolder, "turn.state")
	defer os.Remove(path)
	began := l.Clock()
	state, err := saver.Save(ctx, path)
	saved := l.Clock()
	if err == nil {
		_, err = saver.Restore(ctx, path)
	}
	turn := &results.Turn{Save: saved.Sub(began), Restore: l.Clock().Sub(saved), StateBytes: state.Bytes}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	// A restore may lose checkpoints and the drafter's state, so no turn is timed from one.
	if prime.Fresh = true; err == nil && !l.engine.Info().Exact {
		if _, err = l.engine.Generate(ctx, prime, func(engine.Delivery) {}); errors.Is(err, engine.ErrSpoiled) {
			err = nil
		}
	}
	return turn, err
}
