//go:build unix

package telemetry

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
)

// script installs a tool in a folder that is not on PATH.
func script(t *testing.T, text string) Tool {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "gauge-under-test"), []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	if tool := Find("gauge-under-test", nil); tool != "" {
		t.Fatalf("found %s on PATH", tool)
	}
	return Find("gauge-under-test", []string{t.TempDir(), dir})
}

func TestFailuresNameNoPathOrIdentifier(t *testing.T) {
	_, err := script(t, "#!/bin/sh\necho '0, GPU-1, a, b, c'; echo 'GPU 0 (UUID: GPU-1)'; echo Lost, sorry.; exit 3").Run(t.Context())
	if want := "gauge-under-test failed (exit status 3): Lost, sorry."; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if _, err = script(t, "not a program").Run(t.Context()); err == nil || strings.Contains(err.Error(), "/") {
		t.Errorf("got %v, want an error with no path", err)
	}
}

func TestRunGivesUp(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := script(t, "#!/bin/sh\nexec sleep 30").Run(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCloseEndsAStream(t *testing.T) {
	lines := make(chan string)
	stream, err := script(t, "#!/bin/sh\necho $$; exec sleep 30").Stream(func(line string) { lines <- line })
	if err != nil {
		t.Fatal(err)
	}
	pid, _ := strconv.Atoi(<-lines)
	running, cancel := stream.While(t.Context())
	defer cancel()
	stream.Close()
	stream.Close()
	<-running.Done()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("process %d is still there: %v", pid, err)
	}
}
