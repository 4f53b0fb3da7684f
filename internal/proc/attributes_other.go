//go:build unix && !linux

package proc

import "syscall"

// With no death signal, a child outlives the runner until it sees its input close. If it is
// suspended then, the system hangs up and continues its orphaned group.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
