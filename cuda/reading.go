package cuda

import (
	"slices"
	"strconv"
	"time"

	"github.com/decodebench/decodebench/internal/telemetry"
)

var sampleFields = []string{
	"index", "memory.used", "utilization.gpu", "clocks.current.sm", "temperature.gpu",
	"power.draw", "power.draw.instant", reasonsField,
}

const (
	// workingUtilization is low, as a model split over eight cards keeps each busy an eighth of the time.
	workingUtilization = 0.05
	instantPowerSpan   = 100 * time.Millisecond // even the instant figure is a short mean
	averagePowerSpan   = time.Second
)

// NVML's reasons for a lowered clock. The others are settings that the user chose.
const (
	reasonIdle            = 0x01
	reasonPowerCap        = 0x04
	reasonSlowdown        = 0x08 // also set with either of the last two
	reasonSoftwareThermal = 0x20
	reasonHardwareThermal = 0x40
	reasonPowerBrake      = 0x80
)

func (r row) reading() telemetry.Reading {
	reading := telemetry.Reading{
		Device: r.index(), MemoryBytes: size(r["memory.used"]), ClockMHz: number(r["clocks.current.sm"]),
		TemperatureC: number(r["temperature.gpu"]), PowerW: number(r["power.draw.instant"]), PowerSpan: instantPowerSpan,
	}
	if reading.PowerW == nil {
		reading.PowerW, reading.PowerSpan = number(r["power.draw"]), averagePowerSpan
	}
	reasons, err := strconv.ParseUint(r[reasonsField], 0, 64)
	if percent := number(r["utilization.gpu"]); percent != nil {
		reading.Utilization = new(*percent / 100)
		reading.Working = *reading.Utilization >= workingUtilization
	} else {
		reading.Working = err == nil && reasons&reasonIdle == 0
	}
	if reading.Working { // an idle card may say that its power is capped
		reading.Throttled = throttles(reasons)
	}
	return reading
}

func throttles(reasons uint64) []string {
	var names []string
	if reasons&reasonPowerCap != 0 {
		names = append(names, "power cap")
	}
	if reasons&(reasonSoftwareThermal|reasonHardwareThermal) != 0 {
		names = append(names, "thermal slowdown")
	}
	if reasons&reasonPowerBrake != 0 {
		names = append(names, "power brake")
	}
	if reasons&(reasonSlowdown|reasonHardwareThermal|reasonPowerBrake) == reasonSlowdown {
		names = append(names, "hardware slowdown")
	}
	return names
}

// A collector gathers nvidia-smi's lines, one for each card, into rounds.
type collector struct {
	cards   map[int]bool // the indexes to keep
	table   table
	pending []telemetry.Reading
}

// read returns a round once it has every card. One that lacks a card is dropped, as its sums would be short.
func (c *collector) read(line string) []telemetry.Reading {
	r := c.table.read(line)
	if r == nil || !c.cards[r.index()] {
		return nil
	}
	if slices.ContainsFunc(c.pending, func(p telemetry.Reading) bool { return p.Device >= r.index() }) {
		c.pending = nil
	}
	if c.pending = append(c.pending, r.reading()); len(c.pending) < len(c.cards) {
		return nil
	}
	round := c.pending
	c.pending = nil
	return round
}
