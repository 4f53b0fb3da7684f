package revision

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/host"

	"github.com/decodebench/decodebench/internal/testkit"
)

func TestWorkingTreeIsBuiltAsItIs(t *testing.T) {
	f := setUp(t)
	f.Commit("one", files{".gitignore": "ignored", "kept": "1", "edited": "1", "hidden": "1", "gone/a": "1", "was file": "1", "was folder/a": "1", "moved": "1"})
	f.Git("mv", "moved", "staged")
	f.Git("update-index", "--assume-unchanged", "hidden")
	for _, name := range []string{"gone", "was file", "was folder"} {
		testkit.Must(t, os.RemoveAll(filepath.Join(f.Dir, name)))
	}
	long := strings.Repeat("x", smallBytes+1)
	want := files{"edited": "2", "hidden": "2", "new/é b": "2", "was file/a": "2", "was folder": "2", "long": long, "tool": "#!/bin/sh"}
	f.Write(want)
	f.Write(files{"ignored": "2"})
	testkit.Must(t, os.Symlink("edited", filepath.Join(f.Dir, "link")))
	b := f.build(".", "test -x tool && test -L link")
	wantFiles(t, b, want)
	wantFiles(t, b, files{"kept": "1", "staged": "1", "link": "2", "moved": "", "gone": "", "ignored": ""})
}

func TestWorkingTreeIsCachedByContent(t *testing.T) {
	f := setUp(t)
	t.Setenv(host.CacheVariable, filepath.Join(f.Dir, "cache"))
	f.Commit("one", files{"source": "1"})
	head := f.build("HEAD", "")
	f.Write(files{".decodebench/a.jsonl": "1", "sub/.decodebench/b.jsonl": "1", "model.gguf": ""})
	testkit.Must(t, os.Truncate(filepath.Join(f.Dir, "model.gguf"), largeBytes+1))
	if f.resolve(".").Modified || f.build(".", "").Dir != head.Dir {
		t.Error("results, the cache or a model count as a change")
	}
	f.wantTold("model.gguf")
	for i, content := range []string{"2", "3", "2"} {
		f.Write(files{"source": content})
		b := f.build(".", "")
		if wantFiles(t, b, files{"source": content, "model.gguf": ""}); b.Cached != (i == 2) {
			t.Errorf("build %d is %+v", i, b)
		}
	}
}

func TestEditsAfterResolvingNeverReachTheBuild(t *testing.T) {
	f := setUp(t)
	f.Commit("one", nil)
	long := strings.Repeat("x", smallBytes)
	f.Write(files{"short": "1", "long": long + "1"})
	rev := f.resolve(".")
	f.Write(files{"short": "2", "long": long + "2"})
	_, err := f.repo.Build(t.Context(), rev, "", nil)
	wantError(t, err, nil, "long changed")
	f.Write(files{"long": long + "1"})
	b, err := f.repo.Build(t.Context(), rev, "", nil)
	testkit.Must(t, err)
	defer b.Close()
	wantFiles(t, b, files{"short": "1"})
}
