package native

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/meter"
)

// Generate leaves the last token that it makes unfed, so that a one-shot request does not pay for a
// pass that it has no use for. Whatever goes on from the state feeds that token first.
func (s *session) Generate(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	prompt := request.Prompt
	if len(prompt) == 0 && request.Text != "" {
		var err error
		if prompt, err = s.tokenizer.EncodePrompt(request.Text); err != nil {
			return engine.Result{}, err
		}
	}
	return s.reply(ctx, prompt, len(prompt), request, deliver)
}

// Continue implements [engine.Continuer].
func (s *session) Continue(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	added := request.Prompt
	if len(added) == 0 && request.Text != "" {
		var err error
		if added, err = s.tokenizer.Encode(request.Text); err != nil {
			return engine.Result{}, err
		}
	}
	prompt, replyStart := slices.Concat(s.resident, s.unfed, added), s.replyStart
	if len(added) > 0 {
		replyStart = len(prompt)
	}
	return s.reply(ctx, prompt, replyStart, request, deliver)
}

// reply generates after a prompt, whose tokens from replyStart on are the reply so far.
func (s *session) reply(ctx context.Context, prompt []engine.Token, replyStart int, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	start := time.Now()
	if request.MaxTokens < 0 || !(request.Temperature >= 0) || request.LogProbs < 0 {
		return engine.Result{}, errors.New("max_tokens, temperature and logprobs must not be negative")
	}
	if err := s.checkPrompt(prompt, request.MaxTokens); err != nil {
		return engine.Result{}, err
	}
	choose, err := s.newSampler(request, prompt[replyStart:])
	if err != nil {
		return engine.Result{}, err
	}
	if request.Fresh {
		s.rewind(nil)
	}
	cached, err := s.prefill(ctx, prompt, request.Prefix)
	if err != nil {
		return engine.Result{}, err
	}
	s.replyStart = replyStart
	result := engine.Result{PromptTokens: len(prompt), CachedTokens: cached, Memory: s.memory(len(prompt))}
	if request.MaxTokens == 0 || choose.ended {
		result.Prefill = time.Since(start)
		return result, nil
	}
	if s.made[0], err = choose.next(s.sequence.NextLogits(), len(prompt)); err != nil {
		return engine.Result{}, err
	}
	s.unfed, result.Prefill = s.made[:1], time.Since(start)
	recording := s.record(request.Profile)
	deliver(engine.Delivery{Tokens: 1, IDs: s.made[:1], Steps: 1, LogProbs: choose.takeLogProbs()})
	recording.start() // the caller may have paused in deliver
	result.Decode, err = s.decode(ctx, &choose, request.MaxTokens-1, deliver)
	if result.Profile = recording.stop(); request.Grammar != nil {
		result.Text = s.spell(s.resident[len(prompt):], s.unfed)
	}
	return result, err
}

// decode makes up to left tokens after the unfed one, and returns the time to the end of the last step.
func (s *session) decode(ctx context.Context, choose *sampler, left int, deliver func(engine.Delivery)) (took time.Duration, _ error) {
	for start := time.Now(); left > 0 && !choose.ended; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		window, err := s.draft(s.unfed[0], min(s.info.Settings.Draft, left-1))
		if err != nil {
			return 0, err
		}
		made, err := s.verify(window, choose)
		if err != nil {
			return 0, err
		}
		left -= len(made)
		s.workers.Meter.Begin(meter.Sample, meter.Other)
		took = time.Since(start)
		deliver(engine.Delivery{Tokens: len(made), IDs: made, Steps: 1, Drafted: len(window) - 1, Accepted: len(made) - 1, LogProbs: choose.takeLogProbs()})
	}
	return took, nil
}

// draft returns a step's input: last, and up to depth guesses at what follows it. Every step drafts
// anew, so no guess outlives a mismatch.
func (s *session) draft(last engine.Token, depth int) ([]engine.Token, error) {
	window := s.window[:1+depth]
	if window[0] = last; depth == 0 {
		return window, nil
	}
	s.workers.Meter.Begin(meter.Draft, meter.Other)
	if s.draftsWithMTP() {
		return window, s.sequence.Draft(window)
	}
	return window[:1+copy(window[1:], continuation(append(s.resident, last)))], nil
}

// verify runs the window in one pass and samples after each token in turn, until a sample differs
// from the draft in its place. The sampler and its grammar see those samples and never a draft, and
// only their inputs stay in the sequence.
func (s *session) verify(window []engine.Token, choose *sampler) ([]engine.Token, error) {
	s.workers.Meter.Begin(meter.Verify, meter.Other)
	if err := s.sequence.Try(window); err != nil {
		return nil, err
	}
	logits, made := s.sequence.Logits(0, len(window)), s.made[:0]
	s.workers.Meter.Begin(meter.Sample, meter.Sampling)
	var err error
	for row := range window {
		var token engine.Token
		token, err = choose.next(logits.Row(row), len(s.resident)+row+1)
		made = append(made, token)
		if err != nil || row+1 == len(window) || token != window[row+1] || choose.ended {
			break
		}
	}
	s.sequence.Keep(len(made))
	if s.resident, s.unfed = append(s.resident, window[:len(made)]...), made[len(made)-1:]; err != nil {
		s.unfed = nil
	}
	return made, err
}

func (s *session) draftsWithMTP() bool {
	return s.info.Settings.Draft > 0 && s.info.Settings.Drafter == engine.DrafterMTP
}

func (s *session) memory(tokens int) engine.Memory {
	var draftKV int64
	if s.draftsWithMTP() {
		draftKV = int64(tokens) * s.sequence.LayerKVBytes(s.kvType)
	}
	return engine.Memory{
		KV: new(int64(tokens) * s.sequence.KVBytes(s.kvType)), KVAllocated: new(s.sequence.KVAllocated()),
		Recurrent: new(s.sequence.RecurrentBytes()), DraftKV: &draftKV,
	}
}
