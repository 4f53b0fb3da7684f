package proc

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/shirou/gopsutil/v4/process"
)

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Suspend stops the process.
func (p *Process) Suspend() error { return p.handle().Suspend() }

// Resume continues the process.
func (p *Process) Resume() error { return p.handle().Resume() }

func (p *Process) terminate() { p.killGroup() }

// guard puts the process in a job whose members end when its handle closes, as it does if the runner dies.
func (p *Process) guard() (release func()) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return func() {}
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	_ = p.cmd.Process.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return func() { _ = windows.CloseHandle(job) }
}

func (p *Process) killGroup() { _ = p.cmd.Process.Kill() } // it fails only if the process is gone

func (p *Process) handle() *process.Process { return &process.Process{Pid: int32(p.cmd.Process.Pid)} }
