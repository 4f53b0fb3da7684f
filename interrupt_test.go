//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

func descendants(p *process.Process) []*process.Process {
	all, _ := p.Children()
	for _, child := range all {
		all = append(all, descendants(child)...)
	}
	return all
}

// stopMidSweep signals a sweep once it has samples and engines. It returns when those are gone.
func stopMidSweep(u *user, signal syscall.Signal, args ...string) outcome {
	runner, wait := u.start(append(args, "--out", "r.jsonl")...)
	var engines []*process.Process // with their guards, and their own children
	eventually(u.t, "samples", func() bool {
		file, err := results.Open(filepath.Join(u.home, "r.jsonl"))
		engines = descendants(&process.Process{Pid: int32(runner.Pid)})
		return err == nil && len(file.Samples) > 4 && len(engines) >= 4
	})
	testkit.Must(u.t, runner.Signal(signal))
	o := wait()
	eventually(u.t, "the engines to end", func() bool {
		return !slices.ContainsFunc(engines, func(p *process.Process) bool {
			status, err := p.Status()
			return err == nil && status[0] != process.Zombie
		})
	})
	return o
}

// assertFinishes resumes r.jsonl, and checks that it keeps its samples and gains just the missing ones.
func assertFinishes(u *user, runs int, resume ...string) {
	u.t.Helper()
	path := filepath.Join(u.home, "r.jsonl")
	assertContains(u.t, u.ok("report", path), "This run is not finished")
	before, err := results.Open(path)
	testkit.Must(u.t, err)
	s := u.summary(resume...)
	after, err := results.Open(path)
	testkit.Must(u.t, err)
	if s.Ended != results.EndedRuns || s.Cells[0].Samples != runs || s.Cells[1].Samples != runs ||
		len(before.Samples) == 0 || after.Samples[0].Deliveries[0] != before.Samples[0].Deliveries[0] {
		u.t.Errorf("ended by %q, with %d and %d samples", s.Ended, s.Cells[0].Samples, s.Cells[1].Samples)
	}
}

func TestCtrlCShowsWhatWasMeasuredAndResumeFinishes(t *testing.T) {
	u := newUser(t)
	o := stopMidSweep(u, syscall.SIGINT, smallSweep("--runs", "20")...)
	if assertContains(t, o.stdout, "tok/s", "--resume"); o.status != 130 {
		t.Errorf("status %d", o.status)
	}
	assertContains(t, u.run("sweep", "--resume", "r.jsonl", "--tokens", "99").stderr, "different tokens (24)")
	assertFinishes(u, 20, "sweep", "--resume", "r.jsonl")
}

func TestKillLeavesNoEngineAndResumeFinishes(t *testing.T) {
	u := newUser(t)
	stopMidSweep(u, syscall.SIGKILL, smallSweep("--runs", "20")...)
	assertFinishes(u, 20, smallSweep("--runs", "20", "--out", "r.jsonl", "--resume")...)
}

func TestAFullDiskStopsTheSweepAndResumeFinishes(t *testing.T) {
	u := newUser(t)
	u.ok("model", "info") // fills the cache while there is room
	limited := append([]string{"-c", `trap '' XFSZ; ulimit -f 20; exec "$@"`, "sh", self(t)}, smallSweep("--runs", "12", "--out", "r.jsonl")...)
	_, wait := u.startCommand(exec.Command("sh", limited...))
	o := wait()
	if assertContains(t, o.stderr, "cannot save the result", "--resume"); o.status != 2 || !strings.Contains(o.stdout, "tok/s") {
		t.Errorf("status %d, with the output %q", o.status, o.stdout)
	}
	assertFinishes(u, 12, "sweep", "--resume=r.jsonl")
}

func TestResumeRunsNoCommandThatOnlyTheFileNames(t *testing.T) {
	u := newUser(t)
	u.ok(smallSweep("--runs", "1", "--out", "r.jsonl")...)
	path := filepath.Join(u.home, "r.jsonl")
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(data), `"native"`, `"stdio:touch ran"`)), 0o644))
	o := u.run("sweep", "--resume", path)
	if _, err := os.Stat(filepath.Join(u.home, "ran")); err == nil || o.status != 2 || !strings.Contains(o.stderr, "give each again with --engine") {
		t.Errorf("status %d, %q", o.status, o.stderr)
	}
}

func TestNoChildOfAServerOutlivesDecodebench(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		// The shell stays, and its sleep would not end of a hang-up or a closed pipe.
		start := `sh -c 'trap "" HUP; sleep 600 & "$0" ` + asServer + ` {port} none; wait' '` + self(t) + `'`
		stopMidSweep(newUser(t), signal, smallSweep("--draft", "0", "--runs", "400", "--engine", "openai:http://127.0.0.1:{port}", "--start", start)...)
	}
}
