package cuda

import (
	"fmt"
	"strings"
	"testing"
)

func card(name, uuid string, mebibytes, memoryMHz int) map[string]string {
	return map[string]string{
		"name": name, "uuid": uuid, "driver_version": "570.10",
		"memory.total": fmt.Sprint(mebibytes, " MiB"), "clocks.max.memory": fmt.Sprint(memoryMHz, " MHz"),
	}
}

func TestDevicesOnAnOldWindowsDriver(t *testing.T) {
	c := card("GeForce RTX 3090", "GPU-aa", 24576, 9751)
	c["enforced.power.limit"], c["driver_model.current"], c["ecc.mode.current"] = "300.00 W", "WDDM", "[Not Supported]"
	install(t, machine{Cards: []map[string]string{c}, Lacks: []string{"compute_cap", "addressing_mode"}, CRLF: true})
	devices, err := Devices(t.Context())
	check(t, err)
	const want = `[{"backend":"cuda","index":0,"name":"GeForce RTX 3090","driver":"570.10","memory_bytes":25769803776,` +
		`"bandwidth_gbps":936,"details":{"driver_model":"WDDM","power_limit":"300.00 W"}}]`
	if got := asJSON(devices); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestUnifiedMemory(t *testing.T) {
	hopper := card("NVIDIA GH200 480GB", "GPU-cc", 97871, 2619)
	hopper["addressing_mode"] = "ATS"
	install(t, machine{Cards: []map[string]string{{"name": "NVIDIA GB10"}, {"name": "Future", "addressing_mode": "ATS"}, hopper}})
	devices, err := Devices(t.Context())
	check(t, err)
	for i, want := range []bool{true, true, false} {
		if d := devices[i]; d.Unified != want || d.MemoryBytes == nil || *d.MemoryBytes <= 0 {
			t.Errorf("want unified %v and some memory, got %s", want, asJSON(d))
		}
	}
}

func TestMIG(t *testing.T) {
	split := card("NVIDIA A100-SXM4-40GB", "GPU-aa", 40960, 1215)
	split["mig.mode.current"] = "Enabled"
	install(t, machine{
		Cards: []map[string]string{card("Tesla T4", "GPU-bb", 15360, 5001), split}, CRLF: true,
		Listing: "GPU 0: Tesla T4 (UUID: GPU-bb)\nGPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-aa)\n" +
			"  MIG 1c.3g.20gb  Device  0: (UUID: MIG-11)\n  MIG 1g.5gb      Device  1: (UUID: MIG-GPU-aa/9/0)\n",
		Report: `<nvidia_smi_log><gpu><uuid>GPU-aa</uuid><mig_devices><mig_device><index>1</index>
			<fb_memory_usage><total>4864 MiB</total></fb_memory_usage></mig_device></mig_devices></gpu></nvidia_smi_log>`,
	})
	const (
		whole = "0 Tesla T4 16106127360 320 ;"
		half  = "1 NVIDIA A100-SXM4-40GB MIG 1c.3g.20gb null 778 device 0;"
		slice = "1 NVIDIA A100-SXM4-40GB MIG 1g.5gb 5100273664 194 device 1;"
	)
	for list, want := range map[string]string{"GPU-bb,GPU-aa": whole + half + slice, "MIG-11": half, "MIG-GPU-aa/9/0": slice} {
		t.Setenv("CUDA_VISIBLE_DEVICES", list)
		devices, err := Devices(t.Context())
		check(t, err)
		var got string
		for _, d := range devices {
			got += fmt.Sprintf("%d %s %s %s %s;", d.Index, d.Name, asJSON(d.MemoryBytes), asJSON(d.BandwidthGBps), d.Details["mig"])
		}
		if all := asJSON(devices); got != want || strings.Contains(all, "GPU-") || strings.Contains(all, "MIG-") {
			t.Errorf("%s:\n got %s\nwant %s, and no UUID in %s", list, got, want, all)
		}
	}
}

func TestVisible(t *testing.T) {
	for _, test := range []struct{ lastName, order, list, want string }{
		{"A", "", "2, 0", "20"},
		{"A", "", "", ""},
		{"A", "", "NoDevFiles", ""},
		{"A", "", "0,2,-1,1", "02"},
		{"A", "", "1,7,0", "1"},
		{"A", "", "1,1", ""},
		{"A", "", "GPU-a", ""}, // two cards start so
		{"B", "", "GPU-c,GPU-ab", "21"},
		{"B", "", "1", "0?1?2?"},
		{"B", "", "-1", ""},
		{"B", "PCI_BUS_ID", "1", "1"},
	} {
		t.Setenv("CUDA_VISIBLE_DEVICES", test.list)
		t.Setenv("CUDA_DEVICE_ORDER", test.order)
		var gpus []gpu
		for _, r := range parseTable("index, uuid, name\n0, GPU-aa, A\n1, GPU-ab, A\n2, GPU-cc, " + test.lastName) {
			gpus = append(gpus, describe(r))
		}
		var got string
		for _, g := range visible(gpus) {
			if got += fmt.Sprint(g.Index); g.Details["visibility"] != "" {
				got += "?"
			}
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestNoDevices(t *testing.T) {
	if gpus, err := inventory(t.Context(), ""); gpus != nil || err != nil {
		t.Errorf("with no tool: %v, %v", gpus, err)
	}
	install(t, machine{Complaint: "No devices were found"})
	if devices, err := Devices(t.Context()); devices != nil || err != nil {
		t.Errorf("with no card: %v, %v", devices, err)
	}
	if _, err := Watch(t.Context()); err == nil {
		t.Error("watched no card")
	}
}

func TestFailuresNameCauseAndRemedy(t *testing.T) {
	for complaint, remedy := range map[string]string{
		"Failed to initialize NVML: Driver/library version mismatch":                    "reboot",
		"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.": "modprobe",
		`Field "never.asked" is not a valid field to query.`:                            "run `nvidia-smi`",
	} {
		install(t, machine{Complaint: complaint})
		_, err := Devices(t.Context())
		if err == nil || !strings.Contains(err.Error(), complaint) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("got %v, want %q and %q", err, complaint, remedy)
		}
	}
}
