// Package proc starts, suspends, watches and reaps an engine's process, with any that it starts.
package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"sync"
	"time"
)

// exitGrace is how long a process gets to end by itself once it is asked to.
const exitGrace = 3 * time.Second

// A Process is a running child.
type Process struct {
	// Stdin and Stdout are pipes. A server's Stdout has nothing to read: that goes to its log.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cmd      *exec.Cmd
	isServer bool
	log      log
	exited   chan struct{}
	release  func() // ends the guard
	peak     int64  // the largest RSS seen, on systems that keep no peak themselves
}

// Start runs a command, with env added to the environment, in a process group of its own so that
// Ctrl-C reaches the runner alone. If the runner dies, however it dies, the group is killed.
func Start(command []string, env ...string) (*Process, error) { return start(command, env, false) }

// StartServer is Start for a program that logs to either stream, and ends on a signal.
func StartServer(command []string, env ...string) (*Process, error) { return start(command, env, true) }

func start(command, env []string, isServer bool) (*Process, error) {
	p := &Process{cmd: exec.Command(command[0], command[1:]...), isServer: isServer, exited: make(chan struct{})}
	// Wait closes a pipe from StdoutPipe, which would lose the child's last words.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	if p.Stdout, p.cmd.Stdout, p.cmd.Stderr = stdout, childStdout, &p.log; isServer {
		p.cmd.Stdout = &p.log
	}
	p.cmd.Env, p.cmd.SysProcAttr, p.cmd.WaitDelay = append(os.Environ(), env...), attributes(), exitGrace/10
	if p.Stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.spawn()
	}
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	p.release = sync.OnceFunc(p.guard())
	return p, nil
}

func (p *Process) spawn() error {
	started := make(chan error)
	go func() {
		// Linux's death signal comes when the thread that forked ends, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		if started <- err; err == nil {
			_ = p.cmd.Wait() // Obituary reports the outcome
		}
	}()
	return <-started
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Succeeded reports whether the process, which must have ended, did so with status 0.
func (p *Process) Succeeded() bool { return p.cmd.ProcessState.Success() }

// PIDs returns the process's id and, where the system lists them, those of its descendants.
func (p *Process) PIDs() []int { return family(p.cmd.Process.Pid) }

// Log returns what the process has logged so far: all of its start, and its end.
func (p *Process) Log() string { return p.log.String() }

// Kill ends the process group at once, and unblocks any read or write.
func (p *Process) Kill() {
	p.killGroup()
	_, _ = p.Stdin.Close(), p.Stdout.Close()
}

// Stop asks the process to end, gives it a moment, kills what is left, and reaps it.
func (p *Process) Stop() {
	if _, _ = p.Stdin.Close(), p.Resume(); p.isServer {
		p.terminate()
	}
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
	p.Kill()
	<-p.exited
	p.release()
}

// Obituary stops the process and says how it ended, with the telling lines of its log.
func (p *Process) Obituary() string {
	p.Stop()
	if lines := p.log.telling(); lines != "" {
		return fmt.Sprintf("%v: %s", p.cmd.ProcessState, lines)
	}
	return p.cmd.ProcessState.String()
}

var outOfMemory = regexp.MustCompile(`(?i)signal: killed|out ?of ?(device|host)? ?memory|bad_alloc|(fail(ed)? to|unable to|cannot) alloc|` +
	`(insufficient|not enough|more system) memory|larger than the (available|maximum number of tokens)`)

// SuggestsNoMemory reports whether an obituary, or any message of an engine's, tells of memory
// running out. A kill that nobody here sent is most often the system's, for that reason.
func SuggestsNoMemory(message string) bool { return outOfMemory.MatchString(message) }
