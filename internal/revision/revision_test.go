package revision

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/host"

	"github.com/decodebench/decodebench/internal/testkit"
)

type files = map[string]string

// A fixture is a scratch checkout, opened.
type fixture struct {
	*testkit.Repository
	t    *testing.T
	repo *Repository
	told []string
}

// setUp gives the test a cache, git settings of its own, and an empty repository.
func setUp(t *testing.T) *fixture {
	if runtime.GOOS == "windows" {
		t.Skip("the builds here are sh scripts")
	}
	t.Setenv(host.CacheVariable, filepath.Join(t.TempDir(), "the cache"))
	t.Setenv("GIT_CONFIG_GLOBAL", testkit.File(t, "gitconfig", "[protocol \"file\"]\nallow = always\n"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	return open(t, filepath.Join(t.TempDir(), "my engine"))
}

func open(t *testing.T, dir string) *fixture {
	t.Helper()
	f := &fixture{Repository: testkit.NewRepository(t, dir), t: t}
	var err error
	f.repo, err = Open(t.Context(), dir)
	testkit.Must(t, err)
	return f
}

func (f *fixture) clone(options ...string) *fixture {
	dir := filepath.Join(f.t.TempDir(), "a clone")
	f.Git(append([]string{"clone", "--quiet", "file://" + f.Dir, dir}, options...)...)
	return open(f.t, dir)
}

func (f *fixture) resolve(name string) Revision {
	f.t.Helper()
	rev, err := f.repo.Resolve(f.t.Context(), name)
	testkit.Must(f.t, err)
	return rev
}

func (f *fixture) try(name, command string) (*Build, error) {
	f.t.Helper()
	f.told = nil
	b, err := f.repo.Build(f.t.Context(), f.resolve(name), command, func(line string) { f.told = append(f.told, line) })
	if err == nil {
		f.t.Cleanup(func() { _ = b.Close() })
	}
	return b, err
}

func (f *fixture) build(name, command string) *Build {
	f.t.Helper()
	b, err := f.try(name, command)
	testkit.Must(f.t, err)
	return b
}

func (f *fixture) wantTold(words string) {
	f.t.Helper()
	if !strings.Contains(strings.Join(f.told, "\n"), words) {
		f.t.Errorf("was told %q, want %q", f.told, words)
	}
}

// wantFiles checks the content of files, where "" stands for no file.
func wantFiles(t *testing.T, b *Build, want files) {
	t.Helper()
	for name, content := range want {
		got, err := os.ReadFile(filepath.Join(b.Dir, name))
		if strings.TrimSpace(string(got)) != content || content == "" && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s holds %.100q (%v), want %.100q", name, got, err, content)
		}
	}
}

// wantError checks an error's words and, unless that is nil, its kind.
func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v %q", err, kind, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

// watch returns a check that nothing under dir has changed since, not even its time.
func watch(t *testing.T, dir string) (check func()) {
	list := func() map[string]string {
		found := map[string]string{}
		testkit.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				content, _ := os.ReadFile(path)
				found[path] = fmt.Sprint(info.Mode(), info.ModTime(), sha256.Sum256(content))
			}
			return err
		}))
		return found
	}
	before := list()
	return func() {
		t.Helper()
		for path, now := range list() {
			if before[path] != now {
				t.Errorf("%s was touched", path)
			}
		}
	}
}
