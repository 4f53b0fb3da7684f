//go:build unix

package rapl

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const limitJoules = 1000

// A sysfs is a powercap folder, and the clock that goes with it.
type sysfs struct {
	t       *testing.T
	root    string
	elapsed atomic.Int64
}

func newSysfs(t *testing.T, names map[string]string) *sysfs {
	s := &sysfs{t: t, root: t.TempDir()}
	for zone, name := range names {
		s.write(zone, "name", name)
		s.write(zone, "max_energy_range_uj", limitJoules*1_000_000)
		s.set(zone, 900)
	}
	return s
}

// write replaces a file in one step, as the monitor may be reading it.
func (s *sysfs) write(zone, file string, value any) {
	path := filepath.Join(s.root, zone, file)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path+".new", fmt.Appendln(nil, value), 0o644))
	s.check(os.Rename(path+".new", path))
}

func (s *sysfs) set(zone string, joules int) { s.write(zone, "energy_uj", joules*1_000_000) }

func (s *sysfs) watch(every time.Duration) *Monitor {
	m, err := watch(s.root, func() time.Time { return time.Unix(0, s.elapsed.Load()) }, every)
	s.check(err)
	s.t.Cleanup(func() { s.check(m.Close()) })
	return m
}

func (s *sysfs) check(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

// watts returns the power reported for a window of the given length.
func (s *sysfs) watts(m *Monitor, length time.Duration, during func()) string {
	finish := m.Observe()
	during()
	s.elapsed.Add(int64(length))
	if power := finish().PowerW; power != nil {
		return fmt.Sprint(*power)
	}
	return "unknown"
}

func TestPackagesAreCountedOnce(t *testing.T) {
	names := map[string]string{
		"intel-rapl:0": "package-0", "intel-rapl:0:0": "core", "intel-rapl:0:1": "dram",
		"intel-rapl:1": "package-1", "intel-rapl:2": "psys", "intel-rapl-mmio:0": "package-0",
	}
	s := newSysfs(t, names)
	got := s.watts(s.watch(time.Hour), 2*time.Second, func() {
		for zone := range names {
			s.set(zone, 960)
		}
		s.set("intel-rapl:1", 40) // wrapped, after 140 J
	})
	if got != "100" {
		t.Errorf("got %s W, want 100", got)
	}
}

func TestSeveralWrapsInOneWindow(t *testing.T) {
	s := newSysfs(t, map[string]string{"intel-rapl:0": "package-0"})
	m := s.watch(time.Millisecond)
	seen := func() int {
		m.mu.Lock()
		defer m.mu.Unlock()
		return int(m.zones[0].last / 1e6)
	}
	got := s.watts(m, 10*time.Second, func() {
		for _, joules := range []int{800, 700, 600} {
			s.set("intel-rapl:0", joules)
			for start := time.Now(); seen() != joules && time.Since(start) < 3*time.Second; {
				time.Sleep(time.Millisecond)
			}
		}
	})
	if got != "270" {
		t.Errorf("got %s W, want 270", got)
	}
}

func TestUnknownPower(t *testing.T) {
	s := newSysfs(t, map[string]string{"intel-rapl:0": "package-0", "intel-rapl:1": "package-1"})
	m := s.watch(time.Hour)
	for _, window := range []struct {
		name   string
		length time.Duration
		during func()
		want   string
	}{
		{"stuck", time.Second, func() {}, "unknown"},
		{"too short", time.Millisecond, func() { s.set("intel-rapl:0", 901) }, "unknown"},
		{"a bad last read", time.Second, func() { s.set("intel-rapl:0", 910); s.write("intel-rapl:1", "energy_uj", "") }, "unknown"},
		{"a bad first read", time.Second, func() { s.set("intel-rapl:1", 950) }, "unknown"},
		{"recovered", time.Second, func() { s.set("intel-rapl:1", 955) }, "5"},
	} {
		if got := s.watts(m, window.length, window.during); got != window.want {
			t.Errorf("%s: got %s, want %s", window.name, got, window.want)
		}
	}
}

func TestErrorsGiveTheRemedy(t *testing.T) {
	_, absent := findZones(t.TempDir())
	s := newSysfs(t, map[string]string{"intel-rapl:0": "package-0"})
	s.write("intel-rapl:0", "energy_uj", "")
	_, broken := findZones(s.root)
	for remedy, err := range map[string]error{"modprobe": absent, "firmware": broken, "chmod a+r": unreadable(s.root, fs.ErrPermission)} {
		if err == nil || !strings.Contains(err.Error(), remedy) {
			t.Errorf("got %v, want %q", err, remedy)
		}
	}
}
