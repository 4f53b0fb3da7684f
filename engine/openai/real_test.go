package openai_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/engine/openai"
	"github.com/decodebench/decodebench/internal/completions/mock"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

func TestRealLlamaServer(t *testing.T) {
	program, model := testkit.Program(t, "llama-server"), testmodel.Embedded(t)
	for name, c := range map[string]struct {
		args  string
		depth int
	}{"plain": {"", 0}, "mtp": {"--spec-type draft-mtp --spec-draft-n-max 2 --spec-draft-p-min 0", 2}} {
		t.Run(name, func(t *testing.T) {
			// The depth is not passed as {draft}, so the adapter must find it.
			args := "-m {model} -c {context} -t 1 -np 1 --fit off --cache-ram 0 --host 127.0.0.1 --port {port} " + c.args
			launcher := openai.New(engine.Target{Command: append([]string{program}, strings.Fields(args)...), URL: "http://127.0.0.1:{port}"})
			settings := server.Undiscovered()
			settings.Model, settings.Context, settings.Draft = model, 512, c.depth
			enginetest.Run(t, launcher, settings)

			e := mock.Launch(t, launcher, settings)
			prompt := strings.Repeat("func add(a, b int) int {\n", 12) // a short one gets no checkpoint, and so is never cached
			request := engine.Request{Text: prompt, MaxTokens: 32, Temperature: 0.7, Seed: 1, IgnoreEOS: true}
			_, _, first := mock.Generate(t, e, request)
			_, result, second := mock.Generate(t, e, request)
			testkit.Must(t, errors.Join(first, second))
			totals := result.Totals
			if totals == nil || 1+totals.Steps+totals.Accepted != 32 || len(totals.DraftedAt) != c.depth ||
				result.CachedTokens < 1 || result.Prefill <= 0 || result.Decode <= 0 || e.Info().Settings.Context != 512 {
				t.Errorf("got %+v with %+v from %+v", result, totals, e.Info())
			}
		})
	}
}
