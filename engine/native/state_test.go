package native

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
	"github.com/decodebench/decodebench/internal/validate"
)

const callSchema = `{"type":"object","required":["id","n"],"properties":{"id":{"type":"string","minLength":6,"maxLength":6},"n":{"enum":[1,22]}}}`

var grammars = []*engine.Grammar{nil, {Schema: []byte(callSchema)}, {Schema: []byte(callSchema), Trigger: "e"}}

// A conversation is what an engine's state should be.
type conversation struct {
	tokens     []engine.Token
	replyStart int
	request    engine.Request // that began the reply
}

// A player drives engines of several draft depths, which hand the state to one another through files.
type player struct {
	engines []*session
	current *session
	fresh   map[*session]*session // a twin of each, which is only ever given whole prompts
	now     conversation
	pinned  *conversation
	saved   *conversation
	path    string
	cached  int
	ran     map[string]int
}

func (p *player) reply(t *rapid.T, generate engine.GenerateFunc, sent, prompt []engine.Token) {
	if len(sent) > 0 {
		request := sampled(nil, 0)
		request.Seed, request.Grammar, request.LogProbs = rapid.Uint32Range(0, 9).Draw(t, "seed"), rapid.SampledFrom(grammars).Draw(t, "grammar"), 3
		p.now = conversation{prompt, len(prompt), request}
	}
	request := p.now.request
	request.Prompt, request.MaxTokens, request.Prefix = sent, rapid.IntRange(0, 9).Draw(t, "tokens"), rapid.IntRange(0, len(prompt)).Draw(t, "prefix")
	got, result := collect(t, generate, request)

	done := len(prompt) - p.now.replyStart
	request.Prompt, request.MaxTokens, request.Prefix, request.Fresh = prompt[:p.now.replyStart], done+request.MaxTokens, 0, true
	want, _ := collect(t, p.fresh[p.current].Generate, request)
	same := slices.Equal(want.ids, slices.Concat(prompt[p.now.replyStart:], got.ids)) && (len(got.ids) == 0 || reflect.DeepEqual(want.logProbs[done:], got.logProbs))
	if !same || result.PromptTokens != len(prompt) || done == 0 && (got.drafted != want.drafted || got.accepted != want.accepted) {
		t.Fatalf("after %d tokens of the reply, from %d tokens:\n got %+v\nwant %+v", done, result.PromptTokens, got, want)
	}
	p.now.tokens = slices.Concat(prompt, got.ids)
	p.cached, p.ran["accepted"] = p.cached+result.CachedTokens, p.ran["accepted"]+got.accepted
	p.dropPinUnlessHeld(prompt)
}

func (p *player) dropPinUnlessHeld(tokens []engine.Token) {
	if p.pinned != nil && !slices.Equal(p.pinned.tokens, tokens[:min(len(tokens), len(p.pinned.tokens))]) {
		p.pinned = nil
	}
}

func (p *player) expect(t *rapid.T, what string, state engine.State, err error) {
	testkit.Must(t, err)
	if p.ran[what]++; state.Tokens != len(p.now.tokens) {
		t.Fatalf("%s left %d tokens, want %d", what, state.Tokens, len(p.now.tokens))
	}
}

func (p *player) actions(document []engine.Token) map[string]func(*rapid.T) {
	some := func(t *rapid.T, least int) []engine.Token {
		return document[rapid.IntRange(0, 40).Draw(t, "from"):][:rapid.IntRange(least, 6).Draw(t, "added")]
	}
	return map[string]func(*rapid.T){
		"generate": func(t *rapid.T) {
			prompt := slices.Concat(p.now.tokens[:rapid.IntRange(1, min(80, len(p.now.tokens))).Draw(t, "kept")], some(t, 0))
			p.reply(t, p.current.Generate, prompt, prompt)
		},
		"continue": func(t *rapid.T) { p.reply(t, p.current.Continue, nil, p.now.tokens) },
		"turn": func(t *rapid.T) {
			added := some(t, 1)
			p.reply(t, p.current.Continue, added, slices.Concat(p.now.tokens, added))
		},
		"pin": func(t *rapid.T) {
			state, err := p.current.Pin(t.Context())
			p.pinned = new(p.now)
			p.expect(t, "pin", state, err)
		},
		"reset": func(t *rapid.T) {
			if p.pinned == nil {
				t.Skip()
			}
			state, err := p.current.Reset(t.Context())
			p.now = *p.pinned
			p.expect(t, "reset", state, err)
		},
		"save": func(t *rapid.T) {
			state, err := p.current.Save(t.Context(), p.path)
			p.saved = new(p.now)
			p.expect(t, "save", state, err)
		},
		"restore": func(t *rapid.T) {
			if p.saved == nil {
				t.Skip()
			}
			if next := rapid.SampledFrom(p.engines).Draw(t, "engine"); next != p.current {
				p.current, p.pinned = next, nil
			}
			state, err := p.current.Restore(t.Context(), p.path)
			p.now = *p.saved
			p.dropPinUnlessHeld(p.now.tokens)
			p.expect(t, "restore", state, err)
		},
	}
}

