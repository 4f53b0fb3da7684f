// Package llamacpp drives llama-server, from llama.cpp or one of its forks.
package llamacpp

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/proc"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/internal/server"
)

// askTimeout allows for a build that compiles its shaders before it prints anything.
const askTimeout = 2 * time.Minute

// New returns a launcher for the target. Its engines are also an [engine.Tokenizer] and an
// [engine.Process].
func New(target engine.Target) engine.Launcher {
	return &launcher{target: target, answers: map[string]string{}}
}

type launcher struct {
	target engine.Target

	// verbose is set once the binary has proved to hide its buffers at the default level of logging.
	// Its help does not tell, and in builds that show them, one level more logs every token.
	verbose atomic.Bool

	mutex   sync.Mutex
	answers map[string]string // what the binary printed, by the flag that asked
}

// configures reports whether the server's arguments are ours to choose.
func (l *launcher) configures() bool { return l.target.URL == "" }

func (l *launcher) Launch(ctx context.Context, settings engine.Settings) (engine.Engine, error) {
	recipe := server.Recipe{Ready: "/health", KeyVariables: []string{"LLAMA_API_KEY"}}
	if l.configures() {
		if err := l.configure(ctx, settings, &recipe); err != nil {
			return nil, err
		}
	}
	running, err := server.Open(ctx, l.target, settings, recipe)
	if err != nil {
		return nil, err
	}
	s := &session{Server: running, log: parseLoadLog(running.Log())}
	if l.configures() && s.log.backend == "" && !l.verbose.Swap(true) {
		_ = s.Close()
		return l.Launch(ctx, settings)
	}
	if err := s.discover(ctx, l, settings); err != nil {
		_ = s.Close() // it never fails
		return nil, err
	}
	return s, nil
}

// Fixed implements [engine.Constrained]: the user's own arguments settle what they name.
func (l *launcher) Fixed() (names []string) {
	for name, flags := range flagsBySetting {
		if _, given := server.Argument(l.target.Command, flags...); given && !server.Mentions(l.target, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Backends implements [engine.BackendLister].
func (l *launcher) Backends(ctx context.Context) ([]string, error) {
	backends := []string{"cpu"}
	devices, _, err := l.devices(ctx)
	for _, device := range devices {
		if backend := backendOf(device); !slices.Contains(backends, backend) {
			backends = append(backends, backend)
		}
	}
	return backends, err
}

// devices returns the GPUs that the binary can use, if it is one that lists them.
func (l *launcher) devices(ctx context.Context) (names []string, listed bool, err error) {
	text, err := l.ask(ctx, "--help")
	if err != nil || !parseHelp(text).has("--list-devices") {
		return nil, false, err
	}
	text, err = l.ask(ctx, "--list-devices")
	return parseDevices(text), true, err
}

// ask runs the user's command with one more flag, once.
func (l *launcher) ask(ctx context.Context, flag string) (string, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if answer, ok := l.answers[flag]; ok {
		return answer, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, askTimeout, fmt.Errorf("no answer in %v", askTimeout))
	defer cancel()
	target := server.Fill(l.target, engine.Settings{Context: 512, Draft: 1, KVType: "f16", Threads: 1}, "1")
	answer, err := proc.Output(ctx, append(target.Command, flag), target.Env...)
	// Some builds end with a failure after they print their help.
	if err != nil && !parseHelp(answer).has("--port") {
		return "", fmt.Errorf("llama-server failed at %s (%s); check its path and its arguments",
			flag, redact.Text(err.Error(), redact.Secrets(slices.Concat(target.Env, []string{fmt.Sprint(target.Command)})...)...))
	}
	l.answers[flag] = answer
	return answer, nil
}
