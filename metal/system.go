package metal

import (
	"context"
	"os"

	"github.com/decodebench/decodebench/internal/telemetry"
)

// A system is the tools of a Mac, and the right to run them.
type system struct {
	dirs []string // where they are when PATH lacks them, as it does under cron
	root bool
}

func thisSystem() system {
	return system{dirs: []string{"/usr/sbin", "/usr/bin"}, root: os.Geteuid() == 0}
}

func (s system) find(name string) telemetry.Tool { return telemetry.Find(name, s.dirs) }

// ask returns a tool's output, or "" if it is missing or fails, which every parser reads as unknown.
func (s system) ask(ctx context.Context, name string, args ...string) string {
	out, _ := s.find(name).Run(ctx, args...)
	return out
}

// ioregFlags ask for the GPUs' own entries, with long lines left whole.
var ioregFlags = []string{"-r", "-d", "1", "-w", "0", "-c", "IOAccelerator"}

func (s system) accelerators(ctx context.Context) []accelerator {
	return parseAccelerators(s.ask(ctx, "ioreg", ioregFlags...))
}

func (s system) thermalPressure(ctx context.Context) string {
	return parseThermalPressure(s.ask(ctx, "notifyutil", "-g", thermalPressureKey))
}

func (s system) powerMode(ctx context.Context) string {
	return parsePowerMode(s.ask(ctx, "pmset", "-g"))
}

func (s system) speedLimit(ctx context.Context) string {
	return parseSpeedLimit(s.ask(ctx, "pmset", "-g", "therm"))
}
