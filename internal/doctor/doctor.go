// Package doctor looks over the machine: the engines and devices that it has, and what would make
// measurements on it noisy.
package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/backends"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// patience bounds each question to another program.
const patience = time.Minute

// The statuses of a Check.
const (
	OK      = "ok"
	Missing = "missing"
	Warning = "warning"
)

// A Check is one thing that was looked at. One that is not OK has a remedy.
type Check struct {
	Area   string `json:"area"` // engine, backend or noise
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy"`
}

// Examine runs every check.
func Examine(ctx context.Context) []Check {
	machine := host.Describe()
	checks := append(engineChecks(ctx), Check{"backend", "cpu", OK,
		fmt.Sprintf("%s, %d cores, %s available", machine.CPU, machine.Cores, units.Bytes(host.AvailableMemory())), ""})
	var err error
	if machine.Devices, err = backends.Devices(ctx); err != nil {
		checks = append(checks, Check{"backend", "GPU", Warning, "a device could not be read", err.Error()})
	} else if len(machine.Devices) == 0 {
		checks = append(checks, Check{"backend", "cuda, metal", Missing, "no NVIDIA or Apple GPU was found",
			"for an NVIDIA card, install its driver so that nvidia-smi runs; other cards work through llama.cpp's vulkan or rocm"})
	}
	for _, d := range machine.Devices {
		checks = append(checks, Check{"backend", d.Backend, OK, describe(d), ""})
	}
	return append(append(checks, noiseChecks(machine)...), monitorChecks(ctx, machine.Devices)...)
}

func describe(d results.Device) string {
	parts := []string{d.Name}
	if d.MemoryBytes != nil {
		parts = append(parts, units.Bytes(*d.MemoryBytes))
	}
	if d.BandwidthGBps != nil {
		parts = append(parts, fmt.Sprintf("%.0f GB/s", *d.BandwidthGBps))
	}
	if d.Driver != "" {
		parts = append(parts, "driver "+d.Driver)
	}
	return strings.Join(parts, ", ")
}

func monitorChecks(ctx context.Context, devices []results.Device) (checks []Check) {
	seen := map[string]bool{}
	for _, d := range append([]results.Device{{Backend: "cpu"}}, devices...) {
		if seen[d.Backend] {
			continue
		}
		seen[d.Backend] = true
		monitor, err := backends.Watch(ctx, d.Backend)
		if err != nil {
			checks = append(checks, Check{"backend", d.Backend + " power", Missing, "there will be no tokens per joule", err.Error()})
			continue
		}
		if who := monitor.Busy(ctx); who != "" {
			checks = append(checks, Check{"noise", d.Backend, Warning, who, "stop what else uses the device"})
		}
		_ = monitor.Close() // it was only asked
	}
	return checks
}
