package telemetry

import (
	"context"
	"sync"
	"testing"
	"time"
)

func TestWindowsSeeOnlyTheirOwnRounds(t *testing.T) {
	feed := NewFeed()
	add := func(clock float64) { feed.Add(Round{At: time.Now(), Readings: []Reading{{ClockMHz: &clock}}}) }
	add(1000)
	outer := feed.Observe()
	add(10)
	inner := feed.Observe()
	add(30)
	if got := asJSON(inner()); got != `{"clock_mhz":30}` {
		t.Errorf("inner window: %s", got)
	}
	var adders sync.WaitGroup
	for range 8 {
		adders.Go(func() { add(70) })
	}
	adders.Wait()
	if got := asJSON(outer()); got != `{"clock_mhz":60}` {
		t.Errorf("outer window: %s", got)
	}
	if got := asJSON(feed.Observe()()); got != `{}` {
		t.Errorf("empty window: %s", got)
	}
}

func TestNextIsNeverStale(t *testing.T) {
	feed := NewFeed()
	feed.Add(Round{At: time.Now()})
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if round, ok := feed.Next(ctx); ok {
		t.Errorf("got %v", round)
	}
}

func TestLoad(t *testing.T) {
	for _, test := range []struct {
		utilizations []float64
		want         string
	}{
		{nil, ""},
		{[]float64{0.9}, ""},
		{[]float64{0.9, 0.9, 0.1, 0.9}, ""},
		{[]float64{0.9, 0.6}, "other processes keep it 60% busy"},
	} {
		left := test.utilizations
		next := func(context.Context) (Round, bool) {
			if len(left) == 0 {
				return Round{}, false
			}
			round := Round{Readings: []Reading{{Utilization: new(0.0)}, {Utilization: &left[0]}}}
			left = left[1:]
			return round, true
		}
		if got := Load(t.Context(), next, 0.2); got != test.want {
			t.Errorf("%v: got %q, want %q", test.utilizations, got, test.want)
		}
	}
}
