package vllm

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/internal/completions/mock"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/testkit"
)

func settings(draft int, drafter string) engine.Settings {
	return engine.Settings{Model: "org/m", Backend: "cpu", Context: 512, Draft: draft, Drafter: drafter, KVType: "f16", Threads: 3}
}

func attach(t *testing.T, f *fake) engine.Launcher {
	f.model, f.context = "org/m", 512
	return New(mock.URL(t, f))
}

func TestContract(t *testing.T) {
	found := server.Undiscovered()
	found.Draft = 2
	t.Run("attached", func(t *testing.T) { enginetest.Run(t, attach(t, &fake{depth: 2}), found) })
	t.Run("started", func(t *testing.T) { enginetest.Run(t, New(mock.Command(t)), settings(0, "none")) })
}

func TestFaults(t *testing.T) {
	mock.Faults(t, New, &fake{model: "m", context: 512}, mock.Command(t), settings(0, "none"), "VLLM_API_KEY")
}

func TestSettingsReachTheServer(t *testing.T) {
	for _, asked := range []engine.Settings{settings(0, "none"), settings(3, "mtp"), settings(2, "ngram"), settings(1, "model:org/small")} {
		e := mock.Launch(t, New(mock.Command(t)), asked)
		_, result, err := mock.Generate(t, e, engine.Request{Text: "hello", MaxTokens: 24})
		if e.Info().Settings != asked || err != nil || !result.Stopped {
			t.Errorf("got %+v, %+v, %v; want %+v and an early stop", e.Info(), result, err, asked)
		}
		pool, shared := result.Memory.KVAllocated, asked.Drafter != "none" && asked.Drafter != "ngram"
		if (pool == nil) != shared || pool != nil && *pool != 3<<29 {
			t.Errorf("with %s, the KV pool is %v", asked.Drafter, pool)
		}
	}
}

func TestUsersArgumentsWin(t *testing.T) {
	info := mock.Launch(t, New(mock.Command(t, "--dtype=bfloat16", "--no-enable_prefix_caching")), settings(0, "none")).Info()
	if info.Settings.KVType != "bf16" || strings.Contains(info.Command, "--enable-prefix-caching") || strings.Contains(info.Command, "--port") {
		t.Errorf("got %+v", info)
	}
}

func TestServing(t *testing.T) {
	for typed, want := range map[string]string{
		"vllm":                    "vllm serve {model}",
		"vllm -O3":                "vllm serve {model} -O3",
		"vllm serve -O3":          "vllm serve {model} -O3",
		"vllm serve theirs":       "vllm serve theirs",
		"vllm --model theirs":     "vllm serve --model theirs",
		"uv run -q bin/vllm -O3":  "uv run -q bin/vllm serve {model} -O3",
		"python -m a.api_server ": "python -m a.api_server --model {model}",
	} {
		if got := strings.Join(serving(strings.Fields(typed)), " "); got != want {
			t.Errorf("%s became %s, want %s", typed, got, want)
		}
	}
}

func TestLaunchFailures(t *testing.T) {
	quantised, unknown, onGPU := settings(0, "none"), settings(2, "oracle"), settings(0, "none")
	quantised.KVType, onGPU.Backend = "q8_0", "cuda"
	for _, asked := range []engine.Settings{quantised, unknown} {
		if _, err := New(mock.Command(t)).Launch(t.Context(), asked); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%+v: got %v", asked, err)
		}
	}
	if _, err := New(mock.Command(t)).Launch(t.Context(), onGPU); err == nil || errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("on another backend: got %v, want a failure", err)
	}
	full := mock.Refusing(mock.Command(t), "To serve at least one request, more is needed")
	if _, err := New(full).Launch(t.Context(), settings(0, "none")); !errors.Is(err, engine.ErrTooLarge) {
		t.Errorf("with no room: got %v", err)
	}
}

func TestAcceptanceIsTheRequestsOwn(t *testing.T) {
	e := mock.Launch(t, attach(t, &fake{depth: 2}), settings(0, "none"))
	want := &engine.Totals{Steps: 5, Drafted: 10, Accepted: 6, DraftedAt: []int{5, 5}, AcceptedAt: []int{4, 2}}
	for range 2 {
		_, result, err := mock.Generate(t, e, engine.Request{Prompt: []engine.Token{1, 2, 3}, MaxTokens: 11, IgnoreEOS: true})
		if err != nil || !reflect.DeepEqual(result.Totals, want) || result.PromptTokens != 3 || result.CachedTokens != 2 {
			t.Errorf("got %+v, %+v, %v", result, result.Totals, err)
		}
	}
	if _, ok := e.(engine.Tokenizer); !ok {
		t.Error("the engine is not a Tokenizer")
	}
	busy := mock.Launch(t, attach(t, &fake{depth: 2, others: 7}), engine.Settings{})
	if _, _, err := mock.Generate(t, busy, engine.Request{Text: "hello", MaxTokens: 8}); !errors.Is(err, errShared) {
		t.Errorf("with another client: got %v", err)
	}
}

func TestMetricsSumOverEngines(t *testing.T) {
	got, err := parseMetrics(`# TYPE vllm:generation_tokens_total counter
vllm:generation_tokens_total{engine="0"} 1.5e+06
vllm:generation_tokens_total{engine="1"} 2.0
vllm:spec_decode_num_drafts_created{engine="0"} 1.7e+09
vllm:spec_decode_num_accepted_tokens_per_pos_total{engine="0",position="1"} 3.0
vllm:spec_decode_num_accepted_tokens_per_pos_total{engine="0",position="0"} 5.0
vllm:spec_decode_num_accepted_tokens_per_pos_total{engine="1",position="0"} 4.0
vllm:cache_config_info{cache_dtype="fp8"} 1.0`)
	testkit.Must(t, err)
	if want := (metrics{exported: true, generated: 1500002, acceptedAt: []int{9, 3}, cache: map[string]string{"cache_dtype": "fp8"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
