package sglang

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/internal/completions/mock"
)

const mtp = "--speculative-algorithm EAGLE --speculative-num-steps 2 --speculative-eagle-topk 1 --speculative-num-draft-tokens 3 "

func settings(draft int, drafter string) engine.Settings {
	return engine.Settings{Model: "org/m", Backend: "cpu", Context: 512, Draft: draft, Drafter: drafter, KVType: "bf16", Threads: 3}
}

func attach(t *testing.T, args string) engine.Launcher {
	return New(mock.URL(t, newFake(strings.Fields(args)...)))
}

func TestContract(t *testing.T) {
	t.Run("attached", func(t *testing.T) { enginetest.Run(t, attach(t, mtp+"--device cpu"), settings(2, "mtp")) })
	t.Run("started", func(t *testing.T) { enginetest.Run(t, New(mock.Command(t)), settings(0, "none")) })
}

func TestFaults(t *testing.T) {
	mock.Faults(t, New, newFake(), mock.Command(t), settings(0, "none"), "SGLANG_API_KEY")
}

func TestSettingsReachTheServer(t *testing.T) {
	for _, asked := range []engine.Settings{settings(0, "none"), settings(3, "mtp"), settings(2, "ngram"), settings(1, "model:org/small")} {
		e := mock.Launch(t, New(mock.Command(t)), asked)
		asked.Context += reserve
		_, result, err := mock.Generate(t, e, engine.Request{Text: "hello", MaxTokens: 24})
		if e.Info().Settings != asked || err != nil || !result.Stopped {
			t.Errorf("got %+v, %+v, %v; want %+v and an early stop", e.Info(), result, err, asked)
		}
	}
}

func TestLaunchFailures(t *testing.T) {
	if _, err := New(mock.Command(t)).Launch(t.Context(), settings(2, "oracle")); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("with an unknown drafter: got %v", err)
	}
	if _, err := New(mock.Command(t, "--device", "cuda")).Launch(t.Context(), settings(0, "none")); err == nil || errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("on another backend: got %v, want a failure", err)
	}
	if _, err := New(mock.Command(t, "--max-total-num-tokens", "100")).Launch(t.Context(), settings(0, "none")); !errors.Is(err, engine.ErrTooLarge) {
		t.Errorf("with a small pool: got %v", err)
	}
}

func TestAttachedReportsWhatItFinds(t *testing.T) {
	for args, want := range map[string]string{
		"": "cuda 512 0 none unknown",
		mtp + "--attention-backend aiter --dtype half":         "rocm 512 2 mtp f16",
		mtp + "--speculative-draft-model-path org/head":        "cuda 512 2 eagle unknown",
		"--attention-backend triton --kv-cache-dtype fp8_e5m2": "unknown 512 0 none fp8",
		"--max-total-num-tokens 100":                           "cuda 100 0 none unknown",
	} {
		info := mock.Launch(t, attach(t, args), settings(5, "ngram")).Info()
		s := info.Settings
		if got := fmt.Sprintf("%s %d %d %s %s", s.Backend, s.Context, s.Draft, s.Drafter, s.KVType); got != want || strings.Contains(fmt.Sprint(info), "not-to-be-kept") {
			t.Errorf("%s: got %+v, want %s", args, info, want)
		}
	}
}

func TestFigures(t *testing.T) {
	chain := engine.Result{
		PromptTokens: 3, CachedTokens: 2, Memory: engine.Memory{KVAllocated: new(int64(3 << 29))},
		Totals: &engine.Totals{Steps: 5, Drafted: 10, Accepted: 6, DraftedAt: []int{5, 5}, AcceptedAt: []int{4, 2}},
	}
	tree := engine.Result{PromptTokens: 3, CachedTokens: 2, Totals: &engine.Totals{Steps: 5, Drafted: 10, Accepted: 6}}
	for args, want := range map[string]engine.Result{"": chain, "--incremental-streaming-output true": chain, "--speculative-eagle-topk 4 --tp-size 2": tree} {
		e := mock.Launch(t, attach(t, mtp+args), engine.Settings{})
		deliveries, result, err := mock.Generate(t, e, engine.Request{Prompt: []engine.Token{1, 2, 3}, MaxTokens: 11, IgnoreEOS: true})
		if err != nil || !reflect.DeepEqual(result, want) || !reflect.DeepEqual(deliveries[2].IDs, mock.Steps(11, 2, 0)[2].IDs) {
			t.Errorf("%s: got %v, %+v, %+v, %v", args, deliveries, result, result.Totals, err)
		}
		if _, ok := e.(engine.Tokenizer); !ok {
			t.Error("the engine is not a Tokenizer")
		}
	}
}
