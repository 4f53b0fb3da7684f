package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/engine"
)

const (
	// topTokens is how many log-probabilities are asked for, which is the most that vLLM gives.
	topTokens = 20
	// An engine has so long for a request unless --timeout is given, as in a sweep.
	perRequest, perPromptToken = 10 * time.Minute, 100 * time.Millisecond
)

// A subject is one launch of an engine under test.
type subject struct {
	*Job
	engine.Engine
	launch bench.Launch
	info   engine.Info
	script script

	continuer engine.Continuer // nil if it cannot
	last      []engine.Token   // the latest prompt
	// noise is how far rounding typically moves its log-probabilities; see calibrate.
	noise       float64
	hasLogProbs bool
}

// An output is a reply, or several that were joined.
type output struct {
	// tokens are characters from an engine that gives no ids. They end early at a gap in the ids.
	tokens   []engine.Token
	logProbs [][]engine.LogProb // for each of tokens; nil where unknown
	text     string
	made     int
	// stepEnds has how many tokens there were after each delivery.
	stepEnds          []int
	drafted, accepted int
	engine.Result
}

func (j *Job) start(ctx context.Context, launch bench.Launch) (*subject, error) {
	launch.Settings.StateFolder, launch.Settings.Checkpoints = j.folder, checkpoints
	loading, cancel := j.bound(ctx, 0)
	defer cancel()
	e, err := launch.Engine.Launch(loading, launch.Settings)
	if err != nil {
		return nil, err
	}
	s := &subject{Job: j, Engine: e, launch: launch, info: e.Info()}
	if err = launch.Honoured(s.info); err == nil {
		err = s.prepare(loading)
	}
	if err != nil {
		_ = e.Close() // the cause is already known
		return nil, err
	}
	return s, nil
}

func (s *subject) prepare(ctx context.Context) error {
	if err := s.readScript(ctx); err != nil || s.script.asText {
		return err
	}
	if continuer, ok := s.Engine.(engine.Continuer); ok {
		_, err := s.call(ctx, continuer.Continue, s.request(s.script.foreign(4), 1))
		if err == nil {
			s.continuer = continuer
		} else if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return s.calibrate(ctx)
}

func (j *Job) bound(ctx context.Context, promptTokens int) (context.Context, context.CancelFunc) {
	limit := cmp.Or(j.Plan.Config.Timeout, perRequest+time.Duration(promptTokens)*perPromptToken)
	return context.WithTimeoutCause(ctx, limit, errors.New("the engine hung, and was given up on; if it is only slow, raise --timeout"))
}

// request is greedy unless the engine is exact: rounding can move a random draw at any token, but
// the likeliest only at a near-tie.
func (s *subject) request(prompt []engine.Token, tokens int) engine.Request {
	r := engine.Request{Prompt: prompt, MaxTokens: tokens, Seed: s.Plan.Config.Seed, IgnoreEOS: true, LogProbs: topTokens}
	if s.info.Exact {
		r.Temperature = s.Plan.Config.Temperature
	}
	return r
}

// ask generates after a prompt, of which later ones will share prefix tokens.
func (s *subject) ask(ctx context.Context, prompt []engine.Token, prefix, tokens int) (output, error) {
	r := s.request(prompt, tokens)
	r.Prefix = prefix
	return s.call(ctx, s.generate, r)
}

// generate first leaves the last prompt by another token, if the new one is just its beginning. That
// case is a fault of its own in llama.cpp, which checkpoint looks for and no other check should meet.
func (s *subject) generate(ctx context.Context, r engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	n, last := len(r.Prompt), s.last
	if s.last = r.Prompt; !s.info.Exact && !r.Fresh && n > 1 && n < len(last) && slices.Equal(r.Prompt, last[:n]) {
		aside := engine.Request{Prompt: append(r.Prompt[:n-1:n-1], r.Prompt[n-1]^1), MaxTokens: 1, IgnoreEOS: true}
		if _, err := s.Generate(ctx, aside, func(engine.Delivery) {}); err != nil && !errors.Is(err, engine.ErrSpoiled) {
			return engine.Result{}, err
		}
	}
	return s.Generate(ctx, r, deliver)
}

// hold leaves the engine with a prefix, and nothing after it where that can be done.
func (s *subject) hold(ctx context.Context, prefix []engine.Token) error {
	tokens := 1
	if s.continuer != nil {
		tokens = 0
	}
	_, err := s.ask(ctx, prefix, len(prefix), tokens)
	return err
}

func (s *subject) call(ctx context.Context, generate engine.GenerateFunc, r engine.Request) (o output, err error) {
	ctx, cancel := s.bound(ctx, s.launch.Settings.Context)
	defer cancel()
	if s.script.asText {
		r.Prompt, r.Text, r.Prefix, r.LogProbs = nil, string(r.Prompt), 0, 0
	}
	o.Result, err = generate(ctx, r, o.add)
	if totals := o.Totals; totals != nil {
		o.drafted, o.accepted = totals.Drafted, totals.Accepted
	}
	if o.text = cmp.Or(o.Text, o.text); s.script.asText && len(o.tokens) == 0 {
		o.tokens = []rune(o.text)
		o.logProbs = make([][]engine.LogProb, len(o.tokens))
	}
	return o, err
}

func (o *output) add(d engine.Delivery) {
	if len(o.tokens) == o.made && len(d.IDs) == d.Tokens {
		o.tokens = append(o.tokens, d.IDs...)
		o.logProbs = slices.Concat(o.logProbs, d.LogProbs, make([][]engine.LogProb, d.Tokens))[:len(o.tokens)]
	}
	o.made, o.text, o.drafted, o.accepted = o.made+d.Tokens, o.text+d.Text, o.drafted+d.Drafted, o.accepted+d.Accepted
	o.stepEnds = append(o.stepEnds, o.made)
}

// save returns what restores the state as it is now, after the engine has been given other text.
func (s *subject) save(ctx context.Context) (restore func() error, _ error) {
	saver, ok := s.Engine.(engine.Saver)
	if !ok {
		return nil, engine.Unsupported("the engine has no route that saves its state")
	}
	path := filepath.Join(s.folder, "check.state")
	bounded := func(act func(context.Context, string) (engine.State, error)) error {
		ctx, cancel := s.bound(ctx, 0)
		defer cancel()
		_, err := act(ctx, path)
		return err
	}
	return func() error {
		if err := s.overwrite(ctx); err != nil {
			return err
		}
		return bounded(saver.Restore)
	}, bounded(saver.Save)
}

// overwrite takes the place of whatever the engine holds, if it holds one sequence.
func (s *subject) overwrite(ctx context.Context) error {
	_, err := s.ask(ctx, s.script.foreign(16), 0, 1)
	return err
}

// reused returns an unsupported error unless most of a prefix came from the engine's cache.
func (o output) reused(prefix int) error {
	switch {
	case o.CachedTokens < 0:
		return engine.Unsupported("the outputs agree, but the engine does not say whether it reused the prefix")
	case 2*o.CachedTokens < prefix:
		return engine.Unsupported("the engine reused %d of %d tokens and computed the rest again, so its cache was not exercised", o.CachedTokens, prefix)
	}
	return nil
}

func (s *subject) version() string { return fmt.Sprint(s.info.Name, " ", s.info.Version) }
