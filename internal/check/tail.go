package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/engine"
)

// chatTokens is how long a reply is given to end by itself.
const chatTokens = 192

// limitTail stops a reply at a limit and goes on with it.
func (s *scene) limitTail(ctx context.Context) (string, error) {
	if err := inOrder(s.needsTokens, func() error { return s.holdPrefix(ctx) }); err != nil {
		return "", err
	}
	whole, err := s.turn(ctx, replyTokens)
	if err != nil {
		return "", err
	}
	limits, covered := []int{1, 2, replyTokens / 2}, "limits of 1, 2 and 12"
	if s.continuer != nil {
		limits, covered = append(limits, 0), "limits of 0, 1, 2 and 12"
	}
	if inside := whole.insideAStep(); inside > 0 {
		limits, covered = append(limits, inside), covered+", one inside an accepted draft"
	}
	var unused error
	for _, limit := range limits {
		rest, err := s.goOnAfter(ctx, whole, limit, nil)
		if err != nil {
			return "", err
		}
		if limit == 1 {
			unused = rest.reused(len(s.prompt))
		}
	}
	_, err = s.goOnAfter(ctx, whole, replyTokens/3, func() error {
		restore, err := s.save(ctx)
		s.restored = s.restored || err == nil
		return inOrder(func() error { return err }, restore)
	})
	if err == nil {
		covered += ", a save and restore"
	} else if !errors.Is(err, errors.ErrUnsupported) {
		return "", err
	}
	if s.context <= cheapContext {
		if ended, err := s.goOnAfterEOS(ctx); err != nil {
			return "", err
		} else if ended {
			covered += ", EOS"
		}
	}
	return fmt.Sprintf("a reply that is stopped and continued matches the whole %s, over %s", s.within(), covered), unused
}

// insideAStep returns a limit that cuts a step which accepted drafts, or 0 if none did.
func (o output) insideAStep() int {
	for i := 1; i < len(o.stepEnds); i++ {
		if o.stepEnds[i]-o.stepEnds[i-1] > 1 {
			return o.stepEnds[i-1] + 1
		}
	}
	return 0
}

// goOnAfter generates limit tokens, does what comes between, and holds the rest against the whole.
func (s *scene) goOnAfter(ctx context.Context, whole output, limit int, between func() error) (rest output, err error) {
	want := output{tokens: whole.tokens[min(limit, len(whole.tokens)):], logProbs: whole.logProbs[min(limit, len(whole.tokens)):]}
	first, err := s.turn(ctx, limit)
	if err == nil && !s.info.Exact { // its first part may be another text, so the rest is computed apart
		err = inOrder(func() error { return s.otherTurn(ctx) },
			func() (err error) {
				want, err = s.ask(ctx, slices.Concat(s.prompt, first.tokens), s.turnPoint(), turnTokens)
				return err
			},
			func() error {
				again, err := s.turn(ctx, limit)
				if err == nil && !slices.Equal(again.tokens, first.tokens) {
					err = engine.Mark(errors.New("the reply turned at a near-tie"), engine.ErrSpoiled)
				}
				return err
			})
	}
	if err == nil && between != nil {
		err = between()
	}
	if err == nil {
		rest, err = s.goOn(ctx, slices.Concat(s.prompt, first.tokens), nil, len(want.tokens))
	}
	if err != nil {
		return rest, err
	}
	when := fmt.Sprintf("after stopping at a limit of %d", limit)
	if between != nil {
		when += " and a save and restore"
	}
	start := len(s.prompt) + len(first.tokens)
	if err = s.agree(want, rest, start, when+", the reply does not go on as it should"); err == nil && rest.PromptTokens != start {
		err = certainly("%s, the engine went on from %d tokens and not from %d", when, rest.PromptTokens, start)
	}
	return rest, err
}

// goOn continues from the tokens that the engine should hold, in the way that it has.
func (s *subject) goOn(ctx context.Context, held, added []engine.Token, tokens int) (output, error) {
	if s.continuer != nil {
		return s.call(ctx, s.continuer.Continue, s.request(added, max(1, tokens)))
	}
	return s.ask(ctx, slices.Concat(held, added), 0, max(1, tokens))
}

// goOnAfterEOS adds a turn to a reply that ended by itself, if the model can be brought to end one.
func (s *scene) goOnAfterEOS(ctx context.Context) (ended bool, _ error) {
	question, err := s.Engine.(engine.Tokenizer).Tokenize(ctx, "Say yes or no.")
	if err != nil {
		return false, err
	}
	request := s.request(slices.Concat(s.script.frame.Before, question, s.script.frame.After), chatTokens)
	request.IgnoreEOS = false
	reply, err := s.call(ctx, s.generate, request)
	if errors.Is(err, engine.ErrSpoiled) || err == nil && (reply.made >= chatTokens || len(reply.tokens) < max(1, reply.made)) {
		return false, nil
	}
	held, added := slices.Concat(request.Prompt, reply.tokens), s.script.foreign(1)
	var want, got output
	return true, inOrder(func() error { return err },
		func() (err error) { got, err = s.goOn(ctx, held, added, turnTokens); return err },
		func() (err error) {
			want, err = s.afresh(ctx, s.request(slices.Concat(held, added), turnTokens), 0)
			return err
		},
		func() error {
			return s.agree(want, got, len(held)+len(added), "in the turn after EOS, the reply is not that of a fresh prefill")
		})
}
