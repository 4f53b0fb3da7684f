package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/redact"
)

// localVariables tie git to one repository, as they do in a hook, or change how it reads a path.
// Neither our own commands nor a build inherits them.
var localVariables = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_CONFIG", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_INTERNAL_SUPER_PREFIX",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// A git runs commands in a folder, without hooks or prompts.
type git struct {
	dir     string
	options []string // those that go before the command
	private bool     // the repository is ours, so git may fetch into it
}

// run returns what a command prints, less the last newline.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	out, err := g.feed(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

// feed gives a command its input, and returns all that it prints.
func (g git) feed(ctx context.Context, input string, args ...string) (string, error) {
	quiet := []string{
		"--no-optional-locks", "--literal-pathspecs", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "submodule.recurse=false",
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(quiet, g.options, args)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(localVariables, name)
	})
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GIT_DEFAULT_REF_FORMAT=files")
	if !g.private {
		// Merely reading a partial clone would fetch into it. An older git knows only the second of these.
		cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	}
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = g.dir, strings.NewReader(input), &stderr, time.Second
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case stderr.Len() > 0:
		err = failure{err, redact.Credentials(strings.Join(lastLines(stderr.String()), " / "))}
	}
	return "", fmt.Errorf("git %s: %w", args[0], err)
}

// ask is run for a command that answers "no" with exit status 1. That answer is "".
func (g git) ask(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return out, err
}

// records splits the output of a command that was given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// An entry is a name in a commit's tree.
type entry struct{ mode, hash, path string }

const (
	folderMode    = "040000"
	submoduleMode = "160000"
)

// entries runs ls-tree.
func (g git) entries(ctx context.Context, args ...string) ([]entry, error) {
	out, err := g.run(ctx, append([]string{"ls-tree", "-z", "--full-tree"}, args...)...)
	var entries []entry
	for _, record := range records(out) {
		about, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			entries = append(entries, entry{fields[0], fields[2], path})
		}
	}
	return entries, err
}
