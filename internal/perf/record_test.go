//go:build linux

package perf

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/testkit"
)

// standIn puts a script on PATH as perf. Afterwards, neither it nor any file of its may be left.
func standIn(t *testing.T, script string) {
	bin, temporary := t.TempDir(), t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(bin, "perf"), []byte("#!/bin/sh\necho $$ >>\"$0.pids\"\n"+script), 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("TMPDIR", temporary)
	t.Cleanup(func() {
		pids, _ := os.ReadFile(filepath.Join(bin, "perf.pids"))
		for field := range strings.FieldsSeq(string(pids)) {
			if pid, _ := strconv.Atoi(field); syscall.Kill(pid, 0) == nil {
				t.Errorf("process %d is still there", pid)
			}
		}
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("%v is still there", left)
		}
	})
}

func TestFailuresSayWhatToDo(t *testing.T) {
	for complaint, remedy := range map[string]string{
		"Consider adjusting /proc/sys/kernel/perf_event_paranoid setting": "sysctl kernel.perf_event_paranoid=2",
		"WARNING: perf not found for kernel 6.8.0":                        "install linux-tools-",
		"Error: unknown option no-bpf-event":                              "unknown option no-bpf-event); check that it is version",
	} {
		t.Run(remedy[:6], func(t *testing.T) {
			standIn(t, "echo '"+complaint+"' >&2; exit 255")
			if _, err := Start(t.Context(), []int{os.Getpid()}); err == nil || !strings.Contains(err.Error(), remedy) {
				t.Errorf("got %v", err)
			}
		})
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Start(t.Context(), []int{os.Getpid()}); err == nil || !strings.Contains(err.Error(), "install it") {
		t.Errorf("got %v", err)
	}
}

func TestAScriptThatFailsHalfWayIsAnError(t *testing.T) {
	standIn(t, `[ "$1" = record ] && exec cat; echo ' 5.000000000: 1000'; echo 'failed to process sample' >&2; exit 1`)
	r, err := Start(t.Context(), []int{os.Getpid()})
	testkit.Must(t, err)
	defer r.Close()
	if _, err := r.Finish(t.Context(), time.Unix(0, 0), time.Now()); err == nil || !strings.Contains(err.Error(), "failed to process sample") {
		t.Errorf("got %v", err)
	}
}

func TestAnInterruptEndsAPerfThatHangs(t *testing.T) {
	standIn(t, "exec sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Start(ctx, []int{os.Getpid()}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
