package metal

import (
	"context"
	"time"

	"github.com/decodebench/decodebench/internal/telemetry"
)

// Each reading starts processes, so a window gets two early ones, in case it is short, and then few.
const (
	firstInterval = 250 * time.Millisecond
	interval      = time.Second
	pollTimeout   = 5 * time.Second
)

// poll takes readings while a window is open, and runs nothing otherwise.
func (m *Monitor) poll(ctx context.Context) {
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.opened:
			m.sample(ctx, true)
			sleep(ctx, firstInterval) // however fast the windows come
			due = time.After(0)
		case <-due:
			if m.windows.Load() > 0 && len(m.opened) == 0 { // a new window starts afresh
				m.sample(ctx, false)
				due = time.After(interval)
			}
		}
	}
}

func (m *Monitor) sample(ctx context.Context, first bool) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	round := m.read(ctx)
	if first { // utilisation is a mean over time past, here time before the window
		for i := range round.Readings {
			round.Readings[i].Utilization = nil
		}
	}
	m.feed.Add(round)

	at := time.Now()
	var throttled []string
	if level := m.system.thermalPressure(ctx); level != "" && level != "nominal" {
		throttled = append(throttled, level+" thermal pressure")
	}
	if m.intel && m.system.speedLimit(ctx) != "" {
		throttled = append(throttled, "CPU speed limit")
	}
	if first && m.system.powerMode(ctx) == "low" {
		throttled = append(throttled, "low-power mode")
	}
	if throttled != nil {
		m.feed.Add(telemetry.Round{At: at, Readings: []telemetry.Reading{{Throttled: throttled}}})
	}
}

// read dates a round by when ioreg was started, so that it falls in no window opened later.
func (m *Monitor) read(ctx context.Context) telemetry.Round {
	at := time.Now()
	return telemetry.Round{At: at, Readings: readings(m.system.accelerators(ctx))}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
