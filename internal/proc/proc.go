// Package proc starts, suspends, watches and reaps an engine's process, with any that it starts.
package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// exitGrace is how long a process gets to end by itself once its input is closed.
const exitGrace = 2 * time.Second

// A Process is a running child, connected by pipes.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cmd    *exec.Cmd
	log    tail
	exited chan struct{}
	peak   int64 // the largest RSS seen, on systems that keep no peak themselves
}

// Start runs a command in a process group of its own, so that Ctrl-C reaches the runner alone.
// On Linux the child is killed if the runner dies.
func Start(command []string) (*Process, error) {
	p := &Process{cmd: exec.Command(command[0], command[1:]...), exited: make(chan struct{})}
	// Wait closes a pipe from StdoutPipe, which would lose the child's last words.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	p.Stdout, p.cmd.Stdout, p.cmd.Stderr = stdout, childStdout, &p.log
	p.cmd.SysProcAttr, p.cmd.WaitDelay = attributes(), exitGrace/4
	if p.Stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	started := make(chan error)
	go func() {
		// The death signal comes when the thread that forked ends, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		if started <- err; err == nil {
			_ = p.cmd.Wait() // Obituary reports the outcome
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	return p, nil
}

// Kill ends the process group at once, and unblocks any read or write.
func (p *Process) Kill() {
	p.killGroup()
	_, _ = p.Stdin.Close(), p.Stdout.Close()
}

// Stop closes the process's input, gives it a moment to exit, kills what is left, and reaps it.
func (p *Process) Stop() {
	_, _ = p.Stdin.Close(), p.Resume()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
	p.Kill()
	<-p.exited
}

// Obituary stops the process and says how it ended, with the telling lines of its log.
func (p *Process) Obituary() string {
	p.Stop()
	if lines := p.log.telling(); lines != "" {
		return fmt.Sprintf("%v: %s", p.cmd.ProcessState, lines)
	}
	return p.cmd.ProcessState.String()
}
