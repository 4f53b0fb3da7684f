package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// worktreeName is the placeholder for the folder in which a revision was built.
const worktreeName = "worktree"

// OwnProgram is the file that a build of decodebench itself must leave, to serve as native.
func OwnProgram() string {
	if runtime.GOOS == "windows" {
		return "decodebench.exe"
	}
	return "decodebench"
}

// IsSpec reports whether text starts with a kind of engine.
func IsSpec(text string) bool {
	name, _, _ := strings.Cut(strings.TrimSpace(text), ":")
	_, known := kinds[strings.ToLower(name)]
	return known
}

// ParseIn is Parse for an engine that was built in worktree. The program, and any argument that names
// a file there, is taken from it. An engine that takes nothing from it is an error, as it would be
// the same at every revision.
func ParseIn(worktree, text string, env []string, start string) (Spec, error) {
	s, err := parse(Spec{worktree: worktree}, text, env, start)
	if err != nil {
		return s, err
	}
	if !slices.ContainsFunc(slices.Concat(s.target.Command, s.target.Env), func(word string) bool { return strings.Contains(word, worktree) }) {
		return s, fmt.Errorf("engine %q takes nothing from the revision's build, so every revision would be the same; give a relative path, such as llamacpp:build/bin/llama-server, or use {%s}",
			s.Text, worktreeName)
	}
	return s, nil
}

// inWorktree returns words with the worktree in place of its placeholder.
func (s *Spec) inWorktree(words []string) []string {
	if s.worktree == "" {
		return words
	}
	return server.Substitute(engine.Target{Command: words}, map[string]string{worktreeName: s.worktree}).Command
}

// relocate makes a command's relative paths absolute. A model is the same file for every revision.
func (s *Spec) relocate(words []string) []string {
	words = s.inWorktree(words)
	for i, word := range words {
		if s.worktree == "" || filepath.IsAbs(word) || strings.EqualFold(filepath.Ext(word), ".gguf") {
			continue
		}
		there := filepath.Join(s.worktree, word)
		if info, err := os.Stat(there); err == nil && info.Mode().IsRegular() || i == 0 && strings.ContainsAny(word, `/\`) {
			words[i] = there
		}
	}
	return words
}
