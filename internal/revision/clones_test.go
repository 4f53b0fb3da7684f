package revision

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
)

func TestSubmodules(t *testing.T) {
	f := setUp(t)
	servers := t.TempDir()
	inner, library := testkit.NewRepository(t, filepath.Join(servers, "inner")), testkit.NewRepository(t, filepath.Join(servers, "library"))
	inner.Commit("one", files{"source": "1"})
	library.Git("submodule", "add", inner.Dir, "inner")
	library.Commit("one", files{"source": "1", "build.sh": "#!/bin/sh\necho 1 >out"})
	f.Git("submodule", "add", "--name", "a.library", library.Dir, "third party")
	f.Git("submodule", "update", "--init", "--recursive")
	f.Commit("one", nil)
	testkit.NewRepository(t, filepath.Join(f.Dir, "third party/inner")).Commit("two", files{"source": "2"})
	testkit.NewRepository(t, filepath.Join(f.Dir, "third party")).Commit("two", files{"source": "2", "build.sh": "#!/bin/sh\necho 2 >out"})
	f.Commit("two", nil)
	both := func(outer, inner string) files {
		return files{"third party/source": outer, "third party/inner/source": inner}
	}

	bare := f.clone() // it has no submodules of its own, and their servers have only the first commits
	wantFiles(t, bare.build("HEAD~1", ""), both("1", "1"))
	bare.wantTold("Fetching submodule third party")
	testkit.Must(t, os.RemoveAll(servers))
	_, err := bare.try("HEAD", "")
	wantError(t, err, nil, "submodule third party", "git submodule update --init")

	if f.resolve(".").Modified {
		t.Error("clean submodules count as a change")
	}
	f.Write(files{"third party/inner/source": "3"})
	check := watch(t, f.Dir)
	old := f.build("HEAD~1", "'third party/build.sh'")
	wantFiles(t, old, both("1", "1"))
	wantFiles(t, old, files{"out": "1"})
	wantFiles(t, f.build(".", ""), both("2", "3"))
	check()
	f.Write(files{"third party/inner/source": "4"})
	wantFiles(t, f.build(".", ""), both("2", "4"))

	f.Git("rm", "--quiet", "--force", "third party")
	wantFiles(t, f.build(".", ""), files{"third party": ""})
	wantFiles(t, f.build("HEAD", "git submodule update --init --recursive"), both("2", "2"))
}

func TestCheckoutsInsideTheWorkingTree(t *testing.T) {
	f := setUp(t)
	f.Commit("one", nil)
	inner := testkit.NewRepository(t, filepath.Join(f.Dir, "inner"))
	inner.Write(files{"source": "1"})
	wantFiles(t, f.build(".", ""), files{"inner/source": "1"})
	inner.Commit("one", nil)
	f.Commit("two", nil) // it is recorded, but not in .gitmodules
	wantFiles(t, f.build("HEAD", ""), files{"inner/source": "1"})
	wantFiles(t, f.clone().build("HEAD", ": not cached"), files{"inner/source": ""})
	testkit.Must(t, os.Remove(filepath.Join(inner.Dir, ".git", "HEAD")))
	_, err := f.repo.Resolve(t.Context(), WorkingTree)
	wantError(t, err, nil, "inner")
}

func TestShallowClone(t *testing.T) {
	f := branched(t).clone("--depth=1", "--no-single-branch", "--no-tags")
	wantFiles(t, f.build("HEAD", "git rev-list --count HEAD >out"), files{"out": "1"})
	for _, name := range []string{"HEAD~1", "origin/side...HEAD"} {
		_, err := f.repo.Resolve(t.Context(), name)
		wantError(t, err, ErrUnknown, "shallow", "git fetch --unshallow", "fetch-depth: 0")
	}
	_, err := f.repo.Between(t.Context(), f.resolve("origin/side"), f.resolve("HEAD"))
	wantError(t, err, nil, "git fetch --unshallow")
}

func TestLinkedWorktree(t *testing.T) {
	main := setUp(t)
	main.Commit("one", files{"source": "1"})
	main.Commit("two", files{"source": "2"})
	dir := filepath.Join(t.TempDir(), "linked")
	main.Git("worktree", "add", "--detach", dir, "HEAD~1")
	defer watch(t, main.Dir)()
	f := open(t, dir)
	f.Write(files{"new": "1"})
	wantFiles(t, f.build(".", ""), files{"source": "1", "new": "1"})
}

func TestPartialClone(t *testing.T) {
	server := setUp(t)
	server.Git("config", "uploadpack.allowFilter", "true")
	for _, content := range []string{"1", "2", "3"} {
		server.Commit(content, files{"source": content})
	}
	f := server.clone("--filter=blob:none")
	defer watch(t, f.Dir)()
	wantFiles(t, f.build("HEAD~1", ""), files{"source": "2"})
	if got, err := f.repo.ReadFile(t.Context(), f.resolve("HEAD~1"), "source"); string(got) != "2" {
		t.Errorf("read %q, %v", got, err)
	}
	_, err := f.repo.ReadFile(t.Context(), f.resolve("HEAD~1"), "none")
	wantError(t, err, fs.ErrNotExist)
	unfetched := server.Commit("4", nil)
	if known, err := f.repo.Order(t.Context(), []string{unfetched}); err != nil || len(known) > 0 {
		t.Errorf("got %v, %v", known, err)
	}

	testkit.Must(t, os.RemoveAll(server.Dir))
	wantFiles(t, f.build("HEAD", ""), files{"source": "3"})
	_, err = f.try("HEAD~2", "")
	wantError(t, err, nil, "partial clone", "git fetch --refetch")
	_, err = f.repo.ReadFile(t.Context(), f.resolve("HEAD~2"), "source")
	wantError(t, err, nil, "partial clone")
}
