//go:build unix

package metal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A mac is a folder of scripts that stand in for its tools, and is all of PATH.
type mac struct {
	t   *testing.T
	dir string
}

const ioregArguments = "-r -d 1 -w 0 -c IOAccelerator"

func newMac(t *testing.T) mac {
	m := mac{t, t.TempDir()}
	t.Setenv("PATH", m.dir)
	return m
}

func (m mac) write(name, text string) {
	check(m.t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o755))
}

// script installs a tool that logs each call.
func (m mac) script(name, body string) {
	m.write(name, fmt.Sprintf("#!/bin/sh\nPATH=/bin:/usr/bin\ncd '%s'\necho %s >> calls\n%s\n", m.dir, name, body))
}

// answer sets what a tool prints for these arguments. It fails for any that have no answer.
func (m mac) answer(name, arguments, text string) {
	m.script(name, `exec cat "$0 $*"`)
	m.write(name+" "+arguments, text)
}

func (m mac) calls(name string) int {
	log, _ := os.ReadFile(filepath.Join(m.dir, "calls"))
	return strings.Count(string(log), name+"\n")
}

func (m mac) watch(root bool) *Monitor {
	monitor, err := system{root: root}.watch(m.t.Context())
	check(m.t, err)
	m.t.Cleanup(func() { check(m.t, monitor.Close()) })
	return monitor
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
