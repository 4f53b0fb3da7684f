// Package perf samples running processes with Linux's perf, and converts the result to pprof's format.
package perf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/decodebench/decodebench/internal/proc"
)

// frequency is in samples a second on each thread. A prime does not beat with an engine's own timers.
const frequency = 499

// offline keeps perf from fetching symbols.
const offline = "DEBUGINFOD_URLS="

// A Recording is perf at work.
type Recording struct {
	perf   *proc.Process
	folder string
}

// Start returns once perf samples every thread of some processes. Its error says what to do.
func Start(ctx context.Context, pids []int) (*Recording, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("perf is for Linux; run this system's own profiler on the engine during a sweep")
	}
	if _, err := exec.LookPath("perf"); err != nil {
		return nil, errors.New("perf is not on PATH; install it (linux-perf on Debian, linux-tools-generic on Ubuntu, perf on Fedora and Arch)")
	}
	folder, err := os.MkdirTemp("", "decodebench-perf-")
	if err != nil {
		return nil, fmt.Errorf("perf has no place for its data: %w; set TMPDIR", err)
	}
	r := &Recording{folder: folder}
	if err := r.start(ctx, pids); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Recording) data() string { return filepath.Join(r.folder, "perf.data") }

// start has perf record for as long as a cat lives. perf runs it once the events are on, so its echo
// says that all is ready, and the end of its input ends the recording.
func (r *Recording) start(ctx context.Context, pids []int) (err error) {
	var list []string
	for _, pid := range pids {
		list = append(list, strconv.Itoa(pid))
	}
	// cpu-clock needs no hardware counter, which virtual machines often lack.
	r.perf, err = proc.Start([]string{
		"perf", "record", "--event", "cpu-clock", "--freq", strconv.Itoa(frequency), "--call-graph", "fp", "--clockid", "realtime",
		"--no-buildid", "--no-buildid-cache", "--no-bpf-event", "--output", r.data(), "--pid", strings.Join(list, ","), "--", "cat",
	}, offline)
	if err != nil {
		return fmt.Errorf("perf did not start: %w; install it again", err)
	}
	defer context.AfterFunc(ctx, r.perf.Kill)()
	_, _ = io.WriteString(r.perf.Stdin, "\n") // the read fails too, if this does
	if _, err := r.perf.Stdout.Read(make([]byte, 1)); err != nil {
		return failure(ctx, r.perf)
	}
	return nil
}

// Finish ends the recording, and returns the samples from between two moments.
func (r *Recording) Finish(ctx context.Context, from, to time.Time) (*profile.Profile, error) {
	_ = r.perf.Stdin.Close() // it is closed already only if perf has been killed
	if err := wait(ctx, r.perf); err != nil {
		return nil, err
	}
	script, err := proc.Start([]string{"perf", "script", "--input", r.data(), "--fields", "time,period,ip,sym,dso", "--ns", "--no-inline"}, offline)
	if err != nil {
		return nil, fmt.Errorf("perf did not start: %w; install it again", err)
	}
	defer script.Stop()
	defer context.AfterFunc(ctx, script.Kill)()
	samples, err := convert(script.Stdout, from, to)
	if err != nil {
		return nil, err
	}
	return samples, wait(ctx, script)
}

// Close leaves no process and no file behind.
func (r *Recording) Close() {
	if r.perf != nil {
		r.perf.Stop()
	}
	_ = os.RemoveAll(r.folder) // it is a temporary one
}

func wait(ctx context.Context, perf *proc.Process) error {
	select {
	case <-ctx.Done():
	case <-perf.Exited():
		if perf.Succeeded() {
			return nil
		}
	}
	return failure(ctx, perf)
}

var (
	forbidden   = regexp.MustCompile(`(?i)perf_event_paranoid|permission|not permitted`)
	otherKernel = regexp.MustCompile(`perf not found for kernel`)
)

// failure stops perf, and says why it failed and what to do.
func failure(ctx context.Context, perf *proc.Process) error {
	switch obituary := perf.Obituary(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case forbidden.MatchString(perf.Log()):
		return errors.New("perf is not allowed to record; run sudo sysctl kernel.perf_event_paranoid=2, and give a container --cap-add PERFMON")
	case otherKernel.MatchString(perf.Log()):
		return errors.New("perf is not installed for this kernel; install linux-tools-$(uname -r)")
	default:
		return fmt.Errorf("perf failed (%s); check that it is version 5.2 or later, and that perf record -e cpu-clock true works", obituary)
	}
}
