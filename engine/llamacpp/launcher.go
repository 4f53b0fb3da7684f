// Package llamacpp drives llama-server, from llama.cpp or one of its forks.
package llamacpp

import (
	"context"
	"fmt"
	"os"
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

// New returns a launcher for the target. Its engines are also an [engine.Tokenizer], a
// Process and a Saver.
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
	if slices.Contains(recipe.Harness, settings.StateFolder) {
		s.stateFolder = settings.StateFolder
	}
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
	devices, listed, err := l.devices(ctx)
	if err == nil && !listed {
		devices = l.devicesAtLoading(ctx)
	}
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
	return parseDevices(listedDevice, text), true, err
}

// devicesAtLoading finds the GPUs of a binary that takes --device but lists none, as ik_llama.cpp
// does. It names them before it opens the model, so an empty one is enough.
func (l *launcher) devicesAtLoading(ctx context.Context) []string {
	if text, _ := l.ask(ctx, "--help"); !parseHelp(text).hasUnlistedDevices() {
		return nil
	}
	log, _ := l.run(ctx, "--host", "127.0.0.1", "--port", "0", "-m", os.DevNull) // it always fails
	return parseDevices(usedDevice, log)
}

// ask runs the user's command with one more flag, once.
func (l *launcher) ask(ctx context.Context, flag string) (string, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if answer, ok := l.answers[flag]; ok {
		return answer, nil
	}
	answer, err := l.run(ctx, flag)
	// Some builds end with a failure after they print their help.
	if err != nil && !parseHelp(answer).has("--port") {
		target := l.filled()
		return "", fmt.Errorf("llama-server failed at %s (%s); check its path and its arguments",
			flag, redact.Text(err.Error(), redact.Secrets(slices.Concat(target.Env, []string{fmt.Sprint(target.Command)})...)...))
	}
	l.answers[flag] = answer
	return answer, nil
}

// run runs the user's command with more arguments, and returns what it printed even if it failed.
func (l *launcher) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, askTimeout, fmt.Errorf("no answer in %v", askTimeout))
	defer cancel()
	target := l.filled()
	return proc.Output(ctx, slices.Concat(target.Command, args), target.Env...)
}

// filled returns the target with some value for each placeholder.
func (l *launcher) filled() engine.Target {
	return server.Fill(l.target, engine.Settings{Context: 512, Draft: 1, KVType: "f16", Threads: 1}, "1")
}
