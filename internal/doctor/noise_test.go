package doctor

import (
	"slices"
	"testing"

	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/results"
)

func TestEachSourceOfNoiseIsNamedWithARemedy(t *testing.T) {
	quiet := results.Host{Threads: 8, Governor: "performance", Virtualization: host.NotVirtual, Load: new(0.1), CPULimit: new(8.0)}
	if checks := noiseChecks(quiet); len(checks) != 1 || checks[0].Status != OK {
		t.Errorf("a quiet machine gave %v", checks)
	}
	noisy := results.Host{Threads: 8, Governor: "powersave", Virtualization: "kvm", Load: new(3.0), CPULimit: new(2.0),
		Devices: []results.Device{{Name: "M4", Details: map[string]string{"power_source": "battery", "power_mode": "high"}}}}
	var names []string
	for _, check := range noiseChecks(noisy) {
		if names = append(names, check.Name); check.Status != Warning || check.Remedy == "" {
			t.Errorf("got %v", check)
		}
	}
	if want := []string{"load", "governor", "CPU quota", "virtual", "M4"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}
