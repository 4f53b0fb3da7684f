package cuda

import (
	"context"
	"strings"
	"testing"
	"time"
)

func atWork(uuid, utilization, watts string) map[string]string {
	return map[string]string{
		"name": "A", "uuid": uuid, "memory.used": "1024 MiB", "utilization.gpu": utilization, "clocks.current.sm": "1800 MHz",
		"temperature.gpu": "70", "power.draw": "1.00 W", "power.draw.instant": watts, reasonsField: "0x4", oldReasonsField: "0x4",
	}
}

func watch(t *testing.T) *Monitor {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the monitor outlasts it
	m, err := Watch(ctx)
	check(t, err)
	t.Cleanup(func() { check(t, m.Close()) })
	return m
}

// observe keeps a window open until a round arrives that is at least d into it.
func observe(t *testing.T, m *Monitor, d time.Duration) string {
	finish := m.Observe()
	time.Sleep(d)
	for range 2 {
		if _, ok := m.next(t.Context()); !ok {
			t.Fatal("nvidia-smi stopped")
		}
	}
	return asJSON(finish())
}

func TestWatchVisibleCards(t *testing.T) {
	install(t, machine{CRLF: true, Cards: []map[string]string{
		atWork("GPU-a", "100 %", "500 W"), atWork("GPU-b", "50 %", "200 W"), atWork("GPU-c", "25 %", "100 W"), atWork("GPU-d", "0 %", "9 W"),
	}})
	t.Setenv("CUDA_VISIBLE_DEVICES", "3,2,1")
	m := watch(t)
	const want = `{"memory_bytes":3221225472,"utilization":0.5,"clock_mhz":1800,"temperature_c":70,"power_w":300,"throttled":["power cap"]}`
	if got := observe(t, m, instantPowerSpan); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if bytes, known := m.MemoryInUse(t.Context()); bytes != 3<<30 || !known {
		t.Errorf("memory in use: %d, %v", bytes, known)
	}
}

func TestWatchOnAnOldDriver(t *testing.T) {
	install(t, machine{Cards: []map[string]string{atWork("GPU-a", "75 %", "")}, Lacks: []string{reasonsField, "power.draw.instant"}})
	const want = `{"memory_bytes":1073741824,"utilization":0.75,"clock_mhz":1800,"temperature_c":70,"power_w":1,"throttled":["power cap"]}`
	if got := observe(t, watch(t), averagePowerSpan); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestFiguresAreUnknownOnceTheToolDies(t *testing.T) {
	install(t, machine{Cards: []map[string]string{atWork("GPU-a", "75 %", "200 W")}})
	m := watch(t)
	become(t, machine{Complaint: "GPU is lost"})
	for alive := true; alive; {
		_, alive = m.next(t.Context())
	}
	finish := m.Observe()
	if bytes, known := m.MemoryInUse(t.Context()); known {
		t.Errorf("memory in use: %d", bytes)
	}
	if busy, got := m.Busy(t.Context()), asJSON(finish()); busy != "" || got != "{}" {
		t.Errorf("busy %q, telemetry %s", busy, got)
	}
}

func TestWatchFailsIfSamplingDoes(t *testing.T) {
	install(t, machine{Cards: []map[string]string{{}}, NoLoop: true})
	if _, err := Watch(t.Context()); err == nil || !strings.Contains(err.Error(), "stopped") {
		t.Errorf("got %v", err)
	}
}

func TestBusy(t *testing.T) {
	process := func(pid, kind, used string) string {
		return "<process_info><pid>" + pid + "</pid><type>" + kind + "</type><process_name>C:\\R&D\\a.exe</process_name>" +
			"<used_memory>" + used + "</used_memory></process_info>"
	}
	on := func(uuid, used string, processes ...string) string {
		return "<gpu><uuid>" + uuid + "</uuid><fb_memory_usage><used>" + used + "</used></fb_memory_usage><processes>" +
			strings.Join(processes, "\n") + "</processes></gpu>"
	}
	for _, test := range []struct{ cards, utilization, want string }{
		{on("GPU-a", "900 MiB", process("1", "G", "400 MiB"), process("2", "C+G", "N/A")), "7 %", ""},
		{on("GPU-hidden", "9000 MiB", process("1", "C", "9000 MiB")), "0 %", ""},
		{on("GPU-a", "9 MiB", process("1", "C", "3072 MiB"), process("2", "M+C", "100 MiB")), "0 %", "2 other processes hold 3.1 GiB of its memory"},
		{on("GPU-a", "N/A", process("1", "C", "512 MiB")) + on("GPU-b", "N/A", process("1", "C", "512 MiB")), "0 %", "another process holds 1.0 GiB of its memory"},
		{on("GPU-a", "900 MiB", process("1", "C", "N/A")), "0 %", "another process is using it"},
		{on("GPU-a", "8192 MiB"), "0 %", "other processes hold 8.0 GiB of its memory"},
		{on("GPU-a", "900 MiB"), "80 %", "other processes keep it 80% busy"},
	} {
		install(t, machine{
			Cards:  []map[string]string{atWork("GPU-a", test.utilization, ""), atWork("GPU-b", "0 %", "")},
			Report: `<?xml version="1.0" ?><!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd"><nvidia_smi_log>` + test.cards + "</nvidia_smi_log>",
		})
		m := watch(t)
		if got := m.Busy(t.Context()); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
		check(t, m.Close())
	}
}
