package native

import (
	"math"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/model"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
)

const (
	// processBytes covers the Go runtime, the binary, the tokenizer's working memory, and the part
	// of the file that is being packed.
	processBytes = 48 << 20
	// bytesPerWord covers a vocabulary entry in the header, the lookup table and the merges.
	bytesPerWord = 256
	// Packing adds at most one byte to so many: Q4_K's scales, of six bits, take eight.
	packedGrowth = 32
	// timingTries is how often a forecast repeats a step, keeping the fastest.
	timingTries = 3
)

// MemoryNeeded implements [engine.Estimator].
func (Launcher) MemoryNeeded(settings engine.Settings) (int64, error) {
	b, err := inspect(settings)
	if err != nil {
		return 0, err
	}
	defer b.file.Close()
	weights := b.file.WeightBytes()
	return processBytes + bytesPerWord*int64(b.shape.Vocabulary) + weights + weights/packedGrowth +
		model.SequenceBytes(b.shape, b.withMTP, settings.Threads, b.options) +
		int64(settings.Checkpoints)*b.shape.RecurrentBytes(), nil
}

// Forecast implements [engine.Estimator]. It times the model's first layers, up to one with
// attention, over an empty cache that it takes to be full, and scales up to all of them.
func (Launcher) Forecast(settings engine.Settings, contexts []int) ([]engine.Forecast, error) {
	b, err := inspect(settings)
	if err != nil {
		return nil, err
	}
	defer b.file.Close()
	workers := pool.New(settings.Threads)
	defer workers.Close()

	first := b.shape
	first.Layers = min(b.shape.Layers, b.shape.AttentionInterval)
	repeats := float64(b.shape.Layers) / float64(first.Layers)
	b.options.Positions += model.BatchSize
	start := time.Now()
	probe := prober{model.NewSequence(model.Load(b.file, first, false), kernel.Sets()[0], workers, b.options)}
	load := scale(time.Since(start), float64(b.shape.Parameters())/float64(first.Parameters()))

	drafts := 0.0
	if b.withMTP {
		drafts = float64(settings.Draft)
	}
	var forecasts []engine.Forecast
	for _, context := range contexts {
		batch := probe.pass(context/2, model.BatchSize, 1) // the mean batch of a prefill
		trunk := probe.pass(context, b.options.Window, timingTries)
		head := fastest(timingTries, func() { probe.Logits(0, 1) })
		forecasts = append(forecasts, engine.Forecast{
			Load:    load,
			Prefill: scale(batch, repeats*float64(context)/model.BatchSize),
			Step:    scale(trunk, repeats+drafts/float64(first.Layers)) + scale(head, 1+drafts),
		})
	}
	return forecasts, nil
}

type prober struct{ *model.Sequence }

// pass times so many tokens at a position.
func (p prober) pass(position, tokens, tries int) time.Duration {
	batch := make([]engine.Token, tokens)
	return fastest(tries, func() {
		p.Restore(model.Snapshot{})
		p.Truncate(position)
		_ = p.Append(batch) // there is room for a batch beyond any context
	})
}

func fastest(tries int, work func()) time.Duration {
	best := time.Duration(math.MaxInt64)
	for range tries {
		start := time.Now()
		work()
		best = min(best, time.Since(start))
	}
	return best
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
