package vllm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions/mock"
	"github.com/decodebench/decodebench/internal/server"
)

// A fake is a CPU build of vLLM whose counters show a reply only at the second look.
type fake struct {
	model          string
	context, depth int
	others         int // tokens that another client makes during each request

	mutex                       sync.Mutex
	generated, drafts, accepted int
	acceptedAt                  [8]int
	shown                       string
}

func TestMain(m *testing.M) {
	mock.Main(m, func(args []string) http.Handler {
		value := func(flag string) string { v, _ := server.Argument(args, flag); return v }
		var spec struct {
			Method, Model string
			Depth         int `json:"num_speculative_tokens"`
		}
		described := "None"
		if json.Unmarshal([]byte(value("--speculative-config")), &spec) == nil {
			described = fmt.Sprintf("SpeculativeConfig(method='%s', model='%s', num_spec_tokens=%d)", spec.Method, spec.Model, spec.Depth)
		}
		fmt.Fprintf(os.Stderr, "INFO Initializing a V1 LLM engine (v0.20.0) with config: model='m', speculative_config=%s, dtype=torch.%s, "+
			"tensor_parallel_size=1, pipeline_parallel_size=1, data_parallel_size=1, kv_cache_dtype=auto, device_config=cpu, seed=0\n"+
			"INFO Explicitly set (1.5/16.0) GiB for KV cache on node 0.\n", described, cmp.Or(value("--dtype"), "bfloat16"))
		context, _ := strconv.Atoi(value("--max-model-len"))
		return &fake{model: value("serve"), context: context, depth: spec.Depth}
	})
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch r.URL.Path {
	case "/v1/models":
		mock.Answer(w, http.StatusOK, mock.Object{"data": []mock.Object{{"id": f.model, "max_model_len": f.context}}})
	case "/version":
		mock.Answer(w, http.StatusOK, mock.Object{"version": "0.20.0"})
	case "/tokenize":
		mock.Tokenize(w, r)
	case "/metrics":
		fmt.Fprintf(w, "%s", cmp.Or(f.shown, f.metrics()))
		f.shown = f.metrics()
	case "/v1/completions":
		f.complete(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (f *fake) metrics() string {
	text := fmt.Sprintf("vllm:generation_tokens_total %d\nvllm:cache_config_info{cache_dtype=\"auto\",mamba_block_size=\"None\"} 1.0\n", f.generated)
	if f.depth > 0 {
		text += fmt.Sprintf("vllm:spec_decode_num_drafts_total %d\nvllm:spec_decode_num_draft_tokens_total %d\nvllm:spec_decode_num_accepted_tokens_total %d\n",
			f.drafts, f.drafts*f.depth, f.accepted)
	}
	for i, count := range f.acceptedAt[:f.depth] {
		text += fmt.Sprintf("vllm:spec_decode_num_accepted_tokens_per_pos_total{position=\"%d\"} %d\n", i, count)
	}
	return text
}

func (f *fake) complete(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Prompt    json.RawMessage
		MaxTokens int  `json:"max_tokens"`
		IgnoreEOS bool `json:"ignore_eos"`
		Seed      uint64
	}
	var text string
	var prompt []engine.Token
	if json.NewDecoder(r.Body).Decode(&request) == nil && json.Unmarshal(request.Prompt, &text) == nil {
		prompt = mock.Bytes(text)
	} else if json.Unmarshal(request.Prompt, &prompt) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if len(prompt)+request.MaxTokens > f.context {
		mock.Answer(w, http.StatusBadRequest, mock.Object{"error": mock.Object{"message": "This model's maximum context length is less"}})
		return
	}
	tokens, reason, made := request.MaxTokens, "length", 0
	if !request.IgnoreEOS && tokens > 10 {
		tokens, reason = 10, "stop"
	}
	for i, step := range mock.Steps(tokens, f.depth, request.Seed) {
		choice := mock.Object{"text": "", "token_ids": step.IDs}
		if made += len(step.IDs); made == tokens {
			choice["finish_reason"] = reason
		}
		mock.Event(w, mock.Object{"choices": []mock.Object{choice}, "usage": mock.Object{"prompt_tokens": len(prompt), "completion_tokens": made}})
		f.drafts, f.accepted = f.drafts+min(1, i), f.accepted+step.Accepted
		for position := range step.Accepted {
			f.acceptedAt[position]++
		}
	}
	mock.Event(w, mock.Object{"usage": mock.Object{"prompt_tokens": len(prompt), "completion_tokens": made, "prompt_tokens_details": mock.Object{"cached_tokens": 2}}})
	f.generated += made + f.others
}
