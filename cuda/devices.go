// Package cuda describes NVIDIA GPUs and watches them at work, through nvidia-smi.
package cuda

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/decodebench/decodebench/internal/telemetry"
	"github.com/decodebench/decodebench/results"
)

var inventoryFields = []string{
	"index", "uuid", "name", "driver_version", "memory.total", "clocks.max.memory", "clocks.max.sm",
	"compute_cap", "enforced.power.limit", "power.default_limit", "ecc.mode.current", "persistence_mode",
	"display_active", "driver_model.current", "mig.mode.current", "addressing_mode",
}

// detailFields gives, for each key of a device's details, the field that it comes from.
var detailFields = map[string]string{
	"compute_capability":  "compute_cap",
	"max_clock":           "clocks.max.sm",
	"power_limit":         "enforced.power.limit",
	"default_power_limit": "power.default_limit",
	"ecc":                 "ecc.mode.current",
	"persistence_mode":    "persistence_mode",
	"display_active":      "display_active",
	"driver_model":        "driver_model.current",
}

var integrated = regexp.MustCompile(`\b(GB10|Thor|Orin|nvgpu)\b`)

// A gpu is a device, with the identifiers that select it but are never reported.
type gpu struct {
	results.Device
	uuid    string // of the card
	migUUID string // of the instance, if it is one
}

// Devices returns the GPUs that CUDA_VISIBLE_DEVICES leaves visible, with a MIG card's instances in
// its place. It returns nil, nil if there are none, or if nvidia-smi is not installed.
func Devices(ctx context.Context) ([]results.Device, error) {
	gpus, err := inventory(ctx, telemetry.Find("nvidia-smi", installDirs()))
	var devices []results.Device
	for _, g := range gpus {
		devices = append(devices, g.Device)
	}
	return devices, err
}

func inventory(ctx context.Context, smi telemetry.Tool) ([]gpu, error) {
	if smi == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	rows, _, err := query(ctx, smi, inventoryFields)
	switch {
	case err != nil && strings.Contains(err.Error(), "No devices were found"):
		return nil, nil
	case err != nil:
		return nil, withRemedy(err)
	case len(rows) == 0:
		return nil, withRemedy(errors.New("nvidia-smi printed no table of GPUs"))
	}
	var gpus []gpu
	var split bool
	for _, r := range rows {
		gpus = append(gpus, describe(r))
		split = split || r["mig.mode.current"] == "Enabled"
	}
	if split {
		listing, err := smi.Run(ctx, "-L")
		if err != nil {
			return nil, withRemedy(err)
		}
		full, _ := readReport(ctx, smi) // without it, only the instances' sizes are unknown
		gpus = expandMIG(gpus, listing, full)
	}
	return visible(gpus), nil
}

func describe(r row) gpu {
	d := results.Device{
		Backend: "cuda", Index: r.index(), Name: r["name"], Driver: r["driver_version"],
		MemoryBytes: size(r["memory.total"]), Details: map[string]string{},
	}
	d.BandwidthGBps = bandwidth(d.Name, d.MemoryBytes, number(r["clocks.max.memory"]))
	for key, field := range detailFields {
		if value, ok := r[field]; ok {
			d.Details[key] = value
		}
	}
	mig := r["mig.mode.current"] == "Enabled"
	if mig {
		d.Details["mig"] = "enabled, with no instances"
	}
	// Grace Hopper has ATS and memory of its own, which MIG may hide from a container.
	d.Unified = integrated.MatchString(d.Name) || d.MemoryBytes == nil && r["addressing_mode"] == "ATS" && !mig
	if d.Unified && d.MemoryBytes == nil {
		if memory, err := mem.VirtualMemory(); err == nil {
			d.MemoryBytes = new(int64(memory.Total))
		}
	}
	return gpu{Device: d, uuid: r["uuid"]}
}
