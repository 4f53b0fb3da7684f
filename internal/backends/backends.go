// Package backends finds the hardware behind each backend, and starts watching it.
package backends

import (
	"context"
	"errors"
	"io"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/cuda"
	"github.com/decodebench/decodebench/internal/rapl"
	"github.com/decodebench/decodebench/metal"
	"github.com/decodebench/decodebench/results"
)

// Devices returns the GPUs that can be described, and why any could not be.
func Devices(ctx context.Context) ([]results.Device, error) {
	nvidia, nvidiaErr := cuda.Devices(ctx)
	apple, appleErr := metal.Devices(ctx)
	return append(nvidia, apple...), errors.Join(nvidiaErr, appleErr)
}

// A Monitor runs until it is closed.
type Monitor interface {
	bench.Monitor
	io.Closer
}

// Watch starts a backend's monitor. The error is errors.ErrUnsupported for a backend that has none.
func Watch(ctx context.Context, backend string) (Monitor, error) {
	switch backend {
	case "cpu":
		return asMonitor(rapl.Watch())
	case "cuda":
		return asMonitor(cuda.Watch(ctx))
	case "metal":
		return asMonitor(metal.Watch(ctx))
	}
	return nil, errors.ErrUnsupported
}

func asMonitor[M Monitor](m M, err error) (Monitor, error) {
	if err != nil {
		return nil, err
	}
	return m, nil
}

// FreeMemory returns what is free on a backend's smallest device, as if it held all that is in use.
// It is 0 if that is unknown.
func FreeMemory(ctx context.Context, devices []results.Device, backend string, monitor Monitor) (free int64) {
	for _, d := range devices {
		if d.Backend == backend && d.MemoryBytes != nil && (free == 0 || *d.MemoryBytes < free) {
			free = *d.MemoryBytes
		}
	}
	used, _ := monitor.MemoryInUse(ctx)
	return max(0, free-used)
}
