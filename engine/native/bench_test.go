package native

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/model"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/testmodel"
)

func BenchmarkDecode(b *testing.B) {
	const tokens = 128
	path := testmodel.Embedded(b)
	for _, context := range []int{512, 8192} {
		for _, draft := range []int{0, 2} {
			b.Run(fmt.Sprintf("context=%d/draft=%d", context, draft), func(b *testing.B) {
				settings := settingsFor(path, engine.DrafterMTP, draft)
				settings.Context, settings.Threads = context+tokens, host.DefaultThreads()
				s := launch(b, settings)
				prompts, decoding := promptsOf(b, s, "code", context), time.Duration(0)
				for n := 0; b.Loop(); n++ {
					request := sampled(prompts(n).Tokens, tokens)
					request.Prefix = prompts(n).Prefix
					_, result := generate(b, s, request)
					decoding += result.Decode
				}
				b.ReportMetric(float64(b.N*(tokens-1))/decoding.Seconds(), "tok/s")
			})
		}
	}
}

// qwenVocabulary is Qwen3.5's. A smaller model's shortlist is cut to the same shares of its own.
const qwenVocabulary = 248320

var workloadNames = []string{"code", "prose", "tools"}

// BenchmarkShortlist reports what drafting from a part of the vocabulary costs in acceptance. The
// replies are the same in every case, so only the drafts differ.
func BenchmarkShortlist(b *testing.B) {
	const context, tokens, samples = 512, 96, 8
	path := testmodel.Embedded(b)
	for _, likely := range []int{qwenVocabulary, 4 * model.LikelyTokens, 2 * model.LikelyTokens, model.LikelyTokens} {
		for _, seen := range []int{0, model.SeenTokens} {
			b.Run(fmt.Sprintf("likely=%d%%/seen=%d", 100*likely/qwenVocabulary, seen), func(b *testing.B) {
				s := launch(b, settingsFor(path, engine.DrafterMTP, 1))
				s.sequence.DraftFrom(s.sequence.Vocabulary*likely/qwenVocabulary, seen)
				var drafted, accepted int
				for b.Loop() {
					for _, workload := range workloadNames {
						prompts := promptsOf(b, s, workload, context)
						for n := range samples {
							request := sampled(prompts(n).Tokens, tokens)
							request.Prefix, request.Seed = prompts(n).Prefix, uint32(n)
							o, _ := generate(b, s, request)
							drafted, accepted = drafted+o.drafted, accepted+o.accepted
						}
					}
				}
				b.ReportMetric(100*float64(accepted)/float64(drafted), "%accepted")
				b.ReportMetric(float64(drafted)/float64(b.N), "drafts")
			})
		}
	}
}

// BenchmarkShortlistCoverage reports the share of a text's tokens that a shortlist would hold, with
// the tokenizer of a published model. A token counts as seen after its first appearance.
func BenchmarkShortlistCoverage(b *testing.B) {
	path := os.Getenv("DECODEBENCH_TEST_MODEL")
	if path == "" {
		b.Skip("DECODEBENCH_TEST_MODEL names no model")
	}
	s := launch(b, settingsFor(path, "", 0))
	for _, workload := range workloadNames {
		for _, context := range []int{512, 8192} {
			text := promptsOf(b, s, workload, 2*context)(0).Tokens
			for _, likely := range []int{s.sequence.Vocabulary * model.LikelyTokens / qwenVocabulary, model.LikelyTokens} {
				b.Run(fmt.Sprintf("%s/context=%d/likely=%d", workload, context, likely), func(b *testing.B) {
					for b.Loop() {
						alone, withSeen := coverage(text, context, likely)
						b.ReportMetric(100*alone, "%likely")
						b.ReportMetric(100*withSeen, "%likely-or-seen")
					}
				})
			}
		}
	}
}

// coverage returns the shares of the tokens after a context that are likely, and likely or seen.
func coverage(text []engine.Token, context, likely int) (alone, withSeen float64) {
	seen, each := map[engine.Token]bool{}, 1/float64(len(text)-context)
	for at, token := range text {
		isLikely := int(token) < likely
		if at >= context && isLikely {
			alone += each
		}
		if at >= context && (isLikely || seen[token]) {
			withSeen += each
		}
		if !isLikely && len(seen) < model.SeenTokens {
			seen[token] = true
		}
	}
	return alone, withSeen
}
