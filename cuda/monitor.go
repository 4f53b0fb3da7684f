package cuda

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/decodebench/decodebench/internal/telemetry"
	"github.com/decodebench/decodebench/results"
)

const (
	interval = 200 * time.Millisecond // the driver has nothing new any sooner
	patience = time.Second            // for a fresh reading
)

// A Monitor samples the visible GPUs. If its nvidia-smi dies, figures are unknown from then on.
// It is safe for concurrent use.
type Monitor struct {
	smi    telemetry.Tool
	uuids  map[string]bool // of the cards watched
	feed   *telemetry.Feed
	stream *telemetry.Stream
}

// Watch starts one nvidia-smi, which runs until Close, and waits for its first reading.
// ctx bounds only that wait. It is an error if there is no GPU to watch.
func Watch(ctx context.Context) (*Monitor, error) {
	smi := telemetry.Find("nvidia-smi", installDirs())
	if smi == "" {
		return nil, errors.New("nvidia-smi was not found; install the NVIDIA driver, or add its folder to PATH")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	gpus, err := inventory(ctx, smi)
	if err != nil {
		return nil, err
	}
	if len(gpus) == 0 {
		return nil, errors.New("no NVIDIA GPU is visible; check `nvidia-smi -L` and CUDA_VISIBLE_DEVICES")
	}
	m := &Monitor{smi: smi, uuids: map[string]bool{}, feed: telemetry.NewFeed()}
	cards := map[int]bool{}
	for _, g := range gpus {
		m.uuids[g.uuid], cards[g.Index] = true, true
	}
	if err := m.start(ctx, cards); err != nil {
		return nil, withRemedy(err)
	}
	return m, nil
}

func (m *Monitor) start(ctx context.Context, cards map[int]bool) error {
	_, fields, err := query(ctx, m.smi, sampleFields)
	if err != nil {
		return err
	}
	rounds, flowing := collector{cards: cards}, make(chan struct{})
	announce := sync.OnceFunc(func() { close(flowing) })
	m.stream, err = m.smi.Stream(func(line string) {
		if readings := rounds.read(line); readings != nil {
			m.feed.Add(telemetry.Round{At: time.Now(), Readings: readings})
			announce()
		}
	}, append(queryFlags(fields), fmt.Sprintf("--loop-ms=%d", interval.Milliseconds()))...)
	if err != nil {
		return err
	}
	running, cancel := m.stream.While(ctx)
	defer cancel()
	select {
	case <-flowing:
		return nil
	case <-running.Done():
		m.stream.Close()
		if ctx.Err() != nil {
			return fmt.Errorf("nvidia-smi gave no reading: %w", ctx.Err())
		}
		return errors.New("nvidia-smi stopped as soon as it was asked to keep sampling")
	}
}

// Observe opens a window, and finish returns what the GPUs did in it. Neither blocks.
// A figure is nil if no reading of it fell in the window.
func (m *Monitor) Observe() (finish func() results.Telemetry) { return m.feed.Observe() }

// MemoryInUse returns the memory that all processes hold on the visible cards. It waits up to a
// second for a fresh reading. Devices with unified memory do not report it.
func (m *Monitor) MemoryInUse(ctx context.Context) (bytes int64, known bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	round, _ := m.next(ctx)
	if total := round.Memory(); total != nil {
		return *total, true
	}
	return 0, false
}

func (m *Monitor) next(ctx context.Context) (telemetry.Round, bool) {
	ctx, cancel := m.stream.While(ctx)
	defer cancel()
	return m.feed.Next(ctx)
}

// Close ends nvidia-smi. It may be called more than once.
func (m *Monitor) Close() error {
	m.stream.Close()
	return nil
}
