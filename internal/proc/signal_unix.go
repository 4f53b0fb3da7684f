//go:build unix

package proc

import "syscall"

// Suspend stops the process group.
func (p *Process) Suspend() error { return p.signal(syscall.SIGSTOP) }

// Resume continues the process group.
func (p *Process) Resume() error { return p.signal(syscall.SIGCONT) }

func (p *Process) killGroup() { _ = p.signal(syscall.SIGKILL) } // it fails only if all are gone

func (p *Process) signal(s syscall.Signal) error { return syscall.Kill(-p.cmd.Process.Pid, s) }
