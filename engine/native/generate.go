package native

import (
	"context"
	"errors"
	"time"

	"github.com/decodebench/decodebench/engine"
)

// Generate leaves the sequence holding the prompt and every token made but the last. A later
// request that continues from them feeds that one as part of its prompt.
func (s *session) Generate(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	start := time.Now()
	prompt, err := s.promptOf(request)
	if err != nil {
		return engine.Result{}, err
	}
	logits, cached, err := s.prefill(ctx, prompt, request.Prefix)
	if err != nil {
		return engine.Result{}, err
	}
	choose := sampler{s.kernels, s.tokenizer.Ends(), request}
	if s.made[0], err = choose.sample(logits, len(prompt)); err != nil {
		return engine.Result{}, err
	}
	prefill, made := time.Since(start), s.made[:1]
	deliver(engine.Delivery{Tokens: 1, IDs: made, Steps: 1})
	decodeStart := time.Now() // the caller may have paused in deliver
	lastStepEnd := decodeStart

	for left := request.MaxTokens - 1; left > 0 && !choose.isEnd(made[len(made)-1]); left -= len(made) {
		if err := ctx.Err(); err != nil {
			return engine.Result{}, err
		}
		window, err := s.draft(made[len(made)-1], min(s.info.Settings.Draft, left-1))
		if err != nil {
			return engine.Result{}, err
		}
		if made, err = s.verify(window, &choose); err != nil {
			return engine.Result{}, err
		}
		lastStepEnd = time.Now()
		deliver(engine.Delivery{Tokens: len(made), IDs: made, Steps: 1, Drafted: len(window) - 1, Accepted: len(made) - 1})
	}
	return engine.Result{
		PromptTokens: len(prompt), CachedTokens: cached, Memory: s.memory(len(prompt)),
		Prefill: prefill, Decode: lastStepEnd.Sub(decodeStart),
	}, nil
}

func (s *session) promptOf(request engine.Request) (prompt []engine.Token, err error) {
	if request.MaxTokens < 1 || !(request.Temperature >= 0) {
		return nil, errors.New("max_tokens must be positive, and temperature not negative")
	}
	if prompt = request.Prompt; len(prompt) == 0 && request.Text != "" {
		if prompt, err = s.tokenizer.EncodePrompt(request.Text); err != nil {
			return nil, err
		}
	}
	return prompt, s.checkPrompt(prompt, request.MaxTokens-1)
}

// draft returns a step's input: last, and up to depth guesses at what follows it.
func (s *session) draft(last engine.Token, depth int) ([]engine.Token, error) {
	window := s.window[:1+depth]
	window[0] = last
	switch {
	case depth == 0:
		return window, nil
	case s.info.Settings.Drafter == engine.DrafterMTP:
		return window, s.sequence.Draft(window)
	default:
		return window[:1+copy(window[1:], continuation(append(s.resident, last)))], nil
	}
}

// verify runs the window in one pass and samples after each token in turn, until a sample differs
// from the draft in its place. Only the inputs of those samples stay in the sequence.
func (s *session) verify(window []engine.Token, choose *sampler) ([]engine.Token, error) {
	if err := s.sequence.Try(window); err != nil {
		return nil, err
	}
	logits, made := s.sequence.Logits(0, len(window)), s.made[:0]
	var err error
	for row := range window {
		var token engine.Token
		token, err = choose.sample(logits.Row(row), len(s.resident)+row+1)
		made = append(made, token)
		if err != nil || row+1 == len(window) || token != window[row+1] || choose.isEnd(token) {
			break
		}
	}
	s.sequence.Keep(len(made))
	s.resident = append(s.resident, window[:len(made)]...)
	return made, err
}

func (s *session) memory(tokens int) engine.Memory {
	var draftKV int64
	if s.info.Settings.Draft > 0 && s.info.Settings.Drafter == engine.DrafterMTP {
		draftKV = int64(tokens) * s.sequence.LayerKVBytes(s.kvType)
	}
	return engine.Memory{
		KV: new(int64(tokens) * s.sequence.KVBytes(s.kvType)), KVAllocated: new(s.sequence.KVAllocated()),
		Recurrent: new(s.sequence.RecurrentBytes()), DraftKV: &draftKV,
	}
}
