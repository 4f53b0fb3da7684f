package parity

import (
	"math"
	"slices"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// logNormalizer returns what to subtract from logits to make them log-probabilities.
func logNormalizer(logits []float32) float64 {
	largest, total := slices.Max(logits), 0.0
	for _, logit := range logits {
		total += math.Exp(float64(logit - largest))
	}
	return float64(largest) + math.Log(total)
}

// A model that breaks down at long context predicts far worse with all of it than with its end alone.
func TestEmbeddedModelIsCoherentAt16k(t *testing.T) {
	testkit.NeedEngines(t)
	const context, scored, mostWorse = 16 << 10, 256, 0.3
	e := launch(t, engine.Settings{Model: testmodel.Embedded(t), Context: context, KVType: "f16"})
	loss := func(tokens []engine.Token) (mean float64) {
		rows, err := e.Logits(t.Context(), tokens[:len(tokens)-1], scored)
		testkit.Must(t, err)
		for i, logits := range rows {
			mean += (logNormalizer(logits) - float64(logits[tokens[len(tokens)-scored+i]])) / scored
		}
		return mean
	}
	for _, workload := range allTexts {
		tokens := passage(t, e, workload, context)
		all, end := loss(tokens), loss(tokens[len(tokens)-short:])
		if t.Logf("%s: %.2f nats a token at 16k, and %.2f from the last 512", workload, all, end); all > end+mostWorse {
			t.Errorf("%s is predicted much worse at long context", workload)
		}
	}
}
