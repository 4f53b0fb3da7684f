package openai_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/engine/openai"
	"github.com/decodebench/decodebench/internal/completions/mock"
	"github.com/decodebench/decodebench/internal/pacedserver"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/testkit"
)

var healthy = pacedserver.Server{Context: 512}

func TestMain(m *testing.M) { mock.Main(m, func([]string) http.Handler { return healthy }) }

func started(t *testing.T, args ...string) engine.Target {
	target := mock.Command(t, append(args, "--port", "{port}")...)
	target.URL = "http://127.0.0.1:{port}/v1"
	return target
}

// intercept is a healthy server, but for the requests that answer takes.
func intercept(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, body string) bool) engine.Launcher {
	return openai.New(mock.URL(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !answer(w, r, string(body)) {
			healthy.ServeHTTP(w, r)
		}
	})))
}

func TestContract(t *testing.T) {
	settings := server.Undiscovered()
	t.Run("attached", func(t *testing.T) { enginetest.Run(t, openai.New(mock.URL(t, healthy)), settings) })
	settings.Draft = 0
	t.Run("started", func(t *testing.T) { enginetest.Run(t, openai.New(started(t, "--draft={draft}")), settings) })
}

func TestFaults(t *testing.T) {
	mock.Faults(t, openai.New, healthy, started(t), engine.Settings{}, "OPENAI_API_KEY")
}

func TestChunksOfSeveralTokens(t *testing.T) {
	for _, usage := range []pacedserver.Usage{pacedserver.FinalUsage, pacedserver.ContinuousUsage} {
		paced := pacedserver.Server{TokensPerChunk: 3, ChunksPerBurst: 2, Reasoning: 6, EarlyRole: true, Usage: usage}
		e := mock.Launch(t, openai.New(mock.URL(t, paced)), engine.Settings{})
		deliveries, result, err := mock.Generate(t, e, engine.Request{Text: "12345678", MaxTokens: 11})
		var counts []int
		for _, d := range deliveries {
			counts = append(counts, d.Tokens)
		}
		if err != nil || !slices.Equal(counts, []int{3, 3, 3, 2}) || result.PromptTokens != 2 || (result.Recount == nil) != (usage == pacedserver.ContinuousUsage) {
			t.Errorf("usage %d: got %v, %+v, %v", usage, counts, result, err)
		}
	}
}

func TestPacedFaults(t *testing.T) {
	for fault, want := range map[pacedserver.Fault]string{pacedserver.Hang: "canceled", pacedserver.Cut: "broken", pacedserver.Garbage: "not an event", pacedserver.EarlyStop: ""} {
		e := mock.Launch(t, openai.New(mock.URL(t, pacedserver.Server{Fault: fault, FaultAfter: 5, FaultFrom: 100})), engine.Settings{})
		ctx, cancel := context.WithCancel(t.Context())
		made := 0
		result, err := e.Generate(ctx, engine.Request{Text: strings.Repeat("word", 100), MaxTokens: 24}, func(engine.Delivery) {
			if made++; made == 5 && fault == pacedserver.Hang {
				cancel()
			}
		})
		cancel()
		if made != 5 || result.Stopped != (want == "") || (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("fault %d: got %d tokens, %+v, %v", fault, made, result, err)
		}
	}
}

func TestDropsWhatAStrictServerRejects(t *testing.T) {
	e := mock.Launch(t, intercept(t, func(w http.ResponseWriter, _ *http.Request, body string) bool {
		rejects := slices.ContainsFunc([]string{"ignore_eos", "top_k", "continuous_usage_stats"}, func(field string) bool { return strings.Contains(body, field) })
		if rejects {
			mock.Answer(w, http.StatusBadRequest, mock.Object{"error": "unknown field"})
		}
		return rejects
	}), engine.Settings{})
	if info := e.Info(); info.Details["rejected_fields"] != "continuous_usage_stats,ignore_eos,top_k" || len(info.Warnings) != 1 {
		t.Errorf("got %+v", info)
	}
}

func TestFallsBackToPlainCompletions(t *testing.T) {
	e := mock.Launch(t, intercept(t, func(w http.ResponseWriter, r *http.Request, body string) bool {
		if r.URL.Path == "/v1/completions" && strings.Contains(body, `"prompt"`) {
			mock.Event(w, mock.Object{"choices": []mock.Object{{"text": "hi", "finish_reason": "stop"}}, "usage": mock.Object{"prompt_tokens": 3, "completion_tokens": 1}})
		} else if r.Method == http.MethodPost {
			http.NotFound(w, r)
		}
		return r.Method == http.MethodPost
	}), engine.Settings{})
	deliveries, _, err := mock.Generate(t, e, engine.Request{Text: "hello", MaxTokens: 1})
	testkit.Must(t, err)
	if deliveries[0].Text != "hi" || e.Info().Details["route"] != "/v1/completions" {
		t.Errorf("got %+v from %+v", deliveries, e.Info())
	}
}

func TestChoosesAModel(t *testing.T) {
	several := intercept(t, func(w http.ResponseWriter, r *http.Request, _ string) bool {
		if r.Method == http.MethodGet {
			mock.Answer(w, http.StatusOK, mock.Object{"data": []mock.Object{{"id": "small"}, {"id": "large", "max_model_len": 4096}}})
		}
		return r.Method == http.MethodGet
	})
	if _, err := several.Launch(t.Context(), engine.Settings{}); err == nil || !strings.Contains(err.Error(), `"small" "large"`) {
		t.Errorf("got %v, want a list of the models", err)
	}
	if found := mock.Launch(t, several, engine.Settings{Model: "large", Context: 9999}).Info().Settings; found.Model != "large" || found.Context != 4096 {
		t.Errorf("got %+v", found)
	}
}

func TestRefusals(t *testing.T) {
	_, err := openai.New(mock.URL(t, pacedserver.Server{Usage: pacedserver.NoUsage})).Launch(t.Context(), engine.Settings{})
	if err == nil || !strings.Contains(err.Error(), "no token counts") {
		t.Errorf("with no usage: got %v", err)
	}
	_, _, err = mock.Generate(t, mock.Launch(t, openai.New(mock.URL(t, healthy)), engine.Settings{}), engine.Request{Prompt: []engine.Token{1}, MaxTokens: 1})
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("with tokens: got %v", err)
	}
}
