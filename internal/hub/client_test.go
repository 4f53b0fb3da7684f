package hub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
)

// newOutsider starts a server that must be shown no secret.
func newOutsider(t *testing.T, handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Referer() != "" {
			t.Errorf("another server saw %v", r.Header)
		}
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestTokenStaysWithTheEndpoint(t *testing.T) {
	cdn := newOutsider(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "bytes=3000-" {
			t.Error("the redirect lost the range")
		}
		serveFile(w, r, testFile)
	})
	h := newHub(t, "README.md", testFile)
	writeFile(t, h.partial(), contents(testFile)[:3000])
	h.api = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+testToken:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/tree/") && r.FormValue("cursor") == "":
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?recursive=true&cursor=1>; rel="next"`, cdn.URL, r.URL.Path))
			_ = json.NewEncoder(w).Encode(h.entries[:1])
		case strings.Contains(r.URL.Path, "/resolve/"):
			http.Redirect(w, r, "/renamed", http.StatusTemporaryRedirect)
		case r.URL.Path == "/renamed":
			http.Redirect(w, r, cdn.URL+"/blob?signature=SECRET", http.StatusFound)
		default:
			return false
		}
		return true
	}
	h.mustPull("", testFile)
}

func TestSameOrigin(t *testing.T) {
	for other, want := range map[string]bool{
		"https://HUB.invalid:443/x": true, "http://hub.invalid": false, "http://hub.invalid:443": false,
		"https://cdn.hub.invalid": false, "https://hub.invalid:8443": false, "https://hub.invalid@other.invalid": false,
	} {
		u, err := url.Parse(other)
		if err != nil || sameOrigin(u, &url.URL{Scheme: "https", Host: "hub.invalid"}) != want {
			t.Errorf("%s: want %v (%v)", other, want, err)
		}
	}
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	refusing := newOutsider(t, func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusForbidden) })
	cutting := newOutsider(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for location, want := range map[string]string{
		refusing.URL: "403 Forbidden after a redirect", cutting.URL: cutting.Listener.Addr().String(), "/%zz": "Location", "": "too many redirects",
	} {
		h := newHub(t, testFile)
		t.Setenv("HF_ENDPOINT", strings.Replace(h.URL, "//", "//SECRET:SECRET@", 1)+"/")
		h.reread()
		h.download = func(w http.ResponseWriter, _ *http.Request, _ int) {
			w.Header().Set("Location", location+"?signature=SECRET")
			w.WriteHeader(http.StatusFound)
		}
		h.mustFail("", want)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		status     int
		code, want string
	}{
		{401, "", "still valid"},
		{401, "GatedRepo", "accept its terms"},
		{403, "GatedRepo", "accept its terms"},
		{403, "", "HF_TOKEN"},
		{404, "RepoNotFound", "check the repository's name"},
		{404, "RevisionNotFound", "main branch"},
		{429, "", "wait"},
		{503, "", "try again later"},
		{200, "", "other than the hub's JSON"},
	} {
		h := newHub(t)
		h.api = func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("X-Error-Code", c.code)
			http.Error(w, r.Header.Get("Authorization"), c.status)
			return true
		}
		h.mustFail("", c.want)
	}
}

func TestBadListingsWriteNothing(t *testing.T) {
	fails := func(want, name string, change func(*fakeHub)) {
		t.Helper()
		h := newHub(t, name)
		change(h)
		h.mustFail("", want)
		if made, _ := os.ReadDir(os.Getenv("HF_HOME")); len(made) > 0 {
			t.Errorf("%q: made %v", name, made)
		}
	}
	for _, name := range []string{"../../../m.gguf", "a/../../m.gguf", "/m.gguf", `..\m.gguf`, ".. /m.gguf", "m\x1b.gguf"} {
		fails("unsafe file name", name, func(*fakeHub) {})
	}
	fails("commit hash", testFile, func(h *fakeHub) { h.revision = "../.." })
	fails("valid hash", testFile, func(h *fakeHub) { h.entries[0]["lfs"] = map[string]any{"oid": "../../x"} })
	fails("gated", testFile, func(h *fakeHub) { h.entries[0]["lfs"] = map[string]any{"oid": strings.Repeat("*", 64)} })
	newHub(t, "a\x1b.gguf", "b.gguf").mustFail("", "a?.gguf, b.gguf")
}
