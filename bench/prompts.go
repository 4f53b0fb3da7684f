package bench

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/decodebench/decodebench/internal/runes"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

const (
	// mostRunesPerToken bounds the text that is prepared for an engine with no tokenizer.
	mostRunesPerToken = 12
	// Calibration aims to come this close to the context, and a sample must come this close.
	calibrationShare, calibrationTokens = 0.005, 4
	acceptedShare, acceptedTokens       = 0.03, 32
	mostCalibrations                    = 8
)

// A promptKey identifies one tokenization. Draft depths of one engine share it.
type promptKey struct {
	engine   *Engine
	workload *workloads.Workload
}

// A prompter makes one engine's prompts. For an engine with no tokenizer its tokens are characters,
// and how many of those make a context is found by asking.
type prompter struct {
	*workloads.Prompts
	asText  bool
	lengths []int // by rung: in the prompter's tokens; 0 until calibrated
	// last is the latest calibration. slope is the characters per token since anchor, an earlier one
	// that is far enough back for the rounding of tokens not to matter.
	last, anchor textLength
	slope        float64
}

// A textLength is one text's length in characters and in an engine's tokens.
type textLength struct{ runes, tokens int }

func (p *prompter) learn(length textLength) {
	if gained := length.tokens - p.anchor.tokens; gained > calibrationTokens {
		if p.slope = max(0.1, float64(length.runes-p.anchor.runes)/float64(gained)); gained > acceptedTokens {
			p.anchor = length
		}
	}
	p.last = length
}

func (l *launch) tokenize(ctx context.Context) (err error) {
	key := promptKey{l.side.engine, l.side.workload}
	if l.prompter = l.prompters[key]; l.prompter != nil {
		return nil
	}
	p := &prompter{lengths: l.Config.Contexts}
	options := workloads.Options{Longest: l.longestFor(l.side.engine), Seed: l.seed, Thinking: l.Config.Thinking}
	words, ok := l.engine.(engine.Tokenizer)
	if ok {
		p.Prompts, err = l.side.workload.Tokenize(ctx, words, options)
	}
	if !ok || errors.Is(err, errors.ErrUnsupported) {
		options.Longest *= mostRunesPerToken
		p.asText, p.lengths = true, make([]int, len(l.Config.Contexts))
		p.Prompts, err = l.side.workload.Tokenize(ctx, runes.Tokenizer{}, options)
	}
	if err == nil {
		l.prompter, l.prompters[key] = p, p
	}
	return err
}

// longestFor returns the longest context that will be tried on an engine.
func (p *Plan) longestFor(e *Engine) (longest int) {
	for _, s := range p.sides {
		if s.engine == e && len(s.cells) > 0 {
			longest = max(longest, p.Config.Contexts[len(s.cells)-1])
		}
	}
	return longest
}

// promptOf depends on the round and the number alone, so that all cells differ by their settings
// and not by their text, and every round brings new text.
func (l *launch) promptOf(length, number int) (workloads.Prompt, error) {
	return l.prompter.At(length, l.firstTask(l.round)+number)
}

// request returns a request for one token, with the prompt in the form that the engine takes.
func (l *launch) request(tokens []engine.Token, prefix int) engine.Request {
	r := engine.Request{Prompt: tokens, Prefix: prefix, MaxTokens: 1, Temperature: l.Config.Temperature, IgnoreEOS: true}
	if l.prompter.asText {
		r.Prompt, r.Prefix, r.Text, r.Thinking = nil, 0, string(tokens), l.Config.Thinking
	}
	return r
}

// calibrate finds how many characters make a rung's context, and returns the requests that it
// made. It comes from below, so that each extends what the engine has cached and none overflows.
func (l *launch) calibrate(ctx context.Context, rung int) (primes []results.Sample, err error) {
	p, target := l.prompter, l.Config.Contexts[rung]
	if p.last.tokens == 0 || p.last.tokens > target {
		p.last, p.anchor, p.slope = textLength{}, textLength{}, 0.5
	}
	for range mostCalibrations {
		missing := float64(target - p.last.tokens)
		if missing > acceptedShare*float64(target)+acceptedTokens {
			missing *= 0.8 // the text ahead may be denser
		}
		runes := max(1, min(p.last.runes+int(missing*p.slope), mostRunesPerToken*target))
		prompt, err := l.promptOf(runes, 0)
		if err != nil {
			return nil, err
		}
		prime, _, err := l.generate(ctx, l.request(prompt.Tokens, prompt.Prefix))
		if err != nil {
			return nil, err
		}
		primes = append(primes, prime)
		p.learn(textLength{runes, prime.PromptTokens})
		if near(prime.PromptTokens, target, calibrationShare, calibrationTokens) {
			break
		}
	}
	p.lengths[rung] = p.last.runes
	return primes, l.checkHeld(p.last.tokens, target)
}

func near(n, target int, share float64, tokens int) bool {
	return math.Abs(float64(n-target)) <= share*float64(target)+float64(tokens)
}

// checkHeld catches an engine that cut the prompt and said nothing.
func (l *launch) checkHeld(held, context int) error {
	switch {
	case held == context || l.prompter.asText && near(held, context, acceptedShare, acceptedTokens):
		return nil
	case held == 0:
		return errors.New("the engine does not count the prompt's tokens, so the context is unknown; have it report its usage")
	}
	err := fmt.Errorf("the engine held %d of the prompt's %d tokens; give it a larger context", held, context)
	if held < context {
		return engine.Mark(err, engine.ErrTooLarge)
	}
	return err
}

// fillerTokens converts a prompt's filler to the engine's tokens.
func (l *launch) fillerTokens(prompt workloads.Prompt, rung int) int {
	return prompt.Filler * l.Config.Contexts[rung] / len(prompt.Tokens)
}
