// Package launch turns the engine SPEC of a command line into a launcher.
package launch

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/engine/stdio"
	"github.com/decodebench/decodebench/internal/host"
)

// Subcommand makes decodebench serve its built-in engine. New runners start old binaries with it.
const Subcommand = "engine"

// Parse returns the launcher for spec. It starts nothing.
func Parse(spec string) (engine.Launcher, error) {
	switch kind, target, _ := strings.Cut(spec, ":"); {
	case spec == native.Name:
		self, err := os.Executable()
		return builtIn{stdio.New(engine.Target{Command: []string{self, Subcommand}}), native.Launcher{}}, err
	case kind == "stdio":
		command, err := parseCommand(target)
		if err != nil {
			return nil, fmt.Errorf("engine %q: %w", spec, err)
		}
		return stdio.New(engine.Target{Command: command}), nil
	default:
		return nil, fmt.Errorf("this version has no engine %q; use native or stdio:COMMAND", spec)
	}
}

// builtIn runs the built-in engine in a child process, and judges its settings in this one.
type builtIn struct {
	engine.Launcher
	engine.Estimator
}

// parseCommand splits a command line, and checks that its program exists.
func parseCommand(line string) ([]string, error) {
	words, err := splitWords(line)
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("no command follows the colon; give one")
	}
	words[0] = host.ExpandHome(words[0])
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, fmt.Errorf("%s is not a program that can be run; check the path, and quote it if it has spaces", words[0])
	}
	return words, nil
}
