package telemetry

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/decodebench/decodebench/internal/proc"
)

// A Tool is the path of a program.
type Tool string

// Find looks for a program on PATH and then in dirs. It returns "" if there is none.
func Find(name string, dirs []string) Tool {
	if path, err := exec.LookPath(name); err == nil {
		return Tool(path)
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return Tool(path)
		}
	}
	return ""
}

// Run returns the tool's output. If the tool fails, the error quotes the start of what it said.
// It returns as soon as ctx ends, even if a hung driver makes the tool impossible to kill.
func (t Tool) Run(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, string(t), args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	exited := make(chan error, 1)
	go func() { exited <- cmd.Run() }()
	select {
	case err := <-exited:
		if err == nil {
			return stdout.String(), nil
		}
		if ctx.Err() == nil {
			// nvidia-smi complains on its standard output.
			return "", t.failure(err, stderr.String()+"\n"+stdout.String())
		}
	case <-ctx.Done():
	}
	return "", fmt.Errorf("%s gave no answer: %w", filepath.Base(string(t)), ctx.Err())
}

// dataLine matches the rows that a tool prints before it fails. They bury its complaint, and may
// identify the machine.
var dataLine = regexp.MustCompile(`(?m)^(.*,){4}.*$|^.*UUID.*$`)

func (t Tool) failure(err error, output string) error {
	var exit *exec.ExitError
	if cause := errors.Unwrap(err); !errors.As(err, &exit) && cause != nil {
		err = cause // without the path, which may name the user
	}
	output = dataLine.ReplaceAllString(output, "")
	if said := strings.Join(strings.Fields(output), " "); said != "" {
		return fmt.Errorf("%s failed (%w): %.200s", filepath.Base(string(t)), err, said)
	}
	return fmt.Errorf("%s failed (%w)", filepath.Base(string(t)), err)
}

// A Stream is a tool that keeps running and printing.
type Stream struct {
	process *proc.Process
	ended   context.Context
	stop    sync.Once
}

// Stream starts the tool and, from one goroutine, passes each line that it prints to handle.
func (t Tool) Stream(handle func(line string), args ...string) (*Stream, error) {
	process, err := proc.Start(append([]string{string(t)}, args...))
	if err != nil {
		return nil, t.failure(err, "")
	}
	ended, end := context.WithCancel(context.Background())
	go func() {
		defer end()
		for lines := bufio.NewScanner(process.Stdout); lines.Scan(); {
			handle(lines.Text())
		}
	}()
	return &Stream{process: process, ended: ended}, nil
}

// While returns a context that also ends when the tool's output does.
func (s *Stream) While(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(s.ended, cancel)
	return ctx, func() { detach(); cancel() }
}

// Close ends the tool, and returns once handle has seen its last line. It may be called again.
func (s *Stream) Close() {
	s.stop.Do(func() {
		s.process.Kill() // these tools do not read their input, so Stop alone would wait in vain
		s.process.Stop()
		<-s.ended.Done()
	})
}
