package revision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/testkit"
)

func TestBuildIsCachedByCommitAndCommand(t *testing.T) {
	f := setUp(t)
	old := f.Commit("one", files{"source": "1"})
	f.Git("tag", "--annotate", "--message", "release", "v1")
	f.Commit("two", files{"source": "2"})
	const command = "cp source out && git describe --dirty >version && git rev-parse HEAD >commit"
	first := f.build("HEAD~1", command)
	f.wantTold("Building HEAD~1")
	wantFiles(t, first, files{"out": "1", "version": "v1", "commit": old})
	if again := f.build("v1", command); first.Cached || !again.Cached || again.Dir != first.Dir {
		t.Errorf("built %+v, then %+v", first, again)
	}
	f.wantTold("cached")
	wantFiles(t, f.build("HEAD", command), files{"out": "2"})
	wantFiles(t, f.build("v1", ""), files{"source": "1", "out": ""})
}

func TestBuildRunsInThePrefix(t *testing.T) {
	f := setUp(t)
	f.Commit("one", nil)
	f.Commit("two", files{"sub dir/source": "1"})
	f.build("HEAD", "echo built >out")
	var err error
	if f.repo, err = Open(t.Context(), filepath.Join(f.Dir, "sub dir")); err != nil || f.repo.Prefix() != "sub dir" {
		t.Fatal(f.repo, err)
	}
	wantFiles(t, f.build("HEAD", "echo built >out"), files{"sub dir/out": "built", "out": ""})
	_, err = f.try("HEAD~1", "true")
	wantError(t, err, ErrBuild, "no folder sub dir")
}

func TestFailedBuildIsExplainedAndStartedAfresh(t *testing.T) {
	f := setUp(t)
	f.Commit("one", nil)
	fixed := filepath.Join(t.TempDir(), "fixed")
	t.Setenv("FIXED", fixed)
	command := `echo try >>tries; echo "kernel.c: er""ror: no such type" >&2; seq 100; test -f "$FIXED"`
	_, err := f.try("HEAD", command)
	logs, _ := filepath.Glob(filepath.Join(buildsFolder(), "*", "build.log"))
	wantError(t, err, ErrBuild, "exit status 1", "kernel.c: error", logs[0])
	testkit.Must(t, os.WriteFile(fixed, nil, 0o644))
	b := f.build("HEAD", command)
	if wantFiles(t, b, files{"tries": "try"}); b.Cached {
		t.Error("a failed build was taken for a finished one")
	}
}

func TestInterruptionKillsAllThatTheBuildStarted(t *testing.T) {
	f := setUp(t)
	f.Commit("one", nil)
	pulse := filepath.Join(t.TempDir(), "pulse")
	t.Setenv("PULSE", pulse)
	const command = `test -f "$PULSE" || { (for i in $(seq 300); do echo >>"$PULSE"; sleep 0.01; done) & wait; }`
	size := func() int { content, _ := os.ReadFile(pulse); return len(content) }
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for size() == 0 && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		cancel()
	}()
	_, err := f.repo.Build(ctx, f.resolve("HEAD"), command, nil)
	wantError(t, err, context.Canceled)
	before := size()
	if time.Sleep(100 * time.Millisecond); size() != before || before == 300 {
		t.Error("the build's child lived on")
	}
	if f.build("HEAD", command).Cached {
		t.Error("an interrupted build was taken for a finished one")
	}
}

func TestBuildWantedByManyRunsOnce(t *testing.T) {
	f := setUp(t)
	f.Commit("one", nil)
	rev, runs := f.resolve("HEAD"), testkit.File(t, "runs", "")
	t.Setenv("RUNS", runs)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			b, err := f.repo.Build(t.Context(), rev, `echo run >>"$RUNS"; sleep 0.1; echo whole >out`, nil)
			if err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(func() { _ = b.Close() })
			wantFiles(t, b, files{"out": "whole"})
		})
	}
	group.Wait()
	if got, _ := os.ReadFile(runs); string(got) != "run\n" {
		t.Errorf("the runs were %q", got)
	}
}

func TestEvictionSparesHeldAndRecentBuilds(t *testing.T) {
	f := setUp(t)
	f.Commit("one", files{"source": "1"})
	held, stale, reused := f.build("HEAD", ": held"), f.build("HEAD", "mkdir -p a/b; chmod 500 a"), f.build("HEAD", ": reused")
	testkit.Must(t, errors.Join(stale.Close(), reused.Close()))
	for i := range keptBuilds - 1 {
		if i == keptBuilds/2 {
			testkit.Must(t, f.build("HEAD", ": reused").Close())
		}
		lock, err := slot(filepath.Join(buildsFolder(), fmt.Sprintf("0000000-%016x", i))).hold(t.Context())
		testkit.Must(t, err)
		testkit.Must(t, lock.Close())
	}
	f.build("HEAD", "")
	wantFiles(t, held, files{"source": "1"})
	wantFiles(t, reused, files{"source": "1"})
	wantFiles(t, stale, files{"source": ""})
	if left, _ := os.ReadDir(buildsFolder()); len(left) != 2*(keptBuilds+1) {
		t.Errorf("%d folders and locks are left", len(left))
	}
}

func TestScriptComesFromTheCheckoutOnlyIfItMust(t *testing.T) {
	f := setUp(t)
	script := func(word string) string { return "#!/bin/sh\necho " + word + " >out\n" }
	f.Commit("without", files{".gitignore": "local.sh"})
	f.Commit("with", files{"ci/the build.sh": script("first")})
	f.Commit("changed", files{"ci/the build.sh": script("second")})
	wantFiles(t, f.build("HEAD~1", "'ci/the build.sh'"), files{"out": "first"})
	wantFiles(t, f.build("HEAD~2", "CC=clang sh 'ci/the build.sh'"), files{"out": "second"})
	f.wantTold("checkout's copy of ci/the build.sh")
	for _, word := range []string{"draft", "edited"} {
		f.Write(files{"local.sh": script(word)})
		wantFiles(t, f.build(".", "./local.sh&&true"), files{"out": word})
	}
	f.Git("rm", "--quiet", "--cached", "ci/the build.sh")
	wantFiles(t, f.build("HEAD~1", "'ci/the build.sh'"), files{"out": "second"})
}

func TestCheckoutIsNeverTouchedEvenFromAHook(t *testing.T) {
	f := setUp(t)
	f.Commit("one", files{"source": "1", "same": "1"})
	f.Commit("two", files{"source": "2"})
	hook := "#!/bin/sh\ntouch '" + f.Dir + "/hooked'\n"
	f.Git("config", "core.fsmonitor", filepath.Join(f.Dir, ".git/hooks/post-index-change"))
	f.Write(files{"source": "3", "new": "1", ".git/hooks/post-index-change": hook, ".git/hooks/reference-transaction": hook})
	testkit.Must(t, os.Chtimes(filepath.Join(f.Dir, "same"), time.Time{}, time.Unix(1e9, 0))) // git would refresh its index
	t.Setenv("GIT_CONFIG_GLOBAL", testkit.File(t, "gitconfig", "[core]\nhooksPath = "+f.Dir+"/.git/hooks\n"))
	t.Setenv("GIT_DIR", filepath.Join(f.Dir, ".git"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(f.Dir, ".git", "index"))
	defer watch(t, f.Dir)()
	for _, name := range []string{"HEAD~1", "."} {
		b := f.build(name, "echo x >>new; echo x >>source; git -c core.hooksPath=none tag built; git config a.b c; echo ${GIT_INDEX_FILE-none} >out")
		wantFiles(t, b, files{"out": "none"})
	}
}
