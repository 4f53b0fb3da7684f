//go:build unix

package metal

import (
	"testing"
	"time"
)

// await keeps a window open until it holds what is wanted.
func await(t *testing.T, m *Monitor, want string) {
	t.Helper()
	peek := m.feed.Observe()
	finish := m.Observe()
	for start := time.Now(); asJSON(peek()) != want && time.Since(start) < 10*time.Second; {
		time.Sleep(10 * time.Millisecond)
	}
	if got := asJSON(finish()); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestWatchWithoutRoot(t *testing.T) {
	m := newMac(t)
	// The reading that opens the window, which is the second, describes the time before it.
	m.write("before", registry(0, 100))
	m.write("during", registry(75, 200))
	m.script("ioreg", `if [ $(grep -c ioreg calls) -le 2 ]; then cat before; else cat during; fi`)
	m.answer("pmset", "-g", " lowpowermode 1\n")
	m.answer("notifyutil", "-g "+thermalPressureKey, thermalPressureKey+" 2\n")
	m.script("powermetrics", "")
	monitor := m.watch(false)

	time.Sleep(2 * firstInterval)
	if calls := m.calls("ioreg"); calls != 1 {
		t.Errorf("%d calls of ioreg before any window, want 1", calls)
	}
	await(t, monitor, `{"memory_bytes":200,"utilization":0.75,"throttled":["heavy thermal pressure","low-power mode"]}`)
	calls := m.calls("ioreg")
	time.Sleep(interval + 2*firstInterval)
	if extra := m.calls("ioreg") - calls + m.calls("powermetrics"); extra != 0 {
		t.Errorf("%d calls after the window or of powermetrics", extra)
	}
}

func TestWatchAsRoot(t *testing.T) {
	m := newMac(t)
	m.answer("ioreg", ioregArguments, registry(50, 200))
	m.script("powermetrics", `while :; do
		echo '*** Sampled system activity (today) (50.00ms elapsed) ***'
		echo 'GPU Power: 20000 mW'; echo 'GPU HW active frequency: 1400 MHz'; sleep 0.05
	done`)
	await(t, m.watch(true), `{"memory_bytes":200,"utilization":0.5,"clock_mhz":1400,"power_w":20}`)
}

func TestWatchOnIntel(t *testing.T) {
	m := newMac(t)
	m.answer("ioreg", ioregArguments, intelRegistry)
	m.answer("pmset", "-g therm", "\tCPU_Speed_Limit \t= 62\n")
	await(t, m.watch(true), `{"memory_bytes":4096,"utilization":1,"throttled":["CPU speed limit"]}`)
}

func TestMemoryAndBusy(t *testing.T) {
	m := newMac(t)
	m.answer("ioreg", ioregArguments, registry(0, 1))
	monitor := m.watch(false)
	for _, test := range []struct {
		percent int
		inUse   int64
		want    string
	}{
		{10, 1 << 30, ""},
		{10, 9 << 30, "other processes hold 9.0 GiB of its memory"},
		{80, 2 << 30, "other processes keep it 80% busy"},
	} {
		m.write("ioreg "+ioregArguments, registry(test.percent, test.inUse))
		if bytes, known := monitor.MemoryInUse(t.Context()); bytes != test.inUse || !known {
			t.Errorf("%+v: memory in use %d, %v", test, bytes, known)
		}
		if got := monitor.Busy(t.Context()); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
	m.script("ioreg", "exit 1")
	if bytes, known := monitor.MemoryInUse(t.Context()); known || monitor.Busy(t.Context()) != "" {
		t.Errorf("with a failing ioreg: %d, %v, or busy", bytes, known)
	}
}

func TestWatchNeedsAGPU(t *testing.T) {
	m := newMac(t)
	if _, err := (system{}).watch(t.Context()); err == nil {
		t.Error("watched with no ioreg")
	}
	m.answer("ioreg", ioregArguments, "")
	if _, err := (system{}).watch(t.Context()); err == nil {
		t.Error("watched with no GPU")
	}
}
