// Package launch turns the engine SPEC of a command line into a launcher.
package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/internal/server"
)

// Subcommand makes decodebench serve its built-in engine. New runners start old binaries with it.
const Subcommand = "engine"

// A Spec is an engine as the user named it. Nothing has been started.
type Spec struct {
	Text     string // as given, without credentials
	kind     kind
	target   engine.Target
	worktree string // of a revision
}

// ErrNoProgram marks the error of a spec whose program is not there.
var ErrNoProgram = errors.New("no such program")

// Parse reads KIND[:PATH|URL]. env is for whatever is started, and start is the command for a URL.
func Parse(text string, env []string, start string) (Spec, error) {
	return parse(Spec{}, text, env, start)
}

func parse(s Spec, text string, env []string, start string) (Spec, error) {
	s.Text, s.target.Env = redact.Text(text), s.inWorktree(env)
	name, place, _ := strings.Cut(strings.TrimSpace(text), ":")
	var known bool
	if s.kind, known = kinds[strings.ToLower(name)]; !known {
		return s, fmt.Errorf("there is no kind of engine %q; use native, llamacpp, ollama, vllm, sglang, openai:URL or stdio:COMMAND", redact.Text(name))
	}
	if err := s.locate(strings.TrimSpace(place), start); err != nil {
		return s, fmt.Errorf("engine %q: %w", s.Text, err)
	}
	return s, nil
}

func (s *Spec) locate(place, start string) (err error) {
	switch isURL := strings.HasPrefix(place, "http://") || strings.HasPrefix(place, "https://"); {
	case s.kind.builtIn && place != "":
		return errors.New("it takes no path; drive another build with 'stdio:PATH engine'")
	case s.kind.builtIn && s.worktree != "":
		s.target.Command, err = s.parseCommand("./"+OwnProgram()+" "+Subcommand, "")
		return err
	case s.kind.builtIn:
		self, err := os.Executable()
		s.target.Command = []string{self, Subcommand}
		return err
	case isURL && s.kind.fixedAttached == nil:
		return errors.New("it takes a command, not a URL")
	case isURL:
		if s.target.URL = place; start != "" {
			s.target.Command, err = s.parseCommand(start, "")
		}
		return err
	case s.kind.urlOnly:
		return errors.New("it needs a URL, such as openai:http://127.0.0.1:8000; --start can give the command")
	case strings.HasPrefix(place, "-"): // arguments for the usual program
		place = s.kind.program + " " + place
	}
	s.target.Command, err = s.parseCommand(cmp.Or(place, s.kind.program), s.kind.install)
	return err
}

// parseCommand splits a command line, and checks that its program exists.
func (s *Spec) parseCommand(line, install string) ([]string, error) {
	words, err := splitWords(line)
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		return nil, errors.New("no command follows the colon; give one")
	}
	for i := range words {
		words[i] = host.ExpandHome(words[i])
	}
	given := words[0]
	words = s.relocate(words)
	if _, err := exec.LookPath(words[0]); err != nil && !strings.Contains(words[0], "{") {
		remedy := "check the path, and quote it if it has spaces"
		if words[0] != given {
			remedy = "check that --build makes it"
		} else if install != "" && !strings.ContainsAny(words[0], `/\:`) {
			remedy = install + ", or give its path or its http:// URL after the colon"
		}
		return nil, engine.Mark(fmt.Errorf("%s is not a program that can be run; %s", words[0], remedy), ErrNoProgram)
	}
	return words, nil
}

// Mentions reports whether the spec, its environment or its command has the placeholder {name}.
func (s Spec) Mentions(name string) bool { return server.Mentions(s.target, name) }

// With returns the spec with values in place of the user's own placeholders.
func (s Spec) With(params map[string]string) Spec {
	s.target = server.Substitute(s.target, params)
	return s
}

// Launcher returns a new launcher for the spec.
func (s Spec) Launcher() engine.Launcher { return s.kind.open(s.target) }

// HasURL reports whether the engine is reached at an address that the user gave.
func (s Spec) HasURL() bool { return s.target.URL != "" }

// Attached reports whether the engine is a server that runs already.
func (s Spec) Attached() bool { return s.HasURL() && len(s.target.Command) == 0 }

// Exclusive reports whether two launches of the engine would be in each other's way.
func (s Spec) Exclusive() bool { return s.kind.takesWholeGPU || s.HasURL() && !s.Mentions("port") }

// Models says what the engine takes for a model.
func (s Spec) Models() Models {
	switch {
	case s.Attached() || s.HasURL() && !s.Mentions("model"):
		return Served
	case s.HasURL():
		return FilesOrNames
	}
	return s.kind.models
}

// Fixed returns the settings that the runner cannot choose, or leaves to the engine because the
// user has not. Unless they are all 0, a launch must tell their values.
func (s Spec) Fixed(launcher engine.Launcher, chose func(string) bool) (names []string, allZero bool) {
	unchosen := func(names []string) []string { return slices.DeleteFunc(slices.Clone(names), chose) }
	constrained, isConstrained := launcher.(engine.Constrained)
	switch {
	case s.HasURL():
		names = slices.Concat(s.kind.fixedAttached, unchosen(s.kind.keptAttached))
		return slices.DeleteFunc(names, func(name string) bool { return !s.Attached() && s.Mentions(name) }), false
	case s.kind.neverDrafts:
		return []string{"draft"}, true
	case isConstrained:
		return constrained.Fixed(), false
	}
	return unchosen(s.kind.keptStarted), false
}
