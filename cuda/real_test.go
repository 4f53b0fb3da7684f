package cuda

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/telemetry"
)

// firstCard skips the test unless there is a real card. It returns a way to read that card's fields
// that shares no parsing with the package.
func firstCard(t *testing.T) (field func(name string) string) {
	smi := string(telemetry.Find("nvidia-smi", installDirs()))
	if smi == "" {
		t.Skip("this test needs an NVIDIA GPU, and nvidia-smi is not installed")
	}
	listing, err := exec.CommandContext(t.Context(), smi, "-L").Output()
	if err != nil || !strings.Contains(string(listing), "GPU 0:") {
		t.Skip("this test needs an NVIDIA GPU, and `nvidia-smi -L` lists none")
	}
	if strings.Contains(string(listing), "MIG-") {
		t.Skip("this test needs a whole NVIDIA GPU, and MIG has split one")
	}
	t.Setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	return func(name string) string {
		out, err := exec.CommandContext(t.Context(), smi, "--id=0", "--query-gpu="+name, "--format=csv,noheader,nounits").Output()
		check(t, err)
		return strings.TrimSpace(string(out))
	}
}

func TestRealCardIsDescribed(t *testing.T) {
	field := firstCard(t)
	check(t, os.Unsetenv("CUDA_VISIBLE_DEVICES"))
	devices, err := Devices(t.Context())
	if err != nil || len(devices) == 0 {
		t.Fatalf("got %v, %v", devices, err)
	}
	d, stamp := devices[0], asJSON(devices)
	t.Log(stamp)
	if name, driver := field("name"), field("driver_version"); d.Name != name || d.Driver != driver {
		t.Errorf("want %s with driver %s", name, driver)
	}
	if mebibytes, err := strconv.ParseInt(field("memory.total"), 10, 64); err == nil && (d.MemoryBytes == nil || *d.MemoryBytes != mebibytes<<20) {
		t.Errorf("want %d MiB", mebibytes)
	}
	for _, name := range []string{"uuid", "serial", "pci.bus_id"} {
		if id := field(name); len(id) > len("[N/A]") && strings.Contains(stamp, id) {
			t.Errorf("the description has the card's %s", name)
		}
	}
}

func TestRealCardIsSelected(t *testing.T) {
	uuid := firstCard(t)("uuid")
	for list, want := range map[string]int{"0": 1, uuid: 1, uuid[:12]: 1, "0,-1": 1, "": 0, "-1,0": 0, "GPU-none": 0} {
		t.Setenv("CUDA_VISIBLE_DEVICES", list)
		if devices, err := Devices(t.Context()); err != nil || len(devices) != want {
			t.Errorf("%q: got %d devices (%v), want %d", list, len(devices), err, want)
		}
	}
}

// Others may be using the card, so figures need only be present and possible.
func TestRealCardIsWatched(t *testing.T) {
	field := firstCard(t)
	m := watch(t)
	finish := m.Observe()
	time.Sleep(averagePowerSpan + 3*interval)
	got := finish()
	t.Logf("%s; in use by others: %q", asJSON(got), m.Busy(t.Context()))

	var mebibytes *float64
	if got.MemoryBytes != nil {
		mebibytes = new(float64(*got.MemoryBytes >> 20))
	}
	for _, figure := range []struct {
		field       string
		got         *float64
		least, most float64
	}{
		{"memory.used", mebibytes, 0, 1 << 20},
		{"utilization.gpu", got.Utilization, 0, 1},
		{"clocks.current.sm", got.ClockMHz, 1, 5000},
		{"temperature.gpu", got.TemperatureC, 1, 120},
		{"power.draw", got.PowerW, 1, 2000},
	} {
		if _, err := strconv.ParseFloat(field(figure.field), 64); err != nil {
			continue // the card does not report it
		}
		if figure.got == nil || *figure.got < figure.least || *figure.got > figure.most {
			t.Errorf("%s: got %s, want %v to %v", figure.field, asJSON(figure.got), figure.least, figure.most)
		}
	}
}
