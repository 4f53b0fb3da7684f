package ollama

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
)

const hello = "Say hello. "

// A mock is an old Ollama, which cuts a long prompt whatever it is told.
type mock struct {
	mutex     sync.Mutex
	installed []resident
	loaded    []resident
	vram      int64  // of 1000 bytes, how many go to the GPU when it may be used
	refusal   string // the error of every load
	reply     string // the stream, in place of the usual one
	prompted  map[string]any
}

func (m *mock) launcher(t *testing.T) engine.Launcher {
	if m.installed == nil {
		m.installed = []resident{{Name: "tiny:latest"}}
	}
	s := httptest.NewServer(m)
	t.Cleanup(s.Close)
	return New(engine.Target{URL: s.URL})
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch r.URL.Path {
	case "/api/version":
		fmt.Fprintf(w, `{"version":"0.1.2"}`)
	case "/api/tags":
		_ = json.NewEncoder(w).Encode(map[string]any{"models": m.installed})
	case "/api/ps":
		_ = json.NewEncoder(w).Encode(map[string]any{"models": m.loaded})
	case "/api/show":
		fmt.Fprintf(w, `{"capabilities":["thinking"],"model_info":{"general.architecture":"llama","llama.context_length":1024}}`)
	case generatePath:
		var raw json.RawMessage
		var body request
		_ = json.NewDecoder(r.Body).Decode(&raw)
		if _ = json.Unmarshal(raw, &body); body.Prompt != "" {
			_ = json.Unmarshal(raw, &m.prompted)
		}
		m.generate(w, body)
	default:
		http.NotFound(w, r)
	}
}

func (m *mock) generate(w http.ResponseWriter, body request) {
	switch o := body.Options; {
	case body.Prompt == "" && body.KeepAlive == 0:
		m.loaded = nil
	case m.refusal != "":
		http.Error(w, fmt.Sprintf(`{"error":%q}`, m.refusal), http.StatusInternalServerError)
	case body.Prompt == "":
		m.loaded = []resident{{Name: body.Model, Size: 1000, SizeVRAM: m.vram * int64(-o.GPULayers), Context: o.Context, Expires: time.Now().Add(time.Hour)}}
	case m.reply != "":
		fmt.Fprintf(w, "%s", m.reply)
	default:
		for i := 0; i < o.Tokens; i += 2 {
			fmt.Fprintf(w, `{"response":"%d %d "}`+"\n", o.Seed, i)
		}
		fmt.Fprintf(w, "%s", done("length", min(len(body.Prompt)/3, o.Context), o.Tokens))
	}
}

func done(reason string, prompt, tokens int) string {
	return fmt.Sprintf(`{"done":true,"done_reason":%q,"prompt_eval_count":%d,"eval_count":%d,"prompt_eval_duration":5,"eval_duration":7}`+"\n", reason, prompt, tokens)
}

func settings(model string) engine.Settings {
	return engine.Settings{Model: model, Backend: cpu, Context: 512, Drafter: engine.DrafterNone, KVType: "f16", Threads: 1}
}

func launch(t *testing.T, launcher engine.Launcher, s engine.Settings) engine.Engine {
	t.Helper()
	e, err := launcher.Launch(t.Context(), s)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, e.Close()) })
	return e
}

func generate(t *testing.T, e engine.Engine, text string) (engine.Result, error) {
	return e.Generate(t.Context(), engine.Request{Text: text, MaxTokens: 4, Temperature: 0.5, Seed: 9, IgnoreEOS: true}, func(engine.Delivery) {})
}

// wantError checks for one line with the given words, that is of the given kind and no other.
func wantError(t *testing.T, err error, words string, kind error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want a line with %q", err, words)
	}
	for _, each := range []error{errors.ErrUnsupported, engine.ErrTooLarge, engine.ErrSpoiled} {
		if is := errors.Is(err, each); is != errors.Is(kind, each) {
			t.Errorf("errors.Is(%v, %v) = %v", err, each, is)
		}
	}
}
