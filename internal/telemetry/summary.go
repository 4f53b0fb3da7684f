package telemetry

import (
	"maps"
	"slices"
	"time"

	"github.com/decodebench/decodebench/results"
)

// A mean averages the figures that are known.
type mean struct{ sum, count float64 }

func (m *mean) add(figure *float64) {
	if figure != nil {
		m.sum, m.count = m.sum+*figure, m.count+1
	}
}

func (m mean) value() *float64 {
	if m.count == 0 {
		return nil
	}
	return new(m.sum / m.count)
}

// A history is what one device did in a window.
type history struct {
	utilization, clock, power mean
	working, idle             int // readings of each kind
}

// atWork passes over a card that only drew a frame of the desktop now and then.
func (h *history) atWork() bool { return h.working > 0 && h.working >= h.idle }

// Summarize sums up the rounds taken at or after start. A power figure counts only if all the
// time that it averages is in the window too.
func Summarize(start time.Time, rounds []Round) results.Telemetry {
	var t results.Telemetry
	byDevice := map[int]*history{}
	for _, round := range rounds {
		if round.At.Before(start) {
			continue
		}
		t.MemoryBytes = larger(t.MemoryBytes, round.Memory())
		for _, r := range round.Readings {
			if byDevice[r.Device] == nil {
				byDevice[r.Device] = &history{}
			}
			byDevice[r.Device].add(r, round.At.Sub(start))
			t.TemperatureC = larger(t.TemperatureC, r.TemperatureC)
			t.Throttled = append(t.Throttled, r.Throttled...)
		}
	}
	slices.Sort(t.Throttled)
	t.Throttled = slices.Compact(t.Throttled)

	var devices []*history
	for _, index := range slices.Sorted(maps.Keys(byDevice)) {
		devices = append(devices, byDevice[index])
	}
	if len(devices) > 0 {
		h := busiest(devices)
		t.Utilization, t.ClockMHz, t.PowerW = h.utilization.value(), h.clock.value(), power(devices)
	}
	return t
}

func (h *history) add(r Reading, elapsed time.Duration) {
	h.utilization.add(r.Utilization)
	h.clock.add(r.ClockMHz)
	if r.PowerSpan <= elapsed {
		h.power.add(r.PowerW)
	}
	if r.Working {
		h.working++
	} else if r.Utilization != nil {
		h.idle++
	}
}

// busiest prefers a device at work, since one that is split by MIG reports no utilisation.
func busiest(devices []*history) *history {
	rank := func(h *history) float64 {
		score := h.utilization.sum / max(1, h.utilization.count)
		if h.atWork() {
			score += 2
		}
		return score
	}
	best := devices[0]
	for _, h := range devices {
		if rank(h) > rank(best) {
			best = h
		}
	}
	return best
}

// power sums the devices at work; a lone device is taken to be. A partial sum would flatter
// tokens per joule, so it is nil if any of them gave no figure.
func power(devices []*history) *float64 {
	var total mean
	for _, h := range devices {
		if len(devices) > 1 && !h.atWork() {
			continue
		}
		if h.power.count == 0 {
			return nil
		}
		total.add(h.power.value())
	}
	if total.sum <= 0 {
		return nil
	}
	return &total.sum
}

func larger[T int64 | float64](a, b *T) *T {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}
