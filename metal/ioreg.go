package metal

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/internal/telemetry"
)

// workingUtilization is what sets a Mac's GPU at work apart from a second, idle one.
const workingUtilization = 0.05

var (
	utilizationStatistic = regexp.MustCompile(`"Device Utilization %"=(\d+)`)
	// The first is Apple's and the second AMD's. "Alloc system memory" is not what is resident: it
	// can be as large as the whole machine's memory.
	memoryStatistic = regexp.MustCompile(`"(?:In use system memory|inUseVidMemoryBytes)"=(\d+)`)
)

// An accelerator is a GPU's entry in the I/O registry.
type accelerator struct {
	cores       int // of Apple silicon only
	driver      string
	memoryBytes *int64
	utilization *float64
}

// parseAccelerators reads ioreg's text. One line of an entry runs to 40 KB, so lines are picked by their keys.
func parseAccelerators(text string) []accelerator {
	var found []accelerator
	for line := range strings.Lines(text) {
		line = strings.Trim(line, " |\r\n")
		if strings.HasPrefix(line, "+-o ") {
			found = append(found, accelerator{})
		} else if key, value, ok := strings.Cut(line, " = "); ok && len(found) > 0 {
			found[len(found)-1].set(strings.Trim(key, `"`), value)
		}
	}
	return found
}

func (a *accelerator) set(key, value string) {
	switch key {
	case "gpu-core-count": // num_cores counts the disabled ones too
		a.cores, _ = strconv.Atoi(value)
	case "IOSourceVersion":
		a.driver = strings.Trim(value, `"`)
	case "PerformanceStatistics":
		if bytes, err := strconv.ParseInt(capture(memoryStatistic, value), 10, 64); err == nil {
			a.memoryBytes = &bytes
		}
		if percent, err := strconv.ParseFloat(capture(utilizationStatistic, value), 64); err == nil {
			a.utilization = new(min(percent/100, 1))
		}
	}
}

func readings(accelerators []accelerator) []telemetry.Reading {
	var all []telemetry.Reading
	for i, a := range accelerators {
		all = append(all, telemetry.Reading{
			Device: i, MemoryBytes: a.memoryBytes, Utilization: a.utilization,
			Working: a.utilization != nil && *a.utilization >= workingUtilization,
		})
	}
	return all
}
