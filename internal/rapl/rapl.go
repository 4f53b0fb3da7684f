// Package rapl measures the power of the CPU packages from Linux's energy counters.
package rapl

import (
	"context"
	"sync"
	"time"

	"github.com/decodebench/decodebench/results"
)

const (
	// interval is far less than the two minutes in which a server's counter can wrap.
	interval = 10 * time.Second
	// shortestWindow keeps the error of a counter that moves once a millisecond to about 5%.
	shortestWindow = 20 * time.Millisecond
)

// A Monitor keeps a running total of energy. It is safe for concurrent use.
type Monitor struct {
	now  func() time.Time
	stop context.CancelFunc

	mu    sync.Mutex
	zones []zone
	total tally
}

// A tally is the running total at one moment.
type tally struct {
	at          time.Time
	microjoules uint64
	failures    int // reads that failed, each of which leaves a gap in the total
}

// Watch starts a monitor. If the counters are absent or unreadable, the error says what to do.
func Watch() (*Monitor, error) { return watch("/sys/class/powercap", time.Now, interval) }

func watch(root string, now func() time.Time, every time.Duration) (*Monitor, error) {
	zones, err := findZones(root)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	m := &Monitor{now: now, stop: stop, zones: zones}
	go func() {
		for ticks := time.Tick(every); ; {
			select {
			case <-ticks:
				m.read()
			case <-ctx.Done():
				return
			}
		}
	}()
	return m, nil
}

func (m *Monitor) read() tally {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.zones {
		used, err := m.zones[i].advance()
		if m.total.microjoules += used; err != nil {
			m.total.failures++
		}
	}
	m.total.at = m.now()
	return m.total
}

// Observe opens a window, and finish returns the mean power in it. Each only reads the counters.
// Power is nil if the window was too short, or if a counter failed or none moved.
func (m *Monitor) Observe() (finish func() results.Telemetry) {
	m.mu.Lock()
	failures := m.total.failures
	m.mu.Unlock()
	start := m.read()
	return func() results.Telemetry {
		end := m.read()
		elapsed, used := end.at.Sub(start.at), end.microjoules-start.microjoules
		if elapsed < shortestWindow || used == 0 || end.failures > failures {
			return results.Telemetry{}
		}
		return results.Telemetry{PowerW: new(float64(used) / 1e6 / elapsed.Seconds())}
	}
}

// MemoryInUse is never known: the CPU has no memory of its own.
func (m *Monitor) MemoryInUse(context.Context) (bytes int64, known bool) { return 0, false }

// Busy is always "": the counters cannot tell whose work they count.
func (m *Monitor) Busy(context.Context) string { return "" }

// Close stops the monitor. It may be called more than once.
func (m *Monitor) Close() error {
	m.stop()
	return nil
}
