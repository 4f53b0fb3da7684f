package metal

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/results"
)

// A profile is the part of system_profiler's JSON that names neither the machine nor its user.
type profile struct {
	Hardware []struct {
		Chip   string `json:"chip_type"` // of Apple silicon only
		Model  string `json:"machine_model"`
		Memory string `json:"physical_memory"`
	} `json:"SPHardwareDataType"`
	GPUs []struct {
		Name         string `json:"sppci_model"`
		Cores        string `json:"sppci_cores"`
		Memory       string `json:"spdisplays_vram"`
		SharedMemory string `json:"spdisplays_vram_shared"`
	} `json:"SPDisplaysDataType"`
}

func parseProfile(text string) ([]results.Device, error) {
	var p profile
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		return nil, err
	}
	var devices []results.Device
	for i, g := range p.GPUs {
		cores, _ := strconv.Atoi(g.Cores)
		devices = append(devices, results.Device{
			Backend: "metal", Index: i, Name: g.Name, Cores: cores, MemoryBytes: size(cmp.Or(g.Memory, g.SharedMemory)),
			Unified: g.SharedMemory != "" || appleSilicon(g.Name), Details: map[string]string{},
		})
	}
	for _, h := range p.Hardware {
		if h.Chip != "" && len(devices) == 0 { // a virtual machine lists no GPU, but has one
			devices = []results.Device{{Backend: "metal", Name: h.Chip, Unified: true, Details: map[string]string{}}}
		}
		for i, d := range devices {
			if appleSilicon(d.Name) {
				devices[i].MemoryBytes = size(h.Memory)
			}
			if h.Model != "" {
				d.Details["machine"] = h.Model
			}
		}
	}
	return devices, nil
}

func appleSilicon(name string) bool { return strings.HasPrefix(name, "Apple ") }

// size reads "128 GB", whose unit is binary. Some languages write Go for GB, so one letter decides.
func size(text string) *int64 {
	fields := strings.Fields(text)
	if len(fields) != 2 {
		return nil
	}
	n, err := strconv.ParseInt(fields[0], 10, 64)
	shift, ok := map[byte]int{'M': 20, 'G': 30, 'T': 40}[fields[1][0]]
	if err != nil || !ok {
		return nil
	}
	return new(n << shift)
}
