package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
)

func (l *launch) generate(ctx context.Context, request engine.Request) (results.Sample, int, error) {
	return l.time(ctx, l.engine.Generate, request)
}

// samplerOf returns what makes the requests of a rung's samples.
func (l *launch) samplerOf(rung int) engine.GenerateFunc {
	if l.Sample == nil {
		return l.engine.Generate
	}
	return func(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
		return l.Sample(ctx, l.side.cells[rung], l.engine, request, deliver)
	}
}

// time times one request, and returns it with the number of tokens made. The callback is the
// measurement, so it does little but read the clock.
func (l *launch) time(ctx context.Context, generate engine.GenerateFunc, request engine.Request) (sample results.Sample, made int, err error) {
	ctx, dog := l.watch(ctx, "generating", len(request.Prompt)+len(request.Text)/3)
	defer dog.stop()
	monitor, telemetry := l.monitorOf(l.side), func() results.Telemetry { return results.Telemetry{} }
	deliveries, out := make([]results.Delivery, 0, request.MaxTokens), output{ids: make([]engine.Token, 0, request.MaxTokens)}

	began := l.Clock()
	result, err := generate(ctx, request, func(d engine.Delivery) {
		deliveries = append(deliveries, results.Delivery{At: l.Clock().Sub(began), Tokens: d.Tokens, Steps: d.Steps, Drafted: d.Drafted, Accepted: d.Accepted})
		out.add(d)
		dog.feed()
		if monitor != nil && len(deliveries) == 1 {
			telemetry = sync.OnceValue(monitor.Observe())
		}
		if made += d.Tokens; made >= request.MaxTokens { // the engine may take a while yet to return
			telemetry()
		}
	})
	sample = results.Sample{
		Seed: request.Seed, PromptTokens: result.PromptTokens, CachedTokens: result.CachedTokens, Stopped: result.Stopped,
		Deliveries: deliveries, Totals: (*results.Totals)(result.Totals), Telemetry: telemetry(),
		EnginePrefill: result.Prefill, EngineDecode: result.Decode, Reported: results.Memory(result.Memory),
	}
	if err != nil || len(deliveries) == 0 {
		return sample, 0, err
	}
	if len(result.Recount) == len(deliveries) {
		made = 0
		for i, tokens := range result.Recount {
			deliveries[i].Tokens, made = tokens, made+tokens
		}
	}
	sample.OutputHash, sample.Distinct, sample.PeakDevice = out.hash(), out.distinctShare(made), l.device.peak(sample.Telemetry)
	if request.Grammar != nil {
		sample.Valid = new(l.calls.Check(cmp.Or(result.Text, string(out.text))) == nil)
	}
	if err := sample.Check(results.Count(l.side.settings.Draft)); err != nil {
		return sample, made, fmt.Errorf("the engine's account is impossible: %w; check its draft settings", err)
	}
	return sample, made, nil
}