func TestAnySequenceOfRequestsMatchesAFreshPrefill(t *testing.T) {
	hybrid, dense := testmodel.Embedded(t), testmodel.Write(t, testmodel.Small(shape.Qwen3), "q8_0")
	for name, all := range map[string][]engine.Settings{
		"hybrid": {settingsFor(hybrid, "", 0), settingsFor(hybrid, engine.DrafterMTP, 1), settingsFor(hybrid, engine.DrafterMTP, 4), settingsFor(hybrid, engine.DrafterNgram, 2)},
		"dense":  {settingsFor(dense, "", 0), settingsFor(dense, engine.DrafterNgram, 3)},
	} {
		t.Run(name, func(t *testing.T) {
			p := &player{fresh: map[*session]*session{}, path: filepath.Join(t.TempDir(), "state"), ran: map[string]int{}}
			for _, settings := range all {
				settings.Threads = 1
				s := launch(t, settings)
				p.engines, p.fresh[s] = append(p.engines, s), launch(t, settings)
				if s.draftsWithMTP() { // as a large vocabulary has, so that drafts depend on the tokens held
					s.sequence.DraftFrom(256, 16)
					p.fresh[s].sequence.DraftFrom(256, 16)
				}
			}
			document := promptsOf(t, p.engines[0], "code", 128)(0).Tokens
			testkit.Property(t, 20, func(t *rapid.T) {
				p.current, p.pinned, p.saved = rapid.SampledFrom(p.engines).Draw(t, "engine"), nil, nil
				p.reply(t, p.current.Generate, document[:24], document[:24])
				t.Repeat(p.actions(document))
			})
			if p.cached < 1000 || p.ran["reset"] < 10 || p.ran["restore"] < 10 || name == "hybrid" && p.ran["accepted"] < 10 {
				t.Errorf("little was tested: %d tokens were reused, and %v", p.cached, p.ran)
			}
		})
	}
}

func TestAReplyThatEndedAtEOSStaysEndedAndHoldsIt(t *testing.T) {
	s := launch(t, settingsFor(testmodel.Embedded(t), engine.DrafterMTP, 3))
	prompt, path := promptsOf(t, s, "code", 64)(0).Tokens, filepath.Join(t.TempDir(), "state")
	request := sampled(prompt, 12)
	request.IgnoreEOS = false
	free, _ := generate(t, s, request)
	s.tokenizer.Ends()[0] = free.ids[5] // the trained model ends a reply too seldom to wait for
	ended, _ := generate(t, s, request)
	_, err := s.Save(t.Context(), path)
	testkit.Must(t, err)
	s.rewind(nil)
	_, err = s.Restore(t.Context(), path)
	testkit.Must(t, err)
	request.Prompt = nil
	if more, _ := collect(t, s.Continue, request); len(more.ids) > 0 {
		t.Errorf("the reply went on after EOS with %v", more.ids)
	}
	got, _ := collect(t, s.Continue, sampled(prompt[:2], 6))
	whole := sampled(slices.Concat(prompt, ended.ids, prompt[:2]), 6)
	whole.Fresh = true
	if want, _ := generate(t, s, whole); !slices.Equal(got.ids, want.ids) {
		t.Errorf("the next turn is %v, want %v", got.ids, want.ids)
	}
}

func TestAOneShotRequestDoesNotFeedItsLastToken(t *testing.T) {
	s := launch(t, settingsFor(testmodel.Embedded(t), "", 0))
	if generate(t, s, sampled([]engine.Token{40, 41, 42}, 5)); s.sequence.Len() != 3+4 {
		t.Errorf("the sequence holds %d tokens, want 7", s.sequence.Len())
	}
}

func TestAPinEndsWithItsTokens(t *testing.T) {
	s := launch(t, settingsFor(testmodel.Embedded(t), "", 0))
	generate(t, s, sampled([]engine.Token{40, 41, 42}, 0))
	_, err := s.Pin(t.Context())
	testkit.Must(t, err)
	generate(t, s, sampled([]engine.Token{40, 41, 43}, 1))
	if _, err := s.Reset(t.Context()); err == nil || !strings.Contains(err.Error(), "pin again") {
		t.Errorf("got %v", err)
	}
}

func TestConstrainedRepliesAreValidAtEveryDepth(t *testing.T) {
	schema, err := validate.Compile([]byte(callSchema))
	testkit.Must(t, err)
	model := testmodel.Embedded(t)
	for _, draft := range []int{0, 3} {
		s := launch(t, settingsFor(model, engine.DrafterMTP, draft))
		for _, grammar := range grammars[1:] {
			request := sampled(promptsOf(t, s, "tools", 128)(0).Tokens, 200)
			request.Grammar = grammar
			_, result := generate(t, s, request)
			if _, call, _ := strings.Cut(result.Text, grammar.Trigger); schema.Check(call) != nil {
				t.Errorf("draft %d, trigger %q: %q: %v", draft, grammar.Trigger, result.Text, schema.Check(call))
			}
		}
	}
}

func TestTwoModelsOfOtherSizesShareAProcess(t *testing.T) {
	deep := testmodel.Small(shape.Qwen35)
	deep.Layers = 14
	undeclared := testmodel.Edit(t, testmodel.Write(t, testmodel.Small(shape.Llama), "q8_0"), func(m gguf.Metadata, all []gguf.Tensor) []gguf.Tensor {
		m["llama.context_length"] = uint32(0)
		return all
	})
	request := sampled([]engine.Token{40, 41, 42, 43}, 4)
	request.LogProbs = 3
	var sessions []*session
	var alone []string
	for _, path := range []string{undeclared, testmodel.Write(t, deep, "q8_0")} {
		s := launch(t, settingsFor(path, "", 0))
		first, _ := generate(t, s, request)
		rest, _ := collect(t, s.Continue, engine.Request{MaxTokens: 4, LogProbs: 3})
		sessions, alone = append(sessions, s), append(alone, fmt.Sprint(first, rest))
	}
	var firsts []outcome
	for _, s := range sessions {
		first, _ := generate(t, s, request)
		firsts = append(firsts, first)
	}
	for i, s := range sessions {
		if rest, _ := collect(t, s.Continue, engine.Request{MaxTokens: 4, LogProbs: 3}); fmt.Sprint(firsts[i], rest) != alone[i] {
			t.Errorf("model %d writes otherwise when the two take turns", i)
		}
	}
}
