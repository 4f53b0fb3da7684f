//go:build unix

package metal

import (
	"strings"
	"testing"
)

func TestDevices(t *testing.T) {
	m := newMac(t)
	m.answer("system_profiler", "SPHardwareDataType SPDisplaysDataType -json", `{
		"SPDisplaysDataType": [{"sppci_model": "Apple M4 Max"}],
		"SPHardwareDataType": [{"chip_type": "Apple M4 Max", "machine_model": "Mac16,5", "physical_memory": "36 GB", "serial_number": "S1"}]}`)
	m.answer("ioreg", ioregArguments, registry(0, 0))
	m.answer("pmset", "-g batt", "Now drawing from 'Battery Power'\n")
	m.answer("pmset", "-g", " powermode 1\n")
	m.answer("pmset", "-g therm", "")
	m.answer("notifyutil", "-g "+thermalPressureKey, thermalPressureKey+" 0\n")
	m.answer("sysctl", "-n iogpu.wired_limit_mb", "30720\n")
	devices, err := Devices(t.Context())
	check(t, err)
	const want = `[{"backend":"metal","index":0,"name":"Apple M4 Max","driver":"300.1","cores":32,"memory_bytes":38654705664,` +
		`"unified":true,"bandwidth_gbps":410,"details":{"machine":"Mac16,5","power_mode":"low","power_source":"battery",` +
		`"thermal_pressure":"nominal","wired_limit":"30 GiB"}}]`
	if got := asJSON(devices); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestDevicesWithoutAWorkingProfiler(t *testing.T) {
	m := newMac(t)
	if devices, err := (system{}).devices(t.Context()); devices != nil || err != nil {
		t.Errorf("with no tool: %v, %v", devices, err)
	}
	for body, cause := range map[string]string{"echo denied >&2; exit 1": "denied", "echo Hardware:": "not understood"} {
		m.script("system_profiler", body)
		_, err := system{}.devices(t.Context())
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "check that") {
			t.Errorf("got %v, want %q and a remedy", err, cause)
		}
	}
}
