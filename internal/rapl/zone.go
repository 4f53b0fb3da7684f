package rapl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A zone is one CPU package's energy counter, in microjoules.
type zone struct {
	counter string // its path
	limit   uint64 // where it wraps
	last    uint64
}

// findZones returns the packages under root. It leaves out what overlaps them: their sub-zones,
// psys, which is the whole platform, and intel-rapl-mmio, which is a second view of the same counter.
func findZones(root string) ([]zone, error) {
	dirs, _ := filepath.Glob(filepath.Join(root, "intel-rapl:*")) // AMD's have this name too
	var zones []zone
	for _, dir := range dirs {
		if name, _ := os.ReadFile(filepath.Join(dir, "name")); !strings.HasPrefix(string(name), "package-") {
			continue
		}
		z := zone{counter: filepath.Join(dir, "energy_uj")}
		var err error
		if z.last, err = readNumber(z.counter); err == nil {
			z.limit, err = readNumber(filepath.Join(dir, "max_energy_range_uj"))
		}
		if err != nil {
			return nil, unreadable(root, err)
		}
		zones = append(zones, z)
	}
	if len(zones) == 0 {
		return nil, fmt.Errorf("no CPU energy counter in %s; it needs Linux on an Intel or AMD processor, "+
			"outside a virtual machine or container, and `sudo modprobe intel_rapl_msr`", root)
	}
	return zones, nil
}

func unreadable(root string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("cannot read the CPU's energy: %w; run as root, or until the next boot allow it with "+
			"`sudo chmod a+r %s/intel-rapl:*/energy_uj`", err, root)
	}
	return fmt.Errorf("cannot read the CPU's energy: %w; check that RAPL is enabled in the firmware", err)
}

// advance returns the energy used since the last call, allowing for one wrap.
func (z *zone) advance() (uint64, error) {
	now, err := readNumber(z.counter)
	if err != nil {
		return 0, err
	}
	used := now - z.last
	if now < z.last {
		used += z.limit
	}
	z.last = now
	return used, nil
}

func readNumber(path string) (uint64, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(strings.TrimSpace(string(data)), 10, 64)
}
