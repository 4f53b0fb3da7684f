package telemetry

import (
	"encoding/json"
	"testing"
	"time"
)

func asJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestSummarize(t *testing.T) {
	start := time.Now()
	at := func(ms int, readings ...Reading) Round {
		return Round{At: start.Add(time.Duration(ms) * time.Millisecond), Readings: readings}
	}
	card := func(device int, utilization, clock, watts float64, memory int64) Reading {
		return Reading{
			Device: device, Utilization: &utilization, ClockMHz: &clock, PowerW: &watts, MemoryBytes: &memory,
			Working: utilization > 0,
		}
	}
	slow := func(watts float64) Reading { return Reading{PowerW: &watts, PowerSpan: time.Second} }
	for name, test := range map[string]struct {
		rounds []Round
		want   string
	}{
		"no readings":       {nil, `{}`},
		"nothing known":     {[]Round{at(1, Reading{Working: true})}, `{}`},
		"before the window": {[]Round{at(-1, card(0, 1, 1, 1, 1))}, `{}`},
		"an idle card adds memory but no power": {
			[]Round{
				at(100, card(0, 0, 200, 20, 1), card(1, 0.25, 1000, 100, 10), card(2, 0.5, 1500, 200, 30)),
				at(300, card(0, 0, 200, 20, 1), card(1, 0.25, 1000, 120, 25), card(2, 1, 1700, 300, 20)),
			},
			`{"memory_bytes":46,"utilization":0.75,"clock_mhz":1600,"power_w":360}`,
		},
		"a card that worked for a moment is not at work": {
			[]Round{
				at(1, card(0, 1, 9, 100, 0), card(1, 0.5, 9, 20, 1)),
				at(2, card(0, 1, 9, 100, 0), card(1, 0, 9, 20, 1)),
				at(3, card(0, 1, 9, 100, 0), card(1, 0, 9, 20, 1)),
			},
			`{"memory_bytes":1,"utilization":1,"clock_mhz":9,"power_w":100}`,
		},
		"no partial sum of power": {
			[]Round{at(1, Reading{Working: true, PowerW: new(90.0)}, Reading{Device: 1, Working: true})}, `{}`,
		},
		"no power of zero": {[]Round{at(1, Reading{PowerW: new(0.0)})}, `{}`},
		"MIG at work outranks an idle card": {
			[]Round{at(1, card(0, 0, 200, 20, 1), Reading{Device: 1, Working: true, ClockMHz: new(1900.0), PowerW: new(300.0)})},
			`{"memory_bytes":1,"clock_mhz":1900,"power_w":300}`,
		},
		"a mean that reaches back too far": {[]Round{at(900, slow(50))}, `{}`},
		"a mean that fits":                 {[]Round{at(900, slow(50)), at(1100, slow(200))}, `{"power_w":200}`},
		"the hottest, and each reason once": {
			[]Round{
				at(1, Reading{TemperatureC: new(80.0), Throttled: []string{"b", "a"}}),
				at(2, Reading{TemperatureC: new(70.0), Throttled: []string{"b"}}),
			},
			`{"temperature_c":80,"throttled":["a","b"]}`,
		},
	} {
		if got := asJSON(Summarize(start, test.rounds)); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}
