package native

import (
	"context"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// An outcome is everything about a generation that must not depend on how it was computed.
type outcome struct {
	ids               []engine.Token
	logProbs          [][]engine.LogProb
	drafted, accepted int
}

func generate(t testkit.Failer, s *session, request engine.Request) (o outcome, result engine.Result) {
	t.Helper()
	return collect(t, s.Generate, request)
}

func collect(t testkit.Failer, generate engine.GenerateFunc, request engine.Request) (o outcome, result engine.Result) {
	t.Helper()
	result, err := generate(context.Background(), request, func(d engine.Delivery) {
		o = outcome{append(o.ids, d.IDs...), append(o.logProbs, d.LogProbs...), o.drafted + d.Drafted, o.accepted + d.Accepted}
	})
	testkit.Must(t, err)
	return o, result
}

func sampled(prompt []engine.Token, tokens int) engine.Request {
	return engine.Request{Prompt: prompt, MaxTokens: tokens, Temperature: 0.7, Seed: 3, IgnoreEOS: true}
}

func TestOutputIsTheSameAtEveryDraftDepthAndThreadCount(t *testing.T) {
	model := testmodel.Embedded(t)
	for _, kvType := range []string{"f16", "q8_0"} {
		settings := settingsFor(model, "", 0)
		settings.KVType = kvType
		plain := launch(t, settings)
		request := sampled(promptsOf(t, plain, "code", 220)(0).Tokens, 72) // across a cache segment's end
		want, _ := generate(t, plain, request)
		for drafter, depths := range map[string][]int{engine.DrafterMTP: {1, 2, 3, 9}, engine.DrafterNgram: {4}} {
			for _, depth := range depths {
				settings.Drafter, settings.Draft, settings.Threads = drafter, depth, 1+depth%3
				got, _ := generate(t, launch(t, settings), request)
				if !slices.Equal(got.ids, want.ids) {
					t.Errorf("%s, %s %d:\n got %v\nwant %v", kvType, drafter, depth, got.ids, want.ids)
				}
				if got.accepted == 0 || got.accepted == got.drafted {
					t.Errorf("%s, %s %d accepted %d of %d, so a path went untested", kvType, drafter, depth, got.accepted, got.drafted)
				}
			}
		}
	}
}

func TestACachedPrefixChangesNothing(t *testing.T) {
	for name, settings := range map[string]engine.Settings{
		"hybrid": settingsFor(testmodel.Embedded(t), engine.DrafterMTP, 2),
		"dense":  settingsFor(testmodel.Write(t, testmodel.Small(shape.Qwen2), "q8_0"), engine.DrafterNgram, 2),
	} {
		t.Run(name, func(t *testing.T) {
			reused, fresh := launch(t, settings), launch(t, settings)
			document, cached := promptsOf(t, fresh, "code", 128)(0).Tokens, 0
			var last []engine.Token // the latest prompt and its reply
			testkit.Property(t, 60, func(t *rapid.T) {
				base := document
				if len(last) > 0 && rapid.Bool().Draw(t, "continue") {
					base = last
				}
				kept := len(base) - rapid.IntRange(0, len(base)-1).Draw(t, "dropped")
				prompt := slices.Concat(base[:min(kept, 200)], rapid.SliceOfN(rapid.Int32Range(3, 300), 0, 3).Draw(t, "task"))
				request := sampled(prompt, rapid.IntRange(1, 8).Draw(t, "tokens"))
				request.Prefix = rapid.IntRange(0, len(prompt)).Draw(t, "prefix")

				got, result := generate(t, reused, request)
				fresh.rewind(nil)
				want, _ := generate(t, fresh, sampled(prompt, request.MaxTokens))
				if !slices.Equal(got.ids, want.ids) || got.drafted != want.drafted || got.accepted != want.accepted {
					t.Fatalf("with %d tokens cached, got %+v, want %+v", result.CachedTokens, got, want)
				}
				last, cached = slices.Concat(prompt, got.ids), cached+result.CachedTokens
			})
			if cached < 500 {
				t.Errorf("only %d tokens came from the cache, so little was tested", cached)
			}
		})
	}
}

func TestAHybridModelGoesBackToItsCheckpoints(t *testing.T) {
	s := launch(t, settingsFor(testmodel.Embedded(t), engine.DrafterMTP, 1))
	short, long := promptsOf(t, s, "code", 96), promptsOf(t, s, "code", 160)
	for i, c := range []struct {
		prompt []engine.Token
		prefix int
		cached int
	}{
		{short(0).Tokens, short(0).Prefix, 0},
		{long(0).Tokens, long(0).Prefix, short(0).Prefix},
		{long(1).Tokens, long(0).Prefix, long(0).Prefix},
		{short(1).Tokens, short(0).Prefix, short(0).Prefix},
	} {
		request := sampled(c.prompt, 4)
		request.Prefix = c.prefix
		if _, result := generate(t, s, request); result.CachedTokens != c.cached {
			t.Errorf("request %d found %d tokens cached, want %d", i, result.CachedTokens, c.cached)
		}
	}
}

func TestAReplyEndsAtEOSUnlessThatIsIgnored(t *testing.T) {
	s := launch(t, settingsFor(testmodel.Embedded(t), engine.DrafterMTP, 3))
	request := sampled(promptsOf(t, s, "code", 64)(0).Tokens, 12)
	request.IgnoreEOS = false
	free, _ := generate(t, s, request)
	end := free.ids[5]
	s.tokenizer.Ends()[0] = end // the trained model ends a reply too seldom to wait for

	stopped, _ := generate(t, s, request)
	request.IgnoreEOS = true
	masked, _ := generate(t, s, request)
	if want := free.ids[:slices.Index(free.ids, end)+1]; !slices.Equal(stopped.ids, want) {
		t.Errorf("got %v, want %v", stopped.ids, want)
	}
	if len(masked.ids) != 12 || slices.Contains(masked.ids, end) {
		t.Errorf("ignoring token %d gave %v", end, masked.ids)
	}
}

func TestNothingIsAllocatedPerToken(t *testing.T) {
	model := testmodel.Embedded(t)
	for drafter, draft := range map[string]int{engine.DrafterNone: 0, engine.DrafterMTP: 2, engine.DrafterNgram: 2} {
		s := launch(t, settingsFor(model, drafter, draft))
		allocations := func(tokens int) float64 {
			request := sampled([]engine.Token{40, 41, 42}, tokens)
			return testing.AllocsPerRun(2, func() {
				_, err := s.Generate(context.Background(), request, func(engine.Delivery) {})
				testkit.Must(t, err)
			})
		}
		if few, many := allocations(2), allocations(60); many > few {
			t.Errorf("%s: %v allocations for 2 tokens, and %v for 60", drafter, few, many)
		}
	}
}

func TestSamplerDrawsFromTheTemperedDistribution(t *testing.T) {
	const draws = 20000
	for name, at := range map[string]func(i int) (uint32, int){
		"over positions": func(i int) (uint32, int) { return 1, i },
		"over seeds":     func(i int) (uint32, int) { return uint32(i), 512 },
	} {
		counts := map[engine.Token]float64{}
		for i := range draws {
			logits := slices.Repeat([]float32{float32(math.Inf(-1))}, 3*kernel.Width)
			logits[1], logits[9], logits[70] = 0, float32(math.Log(2)), float32(math.Log(3))
			seed, position := at(i)
			s := sampler{kernels: kernel.Sets()[0], request: engine.Request{Temperature: 0.5, Seed: seed}}
			token, err := s.sample(logits, position)
			testkit.Must(t, err)
			counts[token]++
		}
		for token, weight := range map[engine.Token]float64{1: 1, 9: 4, 70: 9} {
			if share := counts[token] / draws; math.Abs(share-weight/14) > 0.01 || len(counts) != 3 {
				t.Errorf("%s, token %d has share %.3f of %v, want %.3f", name, token, share, counts, weight/14)
			}
		}
	}
}

func TestPromptLookupPrefersTheLongestThenTheLatestMatch(t *testing.T) {
	for _, c := range []struct{ tokens, want []engine.Token }{
		{[]engine.Token{1, 2, 3, 7, 9, 2, 3, 8, 1, 2, 3}, []engine.Token{7, 9, 2, 3, 8, 1, 2, 3}},
		{[]engine.Token{2, 3, 7, 2, 3, 8, 2, 3}, []engine.Token{8, 2, 3}},
		{[]engine.Token{3, 7, 2, 3}, nil},
		{[]engine.Token{3}, nil},
	} {
		if got := continuation(c.tokens); !slices.Equal(got, c.want) {
			t.Errorf("after %v got %v, want %v", c.tokens, got, c.want)
		}
	}
}
