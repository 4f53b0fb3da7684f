package check

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/decodebench/decodebench/internal/runes"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/workloads"
)

const (
	// replyTokens is the length of the replies that are compared.
	replyTokens = 24
	// A fault shows most in the tokens that follow it closely, so prompts part near their ends: a
	// turn replaces the last turnTokens, and an edit of the prefix starts editTokens from the end.
	turnTokens, editTokens = 4, 12
	// checkpoints holds those two, one before them, and a restored state.
	checkpoints = 4
	// The script has foreignTokens that no scene has, and then room for scenes to start in spread places.
	foreignTokens, spread = 256, 4096
	// mostRunesPerToken bounds the text that is prepared for an engine with no tokenizer.
	mostRunesPerToken = 8
)

// A script is a workload's text in an engine's tokens, or in characters if it takes no tokens.
type script struct {
	frame    engine.Frame
	document []engine.Token
	asText   bool
	// perToken is the characters that make a token, or 1.
	perToken float64
}

func (s *subject) readScript(ctx context.Context) error {
	length := s.launch.Cells[len(s.launch.Cells)-1].Context + foreignTokens + spread
	if words, ok := s.Engine.(engine.Tokenizer); ok {
		if err := s.script.read(ctx, s.launch.Workload, words, length); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if err := s.script.read(ctx, s.launch.Workload, runes.Tokenizer{}, mostRunesPerToken*length); err != nil {
		return err
	}
	s.script.asText = true
	sample := s.script.document[:s.launch.Cells[0].Context]
	o, err := s.ask(ctx, sample, 0, 1)
	s.script.perToken = min(mostRunesPerToken, float64(len(sample))/float64(max(1, o.PromptTokens)))
	return err
}

func (t *script) read(ctx context.Context, w *workloads.Workload, words engine.Tokenizer, length int) (err error) {
	const framing = 2048 // at most, of a template and a task
	prompts, err := w.Tokenize(ctx, words, workloads.Options{Longest: length + framing})
	if err == nil {
		t.frame, err = words.Frame(ctx, false)
	}
	if err != nil {
		return err
	}
	whole, err := prompts.At(length+framing, 0)
	if err == nil {
		t.document, t.perToken = whole.Tokens[len(t.frame.Before):], 1
	}
	return err
}

// foreign returns text that no scene has.
func (t script) foreign(n int) []engine.Token { return t.document[foreignTokens-n : foreignTokens] }

// passage returns a prompt that stops in mid-document, where the next token rests on those just
// before it. Each starts at a place of its own, so that no cache has met it.
func (t script) passage(tokens int, seed uint32, number int) []engine.Token {
	start := foreignTokens + rand.New(rand.NewPCG(uint64(seed), uint64(tokens)<<8+uint64(number))).IntN(spread)
	length := int(float64(tokens) * t.perToken)
	return slices.Concat(t.frame.Before, t.document[start:][:length])[:length]
}

// A scene is a prompt of one context length, and what a fresh prefill makes of it.
type scene struct {
	*subject
	context, attempt int
	prompt           []engine.Token
	fresh            output
	// restored says that the engine's state may since have come from a file.
	restored bool
}

func (s *subject) newScene(ctx context.Context, context, attempt int) (*scene, error) {
	sc := &scene{subject: s, context: context, attempt: attempt, prompt: s.script.passage(context, s.Plan.Config.Seed, attempt)}
	var err error
	sc.fresh, err = s.afresh(ctx, s.request(sc.prompt, replyTokens), sc.editPoint()-1)
	return sc, err
}

// afresh makes a request with none of the prompt from the cache.
func (s *subject) afresh(ctx context.Context, r engine.Request, prefix int) (output, error) {
	r.Fresh, r.Prefix = true, prefix
	o, err := s.call(ctx, s.generate, r)
	if err == nil && 2*o.CachedTokens > o.PromptTokens { // it does not know the field
		if err = s.overwrite(ctx); err == nil {
			o, err = s.call(ctx, s.generate, r)
		}
	}
	if err == nil && !s.script.asText && o.PromptTokens != len(r.Prompt) {
		err = certainly("the engine held %d of the prompt's %d tokens, and gave no error", o.PromptTokens, len(r.Prompt))
	}
	return o, err
}

func (s *scene) turnPoint() int { return len(s.prompt) - turnTokens }
func (s *scene) editPoint() int { return len(s.prompt) - editTokens }

// holdPrefix leaves the engine with all of the prompt that every turn shares.
func (s *scene) holdPrefix(ctx context.Context) error { return s.hold(ctx, s.prompt[:s.turnPoint()]) }

// turn asks the scene's prompt, from whatever the engine holds.
func (s *scene) turn(ctx context.Context, tokens int) (output, error) {
	return s.ask(ctx, s.prompt, s.turnPoint(), tokens)
}

// otherPrompt has the same prefix, and then other tokens.
func (s *scene) otherPrompt() []engine.Token {
	return slices.Concat(s.prompt[:s.turnPoint()], s.script.foreign(2*turnTokens))
}

// otherTurn moves the engine on from the prefix.
func (s *scene) otherTurn(ctx context.Context) error {
	_, err := s.ask(ctx, s.otherPrompt(), s.turnPoint(), turnTokens)
	return err
}

// turnAgrees asks the scene's prompt and holds the reply against the fresh one.
func (s *scene) turnAgrees(ctx context.Context, when string) (output, error) {
	got, err := s.turn(ctx, replyTokens/2)
	if err != nil {
		return got, err
	}
	return got, s.agree(s.fresh, got, len(s.prompt), when+", the reply is not that of a fresh prefill")
}

// needsTokens is the error of a check that cannot be made on text.
func (s *subject) needsTokens() error {
	if s.script.asText {
		return engine.Unsupported("the engine takes text and not tokens, so a prompt cannot be cut at an exact place")
	}
	return nil
}
