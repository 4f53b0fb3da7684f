package metal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/decodebench/decodebench/internal/telemetry"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

const (
	patience = time.Second // for a fresh reading
	// A desktop alone stays under these.
	desktopMemory      = 4 << 30
	desktopUtilization = 0.3
	// settleTime is how long the traces of an engine that has ended get to fade.
	settleTime = 1500 * time.Millisecond
)

// A Monitor samples a Mac's GPUs. It is safe for concurrent use.
type Monitor struct {
	system system
	intel  bool
	feed   *telemetry.Feed
	power  *telemetry.Stream // nil without root

	windows atomic.Int64  // how many are open
	opened  chan struct{} // wakes the poller
	stop    context.CancelFunc
	poller  sync.WaitGroup
}

// Watch starts a monitor, which runs until Close; ctx bounds only its start. As root it also runs
// powermetrics. It is an error if there is no GPU to watch.
func Watch(ctx context.Context) (*Monitor, error) { return thisSystem().watch(ctx) }

func (s system) watch(ctx context.Context) (*Monitor, error) {
	ioreg := s.find("ioreg")
	if ioreg == "" {
		return nil, errors.New("ioreg was not found; the metal backend needs macOS")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	const remedy = "check `ioreg -r -c IOAccelerator`; a sandbox or a virtual machine may hide the GPU"
	out, err := ioreg.Run(ctx, ioregFlags...)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, remedy)
	}
	accelerators := parseAccelerators(out)
	if len(accelerators) == 0 {
		return nil, errors.New("ioreg lists no GPU; " + remedy)
	}

	m := &Monitor{system: s, intel: accelerators[0].cores == 0, feed: telemetry.NewFeed(), opened: make(chan struct{}, 1)}
	if s.root && !m.intel {
		var log powerLog
		// If it does not start, only its figures are unknown.
		m.power, _ = s.find("powermetrics").Stream(func(line string) {
			if reading, ok := log.read(line); ok {
				m.feed.Add(telemetry.Round{At: time.Now(), Readings: []telemetry.Reading{reading}})
			}
		}, powermetricsFlags...)
	}
	polling, stop := context.WithCancel(context.Background())
	m.stop = stop
	m.poller.Go(func() { m.poll(polling) })
	return m, nil
}

// Observe opens a window, and finish returns what the GPU did in it. Neither blocks. A figure is
// nil if no reading of it fell in the window. Polling goes on until finish is called, or Close.
func (m *Monitor) Observe() (finish func() results.Telemetry) {
	summarize := m.feed.Observe()
	m.windows.Add(1)
	select {
	case m.opened <- struct{}{}:
	default:
	}
	return sync.OnceValue(func() results.Telemetry {
		m.windows.Add(-1)
		return summarize()
	})
}

// MemoryInUse returns the memory that the GPU has resident for all processes, read afresh within a second.
func (m *Monitor) MemoryInUse(ctx context.Context) (bytes int64, known bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if total := m.read(ctx).Memory(); total != nil {
		return *total, true
	}
	return 0, false
}

// Busy says how others are using the GPU, in a clause such as "other processes keep it 80% busy",
// or returns "" if it finds no sign of them. Every process counts as another, so call it while no
// engine of one's own is running.
func (m *Monitor) Busy(ctx context.Context) string {
	settling, cancel := context.WithTimeout(ctx, settleTime)
	defer cancel()
	next := func(ctx context.Context) (telemetry.Round, bool) {
		sleep(ctx, firstInterval)
		round := m.read(ctx)
		return round, len(round.Readings) > 0
	}
	if clause := telemetry.Load(settling, next, desktopUtilization); clause != "" {
		return clause
	}
	if bytes, _ := m.MemoryInUse(ctx); bytes > desktopMemory {
		return fmt.Sprintf("other processes hold %s of its memory", units.Bytes(bytes))
	}
	return ""
}

// Close stops polling and ends powermetrics. It may be called more than once.
func (m *Monitor) Close() error {
	m.stop()
	m.poller.Wait()
	if m.power != nil {
		m.power.Close()
	}
	return nil
}
