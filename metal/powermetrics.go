package metal

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/telemetry"
)

// powermetricsFlags ask for a sample every 250 ms, a line at a time.
var powermetricsFlags = []string{"--samplers", "cpu_power,gpu_power", "-i", "250", "-b", "1"}

var (
	sampleHeading = regexp.MustCompile(`^\*\*\* Sampled system activity .*\(([\d.]+ms) elapsed\)`)
	gpuPower      = regexp.MustCompile(`^GPU Power: ([\d.]+) mW`)
	gpuClock      = regexp.MustCompile(`^GPU (?:HW )?active frequency: ([\d.]+) MHz`)
)

// A powerLog reads the text of powermetrics on Apple silicon, a line at a time.
type powerLog struct {
	span time.Duration // that the current sample covers; 0 once its power is read, which it gives twice
}

// read gives each figure at once: waiting for the next heading would date it a whole sample late.
func (p *powerLog) read(line string) (r telemetry.Reading, ok bool) {
	if strings.HasPrefix(line, "*** Sampled") {
		p.span, _ = time.ParseDuration(capture(sampleHeading, line))
	} else if milliwatts, err := strconv.ParseFloat(capture(gpuPower, line), 64); err == nil && p.span > 0 {
		r.PowerW, r.PowerSpan, p.span = new(milliwatts/1000), p.span, 0
	} else if clock, err := strconv.ParseFloat(capture(gpuClock, line), 64); err == nil && clock > 0 {
		r.ClockMHz = &clock
	}
	return r, r.PowerW != nil || r.ClockMHz != nil
}
