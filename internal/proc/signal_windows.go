package proc

import (
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Suspend stops the process.
func (p *Process) Suspend() error { return p.handle().Suspend() }

// Resume continues the process.
func (p *Process) Resume() error { return p.handle().Resume() }

func (p *Process) killGroup() { _ = p.cmd.Process.Kill() } // it fails only if the process is gone

func (p *Process) handle() *process.Process { return &process.Process{Pid: int32(p.cmd.Process.Pid)} }
