package hub

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestOffline(t *testing.T) {
	h := newHub(t, testFile, splitFiles[0], splitFiles[1])
	h.offline = true
	h.mustFail("", "HF_HUB_OFFLINE", "not in the cache")

	h.offline = false
	older := h.mustPull("", testFile)
	h.revision = strings.Repeat("b", 40)
	split := h.mustPull(":Q2_K_XL", splitFiles...)

	h.offline = true
	h.api = func(http.ResponseWriter, *http.Request) bool {
		t.Error("a request was made")
		return false
	}
	h.mustPull(":Q2_K_XL", splitFiles...)
	if m := h.mustPull("", testFile); m.Revision != older.Revision || m.Name != older.Name {
		t.Errorf("got %+v, want %+v", m, older)
	}
	must(t, os.Remove(split.Paths[1]))
	h.mustFail(":Q2_K_XL", "HF_HUB_OFFLINE", "it has Q8_0)")
}

func TestOfflinePrefersTheHead(t *testing.T) {
	h := newHub(t)
	h.offline = true
	for _, digit := range []string{"1", "2", "3"} {
		writeFile(t, h.path("snapshots", strings.Repeat(digit, 40), testFile), contents(testFile))
	}
	head := strings.Repeat("2", 40)
	writeFile(t, h.path("refs", "main"), []byte(head))
	if m := h.mustPull("", testFile); m.Revision != head {
		t.Errorf("got revision %s", m.Revision)
	}
}

func TestCacheAnswersWhenTheHubCannot(t *testing.T) {
	h := newHub(t, testFile, "tiny-F16.gguf")
	h.mustPull("", testFile)
	status := http.StatusNotFound
	h.api = func(w http.ResponseWriter, _ *http.Request) bool {
		if status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		return true
	}
	h.mustFail("", "404", "HF_HUB_OFFLINE=1 to use the cached Q8_0")
	status = http.StatusBadGateway
	h.mustPull("", testFile)
	status = 0
	h.mustPull("", testFile)
	h.mustFail(":F16", "it has Q8_0", "check the network")
}
