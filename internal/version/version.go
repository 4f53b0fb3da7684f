// Package version says which build of decodebench is running.
package version

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

// A Build identifies the source of this binary.
type Build struct {
	Version  string // the module's version, or "devel"
	Commit   string // empty if unknown
	Modified bool   // whether the working tree differed from Commit
}

func (b Build) String() string {
	if b.Commit == "" || strings.Contains(b.Version, b.Commit[:12]) {
		return b.Version
	}
	if b.Modified {
		return b.Version + " " + b.Commit[:12] + "+dirty"
	}
	return b.Version + " " + b.Commit[:12]
}

// Current returns this binary's build.
var Current = sync.OnceValue(func() Build {
	b := Build{Version: "devel"}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return b
	}
	if info.Main.Version != "" && info.Main.Version != "(devel)" {
		b.Version = info.Main.Version
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.Commit = setting.Value
		case "vcs.modified":
			b.Modified = setting.Value == "true"
		}
	}
	if b.Commit == "" && builtJustNow() {
		b.Commit, b.Modified = askGit()
	}
	return b
})

// builtJustNow reports whether `go run`, which stamps no commit, made this binary. Only then is
// the source tree sure to be what was compiled.
func builtJustNow() bool {
	self, err := os.Executable()
	return err == nil && strings.Contains(self, "go-build")
}

func askGit() (commit string, modified bool) {
	_, source, _, _ := runtime.Caller(0)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	git := func(args ...string) string {
		out, _ := exec.CommandContext(ctx, "git", append([]string{"-C", filepath.Dir(source)}, args...)...).Output()
		return strings.TrimSpace(string(out))
	}
	if git("ls-files", filepath.Base(source)) == "" { // not a checkout, or inside someone else's
		return "", false
	}
	return git("rev-parse", "--verify", "--quiet", "HEAD"), git("--no-optional-locks", "status", "--porcelain") != ""
}
