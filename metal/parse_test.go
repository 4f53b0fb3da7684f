package metal

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func asJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// registry is ioreg's entry for a 32-core GPU.
func registry(percent int, inUse int64) string {
	return fmt.Sprintf(`+-o AGXAcceleratorG16X  <class AGXAcceleratorG16X, id 0x100000400, registered>
    {
      "GPUConfigurationVariable" = {"num_cores"=40,"gpu_gen"=16}
      "PerformanceStatistics" = {"In use system memory (driver)"=7,"Alloc system memory"=9000000000,"Renderer Utilization %%"=3,"Device Utilization %%"=%d,"In use system memory"=%d}
      "IOReportLegend" = (%s)
      "IOSourceVersion" = "300.1"
      "gpu-core-count" = 32
    }
`, percent, inUse, strings.Repeat(`(2,6,"In use system memory"),`, 3000))
}

const intelRegistry = `+-o IntelAccelerator  <class IntelAccelerator>
  | {
  |   "PerformanceStatistics" = {"Device Unit 0 Utilization %"=4}
  | }
+-o AMDRadeonX6000  <class AMDRadeonX6000>
  | {
  |   "PerformanceStatistics" = {"Device Utilization %"=101,"inUseVidMemoryBytes"=4096}
  | }
`

func TestParseAccelerators(t *testing.T) {
	var got []string
	for _, a := range parseAccelerators(registry(75, 2048) + intelRegistry) {
		got = append(got, asJSON([]any{a.cores, a.driver, a.memoryBytes, a.utilization}))
	}
	if want := `[32,"300.1",2048,0.75] [0,"",null,null] [0,"",4096,1]`; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseProfile(t *testing.T) {
	for text, want := range map[string]string{
		`{"SPDisplaysDataType": [], "SPHardwareDataType": [{"chip_type": "Apple M1 (Virtual)", "physical_memory": "7 Go"}]}`: `[["Apple M1 (Virtual)",7516192768,true]]`,
		`{"SPHardwareDataType": [{"number_processors": 1, "physical_memory": "16 GB"}], "SPDisplaysDataType": [
			{"sppci_model": "Intel UHD Graphics 630", "spdisplays_vram_shared": "1536 MB"},
			{"sppci_model": "AMD Radeon Pro 5500M", "spdisplays_vram": "4 GB"}]}`: `[["Intel UHD Graphics 630",1610612736,true],["AMD Radeon Pro 5500M",4294967296,false]]`,
		`{"SPHardwareDataType": [{"physical_memory": "16 GB"}]}`: `null`,
	} {
		devices, err := parseProfile(text)
		var facts [][]any
		for _, d := range devices {
			facts = append(facts, []any{d.Name, d.MemoryBytes, d.Unified})
		}
		if got := asJSON(facts); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestBandwidth(t *testing.T) {
	got := asJSON([]*float64{
		bandwidth("Apple M1", 7), bandwidth("Apple M3 Max", 30), bandwidth("Apple M3 Max", 40),
		bandwidth("Apple M3 Max", 0), bandwidth("Apple M1 (Virtual)", 0),
	})
	if want := "[68,300,400,null,null]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseState(t *testing.T) {
	for _, test := range []struct {
		parse      func(string) string
		text, want string
	}{
		{parseThermalPressure, thermalPressureKey + " 0\n", "nominal"},
		{parseThermalPressure, thermalPressureKey + " 2\n", "heavy"},
		{parseThermalPressure, thermalPressureKey + ": Failed with code 9\n", ""},
		{parsePowerMode, "Currently in use:\n powernap 1\n lowpowermode         0\n", "automatic"},
		{parsePowerMode, "Currently in use:\n powermode            1\n", "low"},
		{parsePowerMode, "Currently in use:\n hibernatemode 1\n", ""},
		{parsePowerSource, "Now drawing from 'AC Power'\n -InternalBattery-0 (id=1)\t50%; charging\n", "mains"},
		{parseSpeedLimit, "\tCPU_Scheduler_Limit \t= 50\n\tCPU_Speed_Limit \t= 100\n", ""},
		{parseSpeedLimit, "\tCPU_Speed_Limit \t= 62\n", "62%"},
		{parseSpeedLimit, "Note: No thermal warning level has been recorded\n", ""},
	} {
		if got := test.parse(test.text); got != test.want {
			t.Errorf("%q: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestPowerLogCountsEachSampleOnce(t *testing.T) {
	var log powerLog
	var got []string
	for line := range strings.Lines(`GPU Power: 1 mW
*** Sampled system activity (Mon Jan  5 10:00:00 2026 +0000) (252.50ms elapsed) ***
CPU Power: 900 mW
GPU Power: 21500 mW
GPU HW active frequency: 1400 MHz
GPU Power: 21400 mW
*** Sampled system activity (Mon Jan  5 10:00:01 2026 +0000) (1000.00ms elapsed) ***
GPU active frequency: 0 MHz
GPU active frequency: 700 MHz
GPU Power: 250 mW
`) {
		if r, ok := log.read(line); ok {
			got = append(got, asJSON([]any{r.PowerW, r.PowerSpan.String(), r.ClockMHz}))
		}
	}
	if want := `[21.5,"252.5ms",null] [null,"0s",1400] [null,"0s",700] [0.25,"1s",null]`; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
