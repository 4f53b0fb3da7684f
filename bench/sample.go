package bench

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// takeTurn makes the block's request, if this launch has a part in it.
func (l *launch) takeTurn(ctx context.Context, b block, index, order int) error {
	if l.engine == nil || b.number >= l.quota[b.rung] {
		return nil
	}
	if err := l.stopped(ctx); err != nil {
		return err
	}
	cell := l.side.cells[b.rung]
	l.progress.beginTurn(l.side, b)
	sample, err := l.measure(ctx, b)
	if err != nil {
		return l.fail(ctx, err, cell)
	}
	sample.Cell, sample.Launch, sample.Block, sample.Order = cell, l.id, index, order
	if !b.prime {
		l.taken[cell]++
	}
	return l.log.AddSample(sample)
}

// promptFor and seedFor depend on the round and the number alone, so that all cells differ by
// their settings and not by their text, and every round brings new text.
func (l *launch) promptFor(rung, number int) (workloads.Prompt, error) {
	return l.prompts.At(l.Config.Contexts[rung], (l.round-1)*l.samplesPerLaunch()+number)
}

func (l *launch) seedFor(number int) uint32 {
	var key [32]byte
	_, _ = binary.Encode(key[:], binary.LittleEndian, []uint32{l.Config.Seed, uint32(l.round), uint32(number)}) // they fit
	return uint32(rand.NewChaCha8(key).Uint64() % math.MaxInt32)                                                // some engines read a seed as signed
}

// measure wakes the engine for one request.
func (l *launch) measure(ctx context.Context, b block) (results.Sample, error) {
	prompt, err := l.promptFor(b.rung, b.number)
	if err != nil {
		return results.Sample{}, err
	}
	request := engine.Request{
		Prompt: prompt.Tokens, Prefix: prompt.Prefix, MaxTokens: l.Config.Tokens,
		Temperature: l.Config.Temperature, Seed: l.seedFor(b.number), IgnoreEOS: true,
	}
	if b.prime { // without the task, which every sample then prefills alike
		request.Prompt, request.MaxTokens = prompt.Tokens[:prompt.Prefix+1], 1
	}
	process, isProcess := l.engine.(engine.Process)
	if isProcess {
		if b.prime && !b.down {
			l.peakOfLaunch = process.ResetPeakRSS() != nil
		}
		if err := process.Resume(); err != nil {
			return results.Sample{}, fmt.Errorf("the engine ended while it was idle (%w); see whether the system ran out of memory", err)
		}
	}
	sample, err := l.generate(ctx, request)
	if err != nil {
		return sample, err
	}
	sample.Number, sample.Prime, sample.Down, sample.Task, sample.FillerTokens = b.number, b.prime, b.down, prompt.Task, prompt.Filler
	if isProcess {
		if bytes, err := process.PeakRSS(); err == nil {
			sample.PeakRSS = &results.Peak{Bytes: bytes, OfLaunch: l.peakOfLaunch}
		}
	}
	return sample, l.suspend()
}

// generate times one request, and checks that the engine did what was asked.
func (l *launch) generate(ctx context.Context, request engine.Request) (results.Sample, error) {
	deliveries := make([]results.Delivery, 0, request.MaxTokens)
	output, made := make([]engine.Token, 0, request.MaxTokens), 0
	began := l.Clock()
	result, err := l.engine.Generate(ctx, request, func(d engine.Delivery) {
		at := l.Clock().Sub(began)
		deliveries = append(deliveries, results.Delivery{At: at, Tokens: d.Tokens, Steps: d.Steps, Drafted: d.Drafted, Accepted: d.Accepted})
		output, made = append(output, d.IDs...), made+d.Tokens
	})
	sample := results.Sample{
		Seed: request.Seed, PromptTokens: result.PromptTokens, CachedTokens: result.CachedTokens, Deliveries: deliveries,
		OutputHash: hashOf(output), Distinct: distinctShare(output),
		EnginePrefill: result.Prefill, EngineDecode: result.Decode, Reported: results.Memory(result.Memory),
	}
	switch {
	case err != nil:
		return sample, err
	case result.PromptTokens != len(request.Prompt):
		return sample, fmt.Errorf("the engine held %d of the prompt's %d tokens; give it a larger context", result.PromptTokens, len(request.Prompt))
	case made < request.MaxTokens:
		return sample, fmt.Errorf("the engine stopped after %d of %d tokens; it must ignore EOS and have room for the output", made, request.MaxTokens)
	}
	for _, d := range deliveries {
		if err := d.Check(l.side.settings.Draft); err != nil {
			return sample, fmt.Errorf("the engine's account is impossible: %w; correct the engine", err)
		}
	}
	return sample, nil
}

func hashOf(output []engine.Token) string {
	if len(output) == 0 {
		return ""
	}
	data, _ := binary.Append(nil, binary.LittleEndian, output) // the type has a fixed size
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// distinctShare returns the share of 4-grams that are distinct, which is low in a loop.
func distinctShare(output []engine.Token) *float64 {
	count := len(output) - 3
	if count < 1 {
		return nil
	}
	seen := make(map[[4]engine.Token]bool, count)
	for i := range count {
		seen[[4]engine.Token(output[i:])] = true
	}
	return new(float64(len(seen)) / float64(count))
}
