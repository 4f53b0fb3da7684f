package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/testmodel"
)

func TestAModelFromTheHubIsPulledSweptOfflineAndStamped(t *testing.T) {
	model, revision := readFile(t, testmodel.Embedded(t)), strings.Repeat("ab", 20)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(model)))
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{
			"/api/models/me/tiny/revision/main":                fmt.Sprintf(`{"sha":%q}`, revision),
			"/api/models/me/tiny/tree/" + revision:             fmt.Sprintf(`[{"type":"file","path":"tiny-Q8_0.gguf","size":%d,"lfs":{"oid":%q}}]`, len(model), hash),
			"/me/tiny/resolve/" + revision + "/tiny-Q8_0.gguf": model,
		}[r.URL.Path])
	}))
	u := newUser(t)
	u.env = append(u.env, "HF_ENDPOINT="+hub.URL, "HF_HUB_CACHE="+t.TempDir(), "HF_HUB_OFFLINE=", "HF_TOKEN=")
	if path := strings.TrimSpace(u.ok("model", "pull", "hf:me/tiny")); readFile(t, path) != model {
		t.Errorf("%s is not the model", path)
	}
	hub.Close()
	if stamp := u.summary(smallSweep("--model", "hf:me/tiny:q8_0", "--runs", "1")...).Stamp.Model; stamp.Revision != revision || stamp.SHA256 != hash || stamp.Name != "hf:me/tiny:Q8_0" {
		t.Errorf("the stamp is %+v", stamp)
	}
}
