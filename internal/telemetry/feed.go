// Package telemetry runs the tools that report on devices, and sums up their readings over a window.
package telemetry

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/decodebench/decodebench/results"
)

// A Reading is what one device reported at one moment. A nil figure is unknown.
type Reading struct {
	Device       int
	MemoryBytes  *int64
	Utilization  *float64 // 0 to 1
	ClockMHz     *float64
	TemperatureC *float64
	PowerW       *float64
	PowerSpan    time.Duration // how far back PowerW averages
	Working      bool
	Throttled    []string
}

// A Round is a reading of every device, taken together.
type Round struct {
	At       time.Time
	Readings []Reading
}

// Memory returns the bytes in use over the devices that report theirs, or nil if none does.
func (r Round) Memory() *int64 {
	var total *int64
	for _, reading := range r.Readings {
		if reading.MemoryBytes != nil {
			if total == nil {
				total = new(int64)
			}
			*total += *reading.MemoryBytes
		}
	}
	return total
}

// A Feed passes rounds to whoever is watching. It is a list that points forward only, so a round
// is kept just while a window holds an earlier link, and a window never finished leaks nothing.
type Feed struct{ last atomic.Pointer[link] }

type link struct {
	round Round
	next  *link
	ready chan struct{} // closed once round and next are set
}

// NewFeed returns an empty feed.
func NewFeed() *Feed {
	f := &Feed{}
	f.last.Store(&link{ready: make(chan struct{})})
	return f
}

// Add publishes a round. Any number of goroutines may call it.
func (f *Feed) Add(round Round) {
	next := &link{ready: make(chan struct{})}
	l := f.last.Swap(next)
	l.round, l.next = round, next
	close(l.ready)
}

// Next waits for the next round. It returns false if ctx ends first.
func (f *Feed) Next(ctx context.Context) (Round, bool) {
	l := f.last.Load()
	select {
	case <-l.ready:
		return l.round, true
	case <-ctx.Done():
		return Round{}, false
	}
}

// Observe opens a window; finish sums up the rounds taken since. Neither blocks.
func (f *Feed) Observe() (finish func() results.Telemetry) {
	first, start := f.last.Load(), time.Now()
	return func() results.Telemetry {
		var rounds []Round
		for l := first; ; l = l.next {
			select {
			case <-l.ready:
				rounds = append(rounds, l.round)
			default:
				return Summarize(start, rounds)
			}
		}
	}
}
