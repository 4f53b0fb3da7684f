package testkit

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Repository is a scratch git checkout on branch main. Its commands ignore the user's git settings.
type Repository struct {
	Dir string

	t     testing.TB
	clock int // seconds; each command is a minute after the last, so that hashes and order repeat
}

// NewRepository makes dir a repository, unless it is one. Without git, it skips the test.
func NewRepository(t testing.TB, dir string) *Repository {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	Must(t, os.MkdirAll(dir, 0o755))
	r := &Repository{Dir: dir, t: t, clock: 1_700_000_000}
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		r.Git("init", "--quiet", "--template=", "--initial-branch=main")
	}
	return r
}

// Git runs git in the checkout, and returns what it prints, trimmed. A failure ends the test.
func (r *Repository) Git(args ...string) string {
	r.t.Helper()
	r.clock += 60
	settings := []string{"-c", "protocol.file.allow=always", "-c", "maintenance.auto=false", "-c", "core.excludesFile=" + os.DevNull}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, role+"_NAME=Test", role+"_EMAIL=test@example.com", fmt.Sprintf("%s_DATE=%d +0000", role, r.clock))
	}
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = r.Dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Write writes files, by their paths from the top. One that starts with "#!" is executable.
func (r *Repository) Write(files map[string]string) {
	r.t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(r.Dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		Must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(r.t, os.WriteFile(path, []byte(content), mode))
		Must(r.t, os.Chmod(path, mode))
	}
}

// Commit writes files, commits them with every other change in the checkout, and returns the hash.
func (r *Repository) Commit(subject string, files map[string]string) (hash string) {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", subject)
	return r.Git("rev-parse", "HEAD")
}
