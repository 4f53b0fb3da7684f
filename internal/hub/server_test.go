package hub

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	testSpec  = "hf:acme/tiny-GGUF"
	testFile  = "tiny-Q8_0.gguf"
	testToken = "hf_SECRET"
)

// contents returns 8,000 bytes that depend on the name, and on their own position.
func contents(name string) (data []byte) {
	for i := range 250 {
		sum := sha256.Sum256(fmt.Append(nil, name, i))
		data = append(data, sum[:]...)
	}
	return data
}

func hashOf(name string) string { return fmt.Sprintf("%x", sha256.Sum256(contents(name))) }

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(contents(name)))
}

// A fakeHub serves one repository, and has a cache of its own.
type fakeHub struct {
	*httptest.Server
	settings
	t        *testing.T
	revision string
	entries  []map[string]any

	api      func(w http.ResponseWriter, r *http.Request) (handled bool) // sees every request first
	download func(w http.ResponseWriter, r *http.Request, n int)         // replaces the nth download, from 1

	mu     sync.Mutex
	ranges []string // the Range header of each download
}

func newHub(t *testing.T, names ...string) *fakeHub {
	h := &fakeHub{t: t, revision: strings.Repeat("a", 40)}
	for _, name := range names {
		h.entries = append(h.entries, map[string]any{
			"type": "file", "path": name, "size": 8000, "oid": strings.Repeat("0", 40), "lfs": map[string]any{"oid": hashOf(name)},
		})
	}
	h.Server = httptest.NewServer(h)
	t.Cleanup(h.Close)
	setEnv(t, "HF_ENDPOINT="+h.URL, "HF_TOKEN="+testToken, "HF_HOME="+t.TempDir())
	h.reread()
	return h
}

func (h *fakeHub) reread() {
	var err error
	if h.settings, err = readSettings(); err != nil {
		h.t.Fatal(err)
	}
	h.backoff = time.Millisecond
}

// setEnv makes the given NAME=VALUE pairs the only variables that a pull would read.
func setEnv(t *testing.T, pairs ...string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "HF_") || strings.HasPrefix(name, "HUGGING") || name == "XDG_CACHE_HOME" {
			t.Setenv(name, "")
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func (h *fakeHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, isDownload := strings.CutPrefix(r.URL.Path, "/acme/tiny-GGUF/resolve/"+h.revision+"/")
	switch {
	case h.api != nil && h.api(w, r):
	case r.URL.Path == "/api/models/acme/tiny-GGUF/revision/main":
		_ = json.NewEncoder(w).Encode(map[string]string{"sha": h.revision})
	case r.URL.Path == "/api/models/acme/tiny-GGUF/tree/"+h.revision && r.FormValue("recursive") == "true":
		_ = json.NewEncoder(w).Encode(h.entries)
	case isDownload:
		h.mu.Lock()
		h.ranges = append(h.ranges, r.Header.Get("Range"))
		n := len(h.ranges)
		h.mu.Unlock()
		if h.download != nil {
			h.download(w, r, n)
		} else {
			serveFile(w, r, name)
		}
	default:
		http.NotFound(w, r)
	}
}

func (h *fakeHub) path(elem ...string) string {
	return filepath.Join(h.cacheRoot, "models--acme--tiny-GGUF", filepath.Join(elem...))
}

// mustPull checks that the pull gives exactly the named files, with the right contents.
func (h *fakeHub) mustPull(quant string, names ...string) Model {
	h.t.Helper()
	m, err := h.pull(h.t.Context(), testSpec+quant, nil)
	if err != nil || len(m.Paths) != len(names) {
		h.t.Fatalf("got %+v, %v; want %q", m, err, names)
	}
	for i, name := range names {
		data, err := os.ReadFile(m.Paths[i])
		if m.Paths[i] != h.path("snapshots", m.Revision, name) || !bytes.Equal(data, contents(name)) {
			h.t.Fatalf("%s is not %s in its snapshot (%d bytes, %v)", m.Paths[i], name, len(data), err)
		}
	}
	return m
}

func (h *fakeHub) mustFail(quant string, words ...string) {
	h.t.Helper()
	_, err := h.pull(h.t.Context(), testSpec+quant, nil)
	checkError(h.t, err, words...)
}

// checkError wants one line with a remedy, the given words and no secret.
func checkError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want %q", words)
	}
	if text := err.Error(); strings.ContainsAny(text, "\n\r\x1b") || strings.Contains(text, "SECRET") ||
		slices.ContainsFunc(append(words, "; "), func(word string) bool { return !strings.Contains(text, word) }) {
		t.Errorf("got %q; want one line with a remedy, %q and no secret", text, words)
	}
}

func (h *fakeHub) wantRanges(want ...string) {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.ranges, want) {
		h.t.Errorf("downloads asked for ranges %q, want %q", h.ranges, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
}
