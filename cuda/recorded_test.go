package cuda

import (
	"strings"
	"testing"
)

// What nvidia-smi 580.178.04 printed for an H200, with the UUID replaced.
const (
	h200UUID      = "GPU-2a1b2c3d-0000-1111-2222-abcdefabcdef"
	h200Inventory = `index, uuid, name, driver_version, memory.total [MiB], clocks.max.memory [MHz], clocks.max.sm [MHz], compute_cap, enforced.power.limit [W], power.default_limit [W], ecc.mode.current, persistence_mode, display_active, driver_model.current, mig.mode.current, addressing_mode
0, GPU-2a1b2c3d-0000-1111-2222-abcdefabcdef, NVIDIA H200, 580.178.04, 143771 MiB, 3201 MHz, 1980 MHz, 9.0, 700.00 W, 700.00 W, Enabled, Enabled, Disabled, [N/A], Disabled, None
`
	// Idle, and then multiplying matrices.
	h200Samples = `index, memory.used [MiB], utilization.gpu [%], clocks.current.sm [MHz], temperature.gpu, power.draw [W], power.draw.instant [W], clocks_event_reasons.active
0, 0 MiB, 0 %, 345 MHz, 38, 77.64 W, 77.40 W, 0x0000000000000001
0, 3955 MiB, 99 %, 1530 MHz, 59, 689.36 W, 717.29 W, 0x0000000000000004
`
)

func TestRecordedH200(t *testing.T) {
	const want = `{"backend":"cuda","index":0,"name":"NVIDIA H200","driver":"580.178.04","memory_bytes":150754820096,"bandwidth_gbps":4814,` +
		`"details":{"compute_capability":"9.0","default_power_limit":"700.00 W","display_active":"Disabled","ecc":"Enabled",` +
		`"max_clock":"1980 MHz","persistence_mode":"Enabled","power_limit":"700.00 W"}}`
	if got := asJSON(describe(parseTable(h200Inventory)[0]).Device); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	rows := parseTable(h200Samples)
	if idle := rows[0].reading(); idle.Working || idle.Throttled != nil || *idle.MemoryBytes != 0 {
		t.Errorf("idle: %s", asJSON(idle))
	}
	if busy := rows[1].reading(); !busy.Working || asJSON(busy.Throttled) != `["power cap"]` || *busy.PowerW != 717.29 {
		t.Errorf("busy: %s", asJSON(busy))
	}
}

// The counts are what cuDeviceGetCount gave on that card.
func TestVisibleAgreesWithTheDriver(t *testing.T) {
	const id = h200UUID
	for want, lists := range [][]string{
		{"1", "", "-1", "1,0", "0,0", ",0", strings.ToLower(id), id[4:], "GPU-", "GPU-none", id + "," + id, "MIG-" + id, "none", "all"},
		{"0", "0,1", "00", "+0", " 0", "0 ", "0,", "0x", "0,-1", id, id[:8], strings.ToUpper(id), id + ",0", "0," + id, id + "x"},
	} {
		for _, list := range lists {
			t.Setenv("CUDA_VISIBLE_DEVICES", list)
			if got := len(visible([]gpu{describe(parseTable(h200Inventory)[0])})); got != want {
				t.Errorf("%q: got %d devices, want %d", list, got, want)
			}
		}
	}
}
