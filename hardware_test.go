//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
)

// fakeSMI is a card at work: hot, at 100 W, and held back by its power cap.
const fakeSMI = `#!/bin/sh
case "$1" in --query-gpu=*) ;; *) exit 0 ;; esac
echo "${1#*=}" | sed 's/,/, /g'
row=$(echo "${1#*=}" | tr , '\n' | sed -e 's/^index$/0/;t' -e 's/^uuid$/GPU-1/;t' -e 's/^name$/Test Card/;t' -e 's/^memory.total$/8192 MiB/;t' \
	-e 's/^utilization.gpu$/90 %/;t' -e 's/^power.draw.*/100 W/;t' -e 's/.*reasons.*/0x04/;t' -e 's,.*,[N/A],' | paste -s -d , -)
while echo "$row" && [ -n "$3" ]; do sleep 0.05; done
`

func TestAGPUsDescriptionAndTelemetryReachTheReport(t *testing.T) {
	if _, err := os.Stat("/proc/self"); err != nil {
		t.Skip("the fake nvidia-smi is written for GNU sed")
	}
	smi := testkit.File(t, "nvidia-smi", fakeSMI)
	testkit.Must(t, os.Chmod(smi, 0o755))
	u := newUser(t)
	u.env = append(u.env, "PATH="+filepath.Dir(smi)+":"+os.Getenv("PATH"), "CUDA_VISIBLE_DEVICES=0")
	s := u.summary(startedSweep(t, "none", "--backend", "cuda", "--env", "DEVICE={backend}", "--context", "128", "--tokens", "6000", "--runs", "1")...)
	if c := s.Cells[0]; s.Stamp.Host.Devices[0].Name != "Test Card" || c.Backend != "cuda" || c.PowerW == nil || *c.PowerW != 100 {
		t.Fatalf("devices %+v, cell %+v", s.Stamp.Host.Devices, c)
	}
	assertContains(t, strings.Join(s.Cells[0].Warnings, "\n"), "held back while it decoded (power cap)", "The device was in use")
}
