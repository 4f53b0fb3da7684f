package revision

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
)

// branched makes a history in which main is a, b, m, c, and m merges s1 and s2, which follow a.
func branched(t *testing.T) *fixture {
	f := setUp(t)
	commit := func(name string) { f.Git("tag", name, f.Commit(name, nil)) }
	commit("a")
	f.Git("switch", "--quiet", "--create", "side")
	commit("s1")
	commit("s2")
	f.Git("switch", "--quiet", "main")
	commit("b")
	f.Git("merge", "--quiet", "--message", "m", "side")
	commit("c")
	return f
}

func subjects(revisions []Revision) string {
	var list []string
	for _, rev := range revisions {
		list = append(list, rev.Subject)
	}
	return strings.Join(list, " ")
}

func TestOpenNeedsGitAndACheckout(t *testing.T) {
	f := setUp(t)
	_, err := f.repo.Resolve(t.Context(), WorkingTree)
	wantError(t, err, ErrUnknown, "no commit yet")
	outside := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(outside))
	_, err = Open(t.Context(), outside)
	wantError(t, err, ErrNoRepository, outside)
	t.Setenv("PATH", outside)
	_, err = Open(t.Context(), f.Dir)
	wantError(t, err, ErrNoRepository, "install")
}

func TestResolve(t *testing.T) {
	f := branched(t)
	f.Git("tag", "--annotate", "--message", "release", "v1", "b")
	f.Git("update-ref", "refs/remotes/origin/next", "b")
	for name, want := range map[string]string{"HEAD~1": "m", "v1": "b", ":/s1": "s1", "b...side": "a", "side...": "s2", ".": "c"} {
		if rev := f.resolve(name); rev.Subject != want || rev.Name != name || rev.Modified {
			t.Errorf("%s is %+v, want %s", name, rev, want)
		}
	}
	merge := f.resolve("HEAD~1")
	if got, want := fmt.Sprint(merge.Commit, merge.Parents, merge.Time.Unix()), f.Git("show", "-s", "--format=%H[%P] %ct", "HEAD~1"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, name := range []string{"", "nowhere", "--all", "--default=HEAD", "--branches=side*", "a...--all", "^HEAD", "a..b", "HEAD^{tree}", strings.Repeat("1", 40)} {
		_, err := f.repo.Resolve(t.Context(), name)
		wantError(t, err, ErrUnknown)
	}
	_, err := f.repo.Resolve(t.Context(), "next")
	wantError(t, err, ErrUnknown, "origin/next")
}

func TestBetween(t *testing.T) {
	f := branched(t)
	f.Write(files{"new": "x"})
	for _, c := range []struct{ good, bad, want, problem string }{
		{"a", "c", "b m c", ""},
		{"s1", "c", "s2 m c", ""},
		{"b", ".", "m c uncommitted changes", ""},
		{"c", ".", "uncommitted changes", ""},
		{"c", "a", "", "swap"},
		{"b", "side", "", "merge base"},
		{"c", "HEAD", "", "same commit"},
		{".", "c", "", "uncommitted"},
	} {
		line, err := f.repo.Between(t.Context(), f.resolve(c.good), f.resolve(c.bad))
		if c.problem != "" {
			wantError(t, err, nil, c.problem)
		} else if err != nil || subjects(line) != c.want {
			t.Errorf("%s to %s is %q (%v), want %q", c.good, c.bad, subjects(line), err, c.want)
		}
	}
}

func TestOrderPutsAncestorsFirstWhateverTheirClocks(t *testing.T) {
	f := setUp(t)
	f.Commit("root", nil)
	first := f.Commit("first", nil)
	f.Commit("unasked", nil)
	last := open(t, f.Dir).Commit("last", nil) // its clock starts again
	asked := []string{last[:8], "HEAD", "--all", "", first, first}
	for i := range 3000 {
		asked = append(asked, fmt.Sprintf("%040x", i))
	}
	known, err := f.repo.Order(t.Context(), asked)
	if err != nil || subjects(known) != "first last" || known[1].Name != last[:8] || known[1].Commit != last {
		t.Errorf("got %+v, %v", known, err)
	}
}

func TestReadFile(t *testing.T) {
	f := setUp(t)
	testkit.Must(t, os.Symlink("a b/c.yaml", filepath.Join(f.Dir, "link")))
	f.Commit("one", files{"a b/c.yaml": "old\n"})
	f.Write(files{"a b/c.yaml": "new\n"})
	for name, want := range map[string]string{"HEAD": "old\n", ".": "new\n"} {
		rev := f.resolve(name)
		for _, path := range []string{"./a b/c.yaml", "link"} {
			if got, err := f.repo.ReadFile(t.Context(), rev, path); err != nil || string(got) != want {
				t.Errorf("%s of %s is %q, %v", path, name, got, err)
			}
		}
		for _, path := range []string{"none", "../my engine/link"} {
			_, err := f.repo.ReadFile(t.Context(), rev, path)
			wantError(t, err, fs.ErrNotExist)
		}
	}
}
