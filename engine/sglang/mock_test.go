package sglang

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions/mock"
)

// A fake is an SGLang server, and is described by its arguments.
type fake description

func newFake(args ...string) fake {
	f := fake{
		"model_path": "org/m", "context_length": 512.0, "max_total_num_tokens": 4096.0, "tp_size": 1.0, "version": "0.5.9",
		"device": "cuda", "attention_backend": "fa3", "dtype": "auto", "kv_cache_dtype": "auto", "speculative_algorithm": nil,
		"api_key": "not-to-be-kept", "internal_states": []mock.Object{{"memory_usage": mock.Object{"kvcache": 1.5}}},
	}
	for i := 0; i+1 < len(args); i += 2 {
		var value any
		if json.Unmarshal([]byte(args[i+1]), &value) != nil {
			value = args[i+1]
		}
		f[strings.ReplaceAll(strings.TrimPrefix(args[i], "--"), "-", "_")] = value
	}
	return f
}

func TestMain(m *testing.M) {
	mock.Main(m, func(args []string) http.Handler { return newFake(args...) })
}

func (f fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/health":
	case "/v1/models":
		mock.Answer(w, http.StatusOK, mock.Object{"data": []mock.Object{{"id": f["model_path"], "max_model_len": f["context_length"]}}})
	case "/get_server_info":
		mock.Answer(w, http.StatusOK, f)
	case "/tokenize":
		mock.Tokenize(w, r)
	case "/generate":
		f.generate(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (f fake) generate(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Text     string
		IDs      []engine.Token `json:"input_ids"`
		Sampling struct {
			MaxTokens int    `json:"max_new_tokens"`
			IgnoreEOS bool   `json:"ignore_eos"`
			Seed      uint64 `json:"sampling_seed"`
		} `json:"sampling_params"`
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	prompt, tokens, reason := len(request.Text)+len(request.IDs), request.Sampling.MaxTokens, "length"
	if err != nil || prompt+tokens > description(f).number("context_length") {
		mock.Event(w, mock.Object{"error": mock.Object{"message": "The input is longer than the model's context length"}})
		return
	}
	if !request.Sampling.IgnoreEOS && tokens > 10 {
		tokens, reason = 10, "stop"
	}
	depth := max(0, description(f).number("speculative_num_draft_tokens")-1)
	histogram, accepted := make([]int, depth+1), 0
	var output []engine.Token
	for i, step := range mock.Steps(tokens, depth, request.Sampling.Seed) {
		output, accepted = append(output, step.IDs...), accepted+step.Accepted
		histogram[step.Accepted] += min(1, i)
		meta := mock.Object{"prompt_tokens": prompt, "completion_tokens": len(output), "cached_tokens": 2, "finish_reason": nil}
		if len(output) == tokens {
			if meta["finish_reason"] = (mock.Object{"type": reason}); depth > 0 {
				maps.Copy(meta, mock.Object{
					"spec_verify_ct": i, "spec_num_proposed_drafts": i * depth, "spec_num_correct_drafts": accepted,
					"spec_correct_drafts_histogram": histogram, "spec_accept_histogram": histogram,
				})
			}
		}
		if f["incremental_streaming_output"] != true {
			step.IDs = output
		}
		mock.Event(w, mock.Object{"output_ids": step.IDs, "meta_info": meta})
	}
}
