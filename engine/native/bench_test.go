package native

import (
	"fmt"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/testmodel"
)

func BenchmarkDecode(b *testing.B) {
	const tokens = 128
	model := testmodel.Embedded(b)
	for _, context := range []int{512, 8192} {
		for _, draft := range []int{0, 2} {
			b.Run(fmt.Sprintf("context=%d/draft=%d", context, draft), func(b *testing.B) {
				settings := settingsFor(model, engine.DrafterMTP, draft)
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
