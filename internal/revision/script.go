package revision

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"
)

var (
	assignment  = regexp.MustCompile(`^\w+=`)
	interpreter = regexp.MustCompile(`^((ba|da|z)?sh|python3?)$`)
)

// scriptName returns the file that a command starts by running, or "" if that comes from the PATH.
// It looks past variables and an interpreter, as in "CC=clang bash build.sh".
func scriptName(command string) string {
	if end := strings.IndexAny(command, ";&|<>\n"); end >= 0 {
		command = command[:end]
	}
	if runtime.GOOS == "windows" {
		command = filepath.ToSlash(command)
	}
	words, _ := shellquote.Split(command)
	for len(words) > 0 && assignment.MatchString(words[0]) {
		words = words[1:]
	}
	switch {
	case len(words) > 1 && interpreter.MatchString(words[0]):
		return words[1]
	case len(words) > 0 && (strings.Contains(words[0], "/") || runtime.GOOS == "windows"):
		return words[0]
	}
	return ""
}

// borrowScript returns the checkout's copy of the script that a command runs, if the revision lacks
// it or the checkout does not track it. Otherwise it returns no changes.
func (r *Repository) borrowScript(ctx context.Context, rev Revision, command string) (changes, error) {
	name := scriptName(command)
	path := filepath.ToSlash(filepath.Join(r.prefix, name))
	info, err := os.Stat(filepath.Join(r.dir, path))
	if filepath.IsAbs(name) || !filepath.IsLocal(path) || err != nil || !info.Mode().IsRegular() || rev.changes.replaces(path) {
		return changes{}, nil
	}
	// One at a time, as ls-tree lists a folder's content when it is also asked for a path inside.
	for _, folder := range folders(path) {
		listed, err := r.entries(ctx, rev.Commit, "--", folder)
		if err != nil || len(listed) == 1 && listed[0].mode != folderMode {
			return changes{}, err // a submodule or a link brings its own
		}
	}
	committed, err := r.entries(ctx, rev.Commit, "--", path)
	if err != nil {
		return changes{}, err
	}
	tracked, err := r.run(ctx, "ls-files", "--", path)
	if err != nil || len(committed) > 0 && tracked != "" {
		return changes{}, err
	}
	room := int64(keptBytes)
	script, err := record(r.dir, path, info, &room)
	return changes{files: []file{script}}, err
}
