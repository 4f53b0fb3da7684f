package bench

import (
	"cmp"
	"context"
	"time"

	"github.com/decodebench/decodebench/internal/host"

	"github.com/decodebench/decodebench/results"
)

// A Device is the hardware behind a backend.
type Device struct {
	Memory  int64   // free for engines, or 0 if unknown
	Monitor Monitor // nil if it cannot be watched
}

// A Monitor watches a backend's hardware.
type Monitor interface {
	// Observe opens a window, and finish says what the hardware did in it. Neither blocks.
	Observe() (finish func() results.Telemetry)
	// MemoryInUse returns what all processes hold on the device now.
	MemoryInUse(ctx context.Context) (bytes int64, known bool)
	// Busy says who is using the device, or "" if nobody is.
	Busy(ctx context.Context) string
}

// monitorOf returns nil for an attached server, which may be on another machine.
func (p *Plan) monitorOf(s *side) Monitor {
	if s.engine.Attached {
		return nil
	}
	return p.Devices[s.settings.Backend].Monitor
}

// busyDevices asks while none of our engines runs, so that whatever it finds is someone else's.
func (r *run) busyDevices(ctx context.Context, sides []*side) map[string]string {
	busy := map[string]string{}
	for _, s := range sides {
		if _, asked := busy[s.settings.Backend]; !asked && r.monitorOf(s) != nil {
			busy[s.settings.Backend] = r.monitorOf(s).Busy(ctx)
		}
	}
	return busy
}

// deviceUse tells a launch's device memory from the rest, as the driver gives only the total.
type deviceUse struct {
	before, after int64 // in use around the launch's loading
	others        int64 // in use by everything else, once the whole group is loaded
	known         bool
}

// aroundLoading runs load, and notes what that adds to the device's memory.
func (l *launch) aroundLoading(ctx context.Context, load func() error) error {
	monitor := l.monitorOf(l.side)
	if monitor == nil {
		return load()
	}
	before, knownBefore := monitor.MemoryInUse(ctx)
	err := load()
	after, knownAfter := monitor.MemoryInUse(ctx)
	l.device = deviceUse{before: before, after: after, known: knownBefore && knownAfter && after > before}
	return err
}

func shareOutDevices(launches []*launch) {
	for i, l := range launches {
		l.device.others = l.device.before
		for _, later := range launches[i+1:] {
			if later.engine != nil && later.side.settings.Backend == l.side.settings.Backend {
				l.device.others += later.device.after - later.device.before
			}
		}
	}
}

// peak returns the launch's part of the most that was in use during a sample.
func (d deviceUse) peak(t results.Telemetry) *results.Peak {
	switch {
	case !d.known:
		return nil
	case t.MemoryBytes == nil || *t.MemoryBytes <= d.others: // no reading fell in the sample
		return &results.Peak{Bytes: d.after - d.before, OfLaunch: true}
	default:
		return &results.Peak{Bytes: *t.MemoryBytes - d.others}
	}
}

// isLong reports whether a sample is worth a reading of the bandwidth to itself. On a shared host
// that can halve within seconds, but a reading takes some tenths of one.
func isLong(s results.Sample) bool {
	return len(s.Deliveries) > 0 && s.Deliveries[len(s.Deliveries)-1].At >= 2*time.Second
}

// bandwidthFor measures the host's bandwidth if that may be what limits a cell, and otherwise returns 0.
func (p *Plan) bandwidthFor(cell int) float64 {
	c := p.cells[cell]
	if p.Bandwidth == nil || c.Backend != "cpu" || c.Attached || c.StepBytes == nil || *c.StepBytes < host.CacheBytes() {
		return 0
	}
	return *cmp.Or(p.Bandwidth(), new(0.0))
}
