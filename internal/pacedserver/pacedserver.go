// Package pacedserver is an OpenAI chat server of known speed, for tests.
package pacedserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// Model is the name of the server's only model.
const Model = "paced"

// Usage is when a stream counts its tokens, provided that the request asks.
type Usage int

// The ways to count.
const (
	FinalUsage Usage = iota
	ContinuousUsage
	NoUsage
)

// A Fault is a way for a reply to go wrong.
type Fault int

// The faults.
const (
	NoFault   Fault = iota
	Hang            // send no more until the client leaves
	Cut             // drop the connection
	Garbage         // send a line that is not JSON
	EarlyStop       // end as a model does at EOS
)

// A Server is an [http.Handler]. Its zero value answers at once, with a token in each chunk.
//
// Token n, counted from 1, is ready at Prefill + (n − 1) × PerToken after the request arrived, and a
// burst is sent when its last token is. Every token is four bytes, and depends on the request's seed.
type Server struct {
	Prefill, PerToken time.Duration
	TokensPerChunk    int
	ChunksPerBurst    int
	Reasoning         int  // leading tokens sent as reasoning_content, rounded up to whole chunks
	EarlyRole         bool // send the role chunk before the prefill, not after it
	Usage             Usage
	Context           int // 0 is unlimited

	Fault Fault
	// FaultAfter is the tokens sent before the fault. A reply no longer than that is spared.
	FaultAfter int
	// FaultFrom spares prompts of fewer tokens. An adapter's probes at launch are under 100.
	FaultFrom int
}

type request struct {
	Messages  []struct{ Content string }
	MaxTokens int `json:"max_tokens"`
	Seed      uint64
	Options   struct {
		Usage      bool `json:"include_usage"`
		Continuous bool `json:"continuous_usage_stats"`
	} `json:"stream_options"`
}

// promptTokens counts one token for every four bytes, rounding up.
func (r request) promptTokens() int {
	bytes := 0
	for _, m := range r.Messages {
		bytes += len(m.Content)
	}
	return (bytes + 3) / 4
}

type object = map[string]any

func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	switch r.URL.Path {
	case "/v1/models":
		answer(w, http.StatusOK, object{"data": []object{{"id": Model, "max_model_len": s.Context}}})
	case "/v1/chat/completions":
		var q request
		err := json.NewDecoder(r.Body).Decode(&q)
		if q.MaxTokens = cmp.Or(q.MaxTokens, 16); s.Context > 0 && q.promptTokens()+q.MaxTokens > s.Context {
			err = fmt.Errorf("the request exceeds the context of %d tokens", s.Context)
		}
		if err != nil {
			answer(w, http.StatusBadRequest, object{"error": object{"message": err.Error()}})
			return
		}
		(&reply{Server: s, request: q, w: w, left: r.Context().Done(), arrived: arrived}).stream()
	default:
		http.NotFound(w, r)
	}
}

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that left needs no answer
}
