package doctor

import (
	"fmt"
	"strings"

	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/results"
)

// busyLoad is the load average from which other work is likely to take a core from an engine.
const busyLoad = 0.5

// deviceNoise is the details of a device that disturb a measurement.
var deviceNoise = []struct{ key, value, detail, remedy string }{
	{"power_source", "battery", "the machine is on battery", "plug it in"},
	{"power_mode", "low", "low-power mode is on", "turn it off in the battery settings"},
	{"thermal_pressure", "moderate", "the machine is warm", "let it cool"},
	{"thermal_pressure", "heavy", "the machine is hot", "let it cool"},
	{"thermal_pressure", "critical", "the machine is hot", "let it cool"},
	{"persistence_mode", "Disabled", "the driver unloads between launches", "sudo nvidia-smi -pm 1"},
	{"display_active", "Enabled", "the card also drives a display", "close what draws on it, or use another card"},
}

func noiseChecks(h results.Host) (checks []Check) {
	warn := func(name, detail, remedy string) {
		checks = append(checks, Check{"noise", name, Warning, detail, remedy})
	}
	if h.Load != nil && *h.Load >= busyLoad {
		warn("load", fmt.Sprintf("the load average is %.1f on %d threads", *h.Load, h.Threads), "stop other work, or leave it a core with --threads")
	}
	if h.Governor != "" && h.Governor != "performance" {
		warn("governor", "the CPU governor is "+h.Governor, "sudo cpupower frequency-set -g performance")
	}
	if h.CPULimit != nil && *h.CPULimit < float64(h.Threads) {
		warn("CPU quota", fmt.Sprintf("a container limits this to %g of %d cores, and pauses it beyond that", *h.CPULimit, h.Threads),
			"pin it to cores (docker --cpuset-cpus) in place of a quota")
	}
	if h.Virtualization != host.NotVirtual {
		warn("virtual", "this is a guest ("+h.Virtualization+"), and others may share its cores and memory",
			"trust ratios within one run, not figures from different runs; or use a dedicated machine")
	}
	for _, d := range h.Devices {
		for _, n := range deviceNoise {
			if strings.EqualFold(d.Details[n.key], n.value) {
				warn(d.Name, n.detail, n.remedy)
			}
		}
	}
	if len(checks) == 0 {
		return []Check{{"noise", "machine", OK, "nothing was found that would disturb a measurement", ""}}
	}
	return checks
}
