package model

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

const window = 4

func loadHybrid(t *testing.T) *Model {
	file, err := gguf.Open(testmodel.Write(t, testmodel.Small(shape.Qwen35), "q4_k_m"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, file.Close()) })
	s, err := Check(file)
	testkit.Must(t, err)
	return Load(file, s, true)
}

func newSequence(t *testing.T, m *Model, kernels *kernel.Set, threads int) *Sequence {
	workers := pool.New(threads)
	t.Cleanup(workers.Close)
	return NewSequence(m, kernels, workers, Options{Positions: BatchSize, Window: window, KVType: gguf.F16})
}

func drafts(t testkit.Failer, s *Sequence, next engine.Token) []engine.Token {
	all := make([]engine.Token, window)
	all[0] = next
	testkit.Must(t, s.Draft(all))
	return all[1:]
}

func exported(t testkit.Failer, s *Sequence) []byte {
	var state bytes.Buffer
	testkit.Must(t, s.Export(&state))
	return state.Bytes()
}

func TestOnlyTheTokensHeldMatterAndNotHowTheyCame(t *testing.T) {
	m := loadHybrid(t)
	token := rapid.Int32Range(0, int32(m.Vocabulary-1))
	for i, kernels := range kernel.Sets() {
		t.Run(kernels.Name, func(t *testing.T) {
			winding, direct := newSequence(t, m, kernels, 2), newSequence(t, m, kernels, 1)
			winding.DraftFrom(kernel.Width, 12)
			direct.DraftFrom(kernel.Width, 12)
			cases := 40
			if i == len(kernel.Sets())-1 { // plain Go is slow
				cases = 4
			}
			testkit.Property(t, cases, func(t *rapid.T) {
				var held []engine.Token
				var saved Snapshot
				winding.Restore(saved)
				for _, action := range rapid.SliceOfN(rapid.SampledFrom([]string{"try", "try", "append", "save", "restore", "import"}), 4, 9).Draw(t, "actions") {
					tokens := rapid.SliceOfN(token, 1, window).Draw(t, "tokens")
					switch action {
					case "try":
						kept := rapid.IntRange(1, len(tokens)).Draw(t, "kept")
						drafts(t, winding, tokens[0])
						testkit.Must(t, winding.Try(tokens))
						winding.Keep(kept)
						held = append(held, tokens[:kept]...)
					case "append":
						testkit.Must(t, winding.Append(tokens))
						held = append(held, tokens...)
					case "save":
						saved = winding.Snapshot()
					case "restore":
						winding.Restore(saved)
						held = held[:saved.Len()]
					case "import":
						testkit.Must(t, winding.Import(bytes.NewReader(exported(t, winding)), len(held)))
						winding.Recognize(held)
					}
				}
				if direct.Restore(Snapshot{}); len(held) > 0 {
					testkit.Must(t, direct.Append(held))
				}
				next := token.Draw(t, "next")
				if got, want := drafts(t, winding, next), drafts(t, direct, next); !slices.Equal(got, want) {
					t.Fatalf("drafted %v, want %v", got, want)
				}
				if !slices.Equal(winding.shortlist.tokens, direct.shortlist.tokens) {
					t.Fatalf("listed %v, want %v", winding.shortlist.tokens, direct.shortlist.tokens)
				}
				if !bytes.Equal(exported(t, winding), exported(t, direct)) {
					t.Fatal("the states differ")
				}
			})
		})
	}
}

func TestADraftIsTheLikeliestOfTheLowSpecialAndSeenTokens(t *testing.T) {
	const likely, seen = 2 * kernel.Width, 70
	m := loadHybrid(t)
	m.mtp.special = []engine.Token{1, 2000, 2001}
	whole, short := newSequence(t, m, kernel.Sets()[0], 1), newSequence(t, m, kernel.Sets()[0], 1)
	short.DraftFrom(likely, seen)
	listed, fromSeen := slices.Clone(m.mtp.special[1:]), 0
	for i := range engine.Token(100) {
		next := 100 + i*4/5*7 // every fifth is a repeat
		if !slices.Contains(listed, next) && len(listed) < 2+seen {
			listed = append(listed, next)
		}
		fromWhole, fromShort := []engine.Token{next, 0}, []engine.Token{next, 0}
		testkit.Must(t, whole.Draft(fromWhole))
		testkit.Must(t, short.Draft(fromShort))
		logits := whole.logits.Row(0)
		if logits[fromWhole[1]] != slices.Max(logits) {
			t.Fatalf("a small vocabulary drafted %d, which is not its likeliest token", fromWhole[1])
		}
		want := engine.Token(slices.Index(logits, slices.Max(logits[:likely])))
		for _, token := range listed {
			if logits[token] > logits[want] {
				want = token
			}
		}
		if fromShort[1] != want || !slices.Equal(short.shortlist.tokens, listed) {
			t.Fatalf("drafted %d of %v, want %d of %v", fromShort[1], short.shortlist.tokens, want, listed)
		}
		if want >= likely {
			fromSeen++
		}
		testkit.Must(t, whole.Append(fromWhole[:1]))
		testkit.Must(t, short.Append(fromShort[:1]))
	}
	if fromSeen == 0 || fromSeen == 100 {
		t.Errorf("%d drafts of 100 were not low tokens, so a path went untested", fromSeen)
	}
}

func TestSpecialTokensAreThoseOfControlAndOfTheUser(t *testing.T) {
	got := specialTokens(gguf.Metadata{"tokenizer.ggml.token_type": []int32{1, 3, 5, 4, 6, 1}})
	if want := []engine.Token{1, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
