// Package metal describes a Mac's GPU and watches it at work, through the tools that macOS ships.
// Only power and clock speed need root.
package metal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// timeout allows for system_profiler, which takes seconds on a busy Mac.
const timeout = 20 * time.Second

// Devices returns the Mac's GPUs. It returns nil, nil on any other system.
func Devices(ctx context.Context) ([]results.Device, error) { return thisSystem().devices(ctx) }

func (s system) devices(ctx context.Context) ([]results.Device, error) {
	profiler := s.find("system_profiler")
	if profiler == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	const remedy = "check that `system_profiler SPDisplaysDataType -json` works here; a sandbox may block it"
	out, err := profiler.Run(ctx, "SPHardwareDataType", "SPDisplaysDataType", "-json")
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, remedy)
	}
	devices, err := parseProfile(out)
	if err != nil {
		return nil, fmt.Errorf("system_profiler's answer is not understood (%w); %s", err, remedy)
	}
	conditions := s.conditions(ctx)
	for i := range devices {
		d := &devices[i]
		if appleSilicon(d.Name) {
			for _, a := range s.accelerators(ctx) {
				d.Cores, d.Driver = cmp.Or(a.cores, d.Cores), cmp.Or(d.Driver, a.driver)
			}
		}
		d.BandwidthGBps = bandwidth(d.Name, d.Cores)
		maps.Copy(d.Details, conditions)
	}
	return devices, nil
}

// conditions returns what is known of the settings and state that bear on speed.
func (s system) conditions(ctx context.Context) map[string]string {
	found := map[string]string{
		"power_source":     parsePowerSource(s.ask(ctx, "pmset", "-g", "batt")),
		"power_mode":       s.powerMode(ctx),
		"thermal_pressure": s.thermalPressure(ctx),
		"cpu_speed_limit":  s.speedLimit(ctx),
	}
	limit := strings.TrimSpace(s.ask(ctx, "sysctl", "-n", "iogpu.wired_limit_mb"))
	if mebibytes, _ := strconv.ParseInt(limit, 10, 64); mebibytes > 0 { // 0 leaves it to macOS
		found["wired_limit"] = units.Bytes(mebibytes << 20)
	}
	maps.DeleteFunc(found, func(_, value string) bool { return value == "" })
	return found
}
