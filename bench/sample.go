package bench

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
)

const (
	// settleTime lets an engine that cannot be suspended go quiet before another's turn.
	settleTime = 100 * time.Millisecond
	// mostAttempts is how many tasks are tried when the model's own output spoils a sample.
	mostAttempts = 5
)

// takeTurn makes the block's request, if this launch has a part in it.
func (l *launch) takeTurn(ctx context.Context, b block, index, order int) error {
	if l.engine == nil || b.number >= l.quota[b.rung] || l.retired[l.side.cells[b.rung]] {
		return nil
	}
	if err := l.stopped(ctx); err != nil {
		return err
	}
	cell := l.side.cells[b.rung]
	l.progress.beginTurn(l.side, b)
	samples, err := l.whileAwake(ctx, b)
	if errors.Is(err, engine.ErrTooLarge) {
		return l.fail(ctx, err, l.living(b.rung)...)
	} else if err != nil {
		return l.fail(ctx, err, cell)
	}
	if last := len(samples) - 1; last >= 0 && (b.prime || isLong(samples[last])) {
		samples[last].BandwidthGBps = l.bandwidthFor(cell)
	}
	for _, sample := range samples {
		sample.Cell, sample.Launch, sample.Block, sample.Order = cell, l.id, index, order
		sample.Number, sample.Prime, sample.Down = b.number, b.prime, b.down
		if len(sample.Deliveries) == 0 { // a prime's one token may have been EOS
			continue
		}
		if err := l.log.AddSample(sample); err != nil {
			return err
		}
	}
	if !b.prime {
		l.taken[cell]++
	}
	return nil
}

// whileAwake wakes the engine for a block's work, and notes the memory that it took.
func (l *launch) whileAwake(ctx context.Context, b block) (samples []results.Sample, err error) {
	if previous := l.group.last; previous != nil && previous != l && !previous.suspends {
		time.Sleep(settleTime)
	}
	l.group.last = l
	process, _ := l.engine.(engine.Process)
	if l.suspends {
		if b.prime && !b.down {
			l.peakOfLaunch = process.ResetPeakRSS() != nil
		}
		if err := process.Resume(); err != nil {
			return nil, fmt.Errorf("the engine ended while it was idle (%w); see whether the system ran out of memory", err)
		}
	}
	if b.prime {
		samples, err = l.prime(ctx, b)
	} else {
		samples, err = l.measure(ctx, b)
	}
	if err != nil {
		return nil, err
	}
	if l.suspends && len(samples) > 0 {
		if bytes, err := process.PeakRSS(); err == nil {
			samples[len(samples)-1].PeakRSS = &results.Peak{Bytes: bytes, OfLaunch: l.peakOfLaunch}
		}
	}
	return samples, l.suspend()
}

func (l *launch) suspend() error {
	process, ok := l.engine.(engine.Process)
	if !ok {
		return nil
	}
	err := process.Suspend()
	if l.suspends = err == nil; errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// prime prefills the document without a task, which every sample then prefills alike.
func (l *launch) prime(ctx context.Context, b block) ([]results.Sample, error) {
	if l.prompter.lengths[b.rung] == 0 {
		return l.calibrate(ctx, b.rung)
	}
	prompt, err := l.promptOf(l.prompter.lengths[b.rung], b.number)
	if err != nil {
		return nil, err
	}
	request := l.request(prompt.Tokens[:prompt.Prefix+1], prompt.Prefix)
	sample, _, err := l.generate(ctx, request)
	if l.pinned = 0; err == nil && l.side.workload.Turns && !b.down {
		sample.Turn, err = l.saveAndRestore(ctx, request)
	}
	if errors.Is(err, engine.ErrSpoiled) { // the document is in the cache all the same
		return nil, nil
	}
	sample.Task, sample.FillerTokens = prompt.Task, l.fillerTokens(prompt, b.rung)
	return []results.Sample{sample}, err
}

// measure takes a sample. Where the model's own output makes it useless, it tries another task and
// seed. In a sweep, plain cells retake a loop just as draft cells do, so that all write the same text.
func (l *launch) measure(ctx context.Context, b block) (samples []results.Sample, _ error) {
	mindsLoops := l.side.settings.Draft > 0 || slices.Max(l.Config.Drafts) > 0 && l.side.settings.Draft == 0 && !l.comparing()
	for attempt := 0; ; attempt++ {
		sample, err := l.attempt(ctx, b, attempt)
		mayRetry := attempt+1 < mostAttempts
		switch {
		case errors.Is(err, engine.ErrSpoiled) && mayRetry:
		case err == nil && sample.Loops() && mindsLoops && mayRetry:
			sample.Retaken = true
			samples = append(samples, sample)
		default:
			return append(samples, sample), err
		}
	}
}

// attempt generates once, and checks that the engine did what was asked.
func (l *launch) attempt(ctx context.Context, b block, attempt int) (results.Sample, error) {
	prompt, err := l.promptOf(l.prompter.lengths[b.rung], b.number+attempt*l.prompter.Tasks()/mostAttempts)
	if err != nil {
		return results.Sample{}, err
	}
	request := l.request(prompt.Tokens, prompt.Prefix)
	request.MaxTokens, request.Seed, request.Grammar = l.Config.Tokens, l.seedFor(b.number, attempt), l.side.workload.Grammar
	generate := l.samplerOf(b.rung)
	if l.side.workload.Turns {
		if generate, err = l.turnsOf(ctx, prompt, generate); err != nil {
			return results.Sample{}, err
		}
	}
	sample, made, err := l.time(ctx, generate, request)
	sample.Task, sample.FillerTokens = prompt.Task, l.fillerTokens(prompt, b.rung)
	if l.side.workload.Turns {
		sample.Turn = &results.Turn{Held: prompt.Prefix * sample.PromptTokens / len(prompt.Tokens)}
	}
	if request.Grammar != nil && made > 0 { // a call is as long as it is
		request.MaxTokens, sample.Stopped = made, false
	}
	return sample, cmp.Or(err, l.checkHeld(sample.PromptTokens, l.Config.Contexts[b.rung]), checkLength(made, request.MaxTokens, sample.Stopped))
}

// checkLength allows a short reply only from an engine that cannot ignore EOS, and not by much.
func checkLength(made, asked int, stopped bool) error {
	switch {
	case made >= asked || stopped && 2*made > asked:
		return nil
	case stopped:
		return engine.Mark(fmt.Errorf("the engine stopped early, after %d of %d tokens, and cannot ignore EOS; lower --tokens, or use another workload", made, asked), engine.ErrSpoiled)
	default:
		return fmt.Errorf("the engine stopped after %d of %d tokens; it must ignore EOS and have room for the output", made, asked)
	}
}

// seedFor is shared by all cells, as the task is.
func (l *launch) seedFor(number, attempt int) uint32 {
	var key [32]byte
	_, _ = binary.Encode(key[:], binary.LittleEndian, []uint32{l.seed, uint32(l.round), uint32(number), uint32(attempt)}) // they fit
	return uint32(rand.NewChaCha8(key).Uint64() % math.MaxInt32)                                                          // some engines read a seed as signed
}
