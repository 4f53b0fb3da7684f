//go:build unix

package proc

import (
	"os/exec"
	"strconv"
	"syscall"
)

// Suspend stops the process group.
func (p *Process) Suspend() error { return p.signal(syscall.SIGSTOP) }

// Resume continues the process group.
func (p *Process) Resume() error { return p.signal(syscall.SIGCONT) }

func (p *Process) terminate() { _ = p.signal(syscall.SIGTERM) } // Stop kills next

// guard starts a shell that kills the process group when its input closes, as it does if the
// runner dies. A death signal reaches only the child, and engines have children of their own.
// Without a shell, that signal is all there is.
func (p *Process) guard() (release func()) {
	shell := exec.Command("/bin/sh", "-c", `read -r _; kill -s KILL -- "-$0"`, strconv.Itoa(p.cmd.Process.Pid))
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := shell.StdinPipe(); err != nil || shell.Start() != nil {
		return func() {}
	}
	return func() { _, _ = shell.Process.Kill(), shell.Wait() }
}

func (p *Process) killGroup() { _ = p.signal(syscall.SIGKILL) } // it fails only if all are gone

func (p *Process) signal(s syscall.Signal) error { return syscall.Kill(-p.cmd.Process.Pid, s) }
