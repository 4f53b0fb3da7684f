package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
)

// sendSome starts an honest answer and sends n bytes of it.
func sendSome(w http.ResponseWriter, r *http.Request, n int) {
	var from int
	if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from); err == nil {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-7999/8000", from))
		w.WriteHeader(http.StatusPartialContent)
	}
	_, _ = w.Write(contents(testFile)[from : from+n])
	w.(http.Flusher).Flush()
}

func (h *fakeHub) partial() string { return h.path("blobs", hashOf(testFile)+".incomplete") }

func TestCutsAreResumedWhileTheyAdvance(t *testing.T) {
	h := newHub(t, testFile)
	h.download = func(w http.ResponseWriter, r *http.Request, n int) {
		if sendSome(w, r, 1600); n < 5 {
			panic(http.ErrAbortHandler)
		}
	}
	h.mustPull("", testFile)
	h.wantRanges("", "bytes=1600-", "bytes=3200-", "bytes=4800-", "bytes=6400-")
}

func TestResumingAnEarlierRun(t *testing.T) {
	good, again := contents(testFile), []string{"bytes=3000-", ""}
	for name, c := range map[string]struct {
		left    []byte
		asRange string // what the server takes a Range header for
		want    []string
	}{
		"honoured":     {good[:3000], "bytes=3000-", again[:1]},
		"ignored":      {good[:3000], "", again[:1]},
		"misread":      {good[:3000], "bytes=5-", again},
		"refused":      {good[:3000], "bytes=9000-", again},
		"damaged":      {make([]byte, 3000), "bytes=3000-", again},
		"too long":     {slices.Concat(good, good), "", []string{""}},
		"all but done": {good, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, testFile)
			writeFile(t, h.partial(), c.left)
			h.download = func(w http.ResponseWriter, r *http.Request, _ int) {
				if r.Header.Get("Range") != "" {
					r.Header.Set("Range", c.asRange)
				}
				serveFile(w, r, testFile)
			}
			h.mustPull("", testFile)
			h.wantRanges(c.want...)
		})
	}
}

func TestWrongContentsAreNotKept(t *testing.T) {
	for name, body := range map[string][]byte{"hash": contents("other"), "size": append(contents(testFile), 0)} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, testFile)
			h.download = func(w http.ResponseWriter, _ *http.Request, _ int) { _, _ = w.Write(body) }
			h.mustFail("", testFile, "hash")
			h.wantRanges("")
			if left, _ := filepath.Glob(h.path("*", "*")); len(left) > 0 {
				t.Errorf("left %q", left)
			}
		})
	}
}

func TestGitHash(t *testing.T) {
	h := newHub(t, testFile)
	h.entries = []map[string]any{{"type": "file", "path": testFile, "size": 6, "oid": "ce013625030ba8dba906f756967f9e9ca394464a"}}
	h.download = func(w http.ResponseWriter, _ *http.Request, n int) {
		_, _ = fmt.Fprintln(w, []string{"jello", "hello"}[n-1])
	}
	h.mustFail("", "hash")
	_, err := h.pull(t.Context(), testSpec, nil)
	must(t, err)
}

func TestStall(t *testing.T) {
	h := newHub(t, testFile)
	h.download = func(w http.ResponseWriter, r *http.Request, n int) {
		if n == 1 { // in the body, and after that before the headers
			sendSome(w, r, 3000)
		}
		<-r.Context().Done()
	}
	h.stall = 250 * time.Millisecond
	h.mustFail("", "nothing arrived for 250ms")
	h.wantRanges("", "bytes=3000-", "bytes=3000-", "bytes=3000-")
}

func TestInterruptKeepsThePartialFile(t *testing.T) {
	h := newHub(t, testFile)
	h.download = func(w http.ResponseWriter, r *http.Request, _ int) {
		for i := 0; r.Context().Err() == nil; i++ {
			_, _ = w.Write(contents(testFile)[i : i+1])
			w.(http.Flusher).Flush()
			time.Sleep(10 * time.Millisecond)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := h.pull(ctx, testSpec, func(p Progress) {
		if p.Done > 0 {
			cancel()
		}
	})
	left, _ := os.ReadFile(h.partial())
	if published, _ := filepath.Glob(h.path("snapshots", "*")); !errors.Is(err, context.Canceled) || len(left) == 0 || len(published) > 0 {
		t.Errorf("got %v, with %d bytes to resume from and %q published", err, len(left), published)
	}
}

func TestDiskFull(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	h := newHub(t, testFile)
	must(t, os.MkdirAll(h.path("blobs"), 0o755))
	must(t, os.Symlink("/dev/full", h.partial()))
	h.mustFail("", "no space left", "HF_HUB_CACHE")
	h.wantRanges("")
}
