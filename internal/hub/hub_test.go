package hub

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

var splitFiles = []string{"UD-Q2_K_XL/a #1%-UD-Q2_K_XL-00001-of-00002.gguf", "UD-Q2_K_XL/a #1%-UD-Q2_K_XL-00002-of-00002.gguf"}

func TestPullSplitModel(t *testing.T) {
	h := newHub(t, splitFiles[1], testFile, splitFiles[0])
	var seen []Progress
	m, err := Pull(t.Context(), testSpec+":q2_k_xl", func(p Progress) { seen = append(seen, p) })
	if err != nil || m.Name != testSpec+":UD-Q2_K_XL" || m.Revision != h.revision {
		t.Fatalf("got %+v, %v", m, err)
	}
	for _, name := range splitFiles {
		if !slices.Contains(seen, Progress{name, 0, 8000}) || !slices.Contains(seen, Progress{name, 8000, 8000}) {
			t.Errorf("progress %v lacks the start or end of %s", seen, name)
		}
		link, _ := os.Readlink(h.path("snapshots", h.revision, name))
		if runtime.GOOS != "windows" && link != "../../../blobs/"+hashOf(name) {
			t.Errorf("%s links to %q", name, link)
		}
	}
	if ref, _ := os.ReadFile(h.path("refs", "main")); string(ref) != h.revision {
		t.Errorf("refs/main holds %q", ref)
	}
	h.mustPull(":UD-Q2_K_XL", splitFiles...)
	h.wantRanges("", "")
}

func noSymlinks(string, string) error { return errors.ErrUnsupported }

func withAndWithoutLinks(t *testing.T, test func(*testing.T, *fakeHub)) {
	for name, symlink := range map[string]func(string, string) error{"links": os.Symlink, "no links": noSymlinks} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, testFile)
			h.symlink = symlink
			test(t, h)
		})
	}
}

func TestNewCommitReusesAnUnchangedFile(t *testing.T) {
	withAndWithoutLinks(t, func(t *testing.T, h *fakeHub) {
		first := h.mustPull("", testFile)
		h.revision = strings.Repeat("b", 40)
		if m := h.mustPull("", testFile); m.Revision != h.revision {
			t.Errorf("got revision %s", m.Revision)
		}
		_, err := os.Stat(first.Paths[0])
		must(t, err)
		h.wantRanges("")
	})
}

func TestAnotherToolsBlobIsUsedAndKept(t *testing.T) {
	withAndWithoutLinks(t, func(t *testing.T, h *fakeHub) {
		blob := h.path("blobs", hashOf(testFile))
		writeFile(t, blob, contents(testFile))
		h.mustPull("", testFile)
		h.wantRanges()
		_, err := os.Stat(blob)
		must(t, err)
	})
}

func TestStaleAndShortFilesAreReplaced(t *testing.T) {
	withAndWithoutLinks(t, func(t *testing.T, h *fakeHub) {
		writeFile(t, h.path("snapshots", strings.Repeat("0", 40), testFile), contents("older weights"))
		must(t, os.Truncate(h.mustPull("", testFile).Paths[0], 10))
		h.mustPull("", testFile)
		h.wantRanges("", "")
	})
}

func TestTwoPullsShareOneDownload(t *testing.T) {
	withAndWithoutLinks(t, func(t *testing.T, h *fakeHub) {
		var busy, done sync.WaitGroup
		busy.Add(2)
		h.download = func(w http.ResponseWriter, r *http.Request, _ int) {
			sendSome(w, r, 1)
			busy.Wait()
			_, _ = w.Write(contents(testFile)[1:])
		}
		for range 2 {
			done.Go(func() {
				started := sync.OnceFunc(busy.Done)
				defer started()
				if _, err := h.pull(t.Context(), testSpec, func(Progress) { started() }); err != nil {
					t.Error(err)
				}
			})
		}
		done.Wait()
		h.mustPull("", testFile)
		h.wantRanges("")
		_, err := os.Stat(filepath.Join(h.cacheRoot, ".locks", "models--acme--tiny-GGUF", hashOf(testFile)+".lock"))
		must(t, err)
	})
}
