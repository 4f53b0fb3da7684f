package parity

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/proc"
	"github.com/decodebench/decodebench/internal/testkit"
)

// An oracle is a llama-server, driven without any of decodebench's own adapters.
type oracle struct {
	t   *testing.T
	url string
}

func startOracle(t *testing.T, model string, context int, args ...string) oracle {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	testkit.Must(t, listener.Close())
	server, err := proc.Start(append([]string{
		testkit.Program(t, "llama-server"), "-m", model, "--port", port, "-c", strconv.Itoa(context),
		"-np", "1", "--fit", "off", "--cache-ram", "0", "--no-warmup", "--device", "none",
	}, args...))
	testkit.Must(t, err)
	t.Cleanup(func() { server.Kill(); server.Stop() })
	o := oracle{t, "http://127.0.0.1:" + port}
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(30 * time.Millisecond) {
		if response, err := http.Get(o.url + "/health"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return o
		}
	}
	t.Fatalf("llama-server did not come up: %s", server.Obituary())
	return o
}

func (o oracle) post(route string, request map[string]any, reply any) error {
	body, err := json.Marshal(request)
	testkit.Must(o.t, err)
	response, err := http.Post(o.url+route, "application/json", bytes.NewReader(body))
	testkit.Must(o.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", route, text)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

func (o oracle) tokenize(text string, special bool) []engine.Token {
	var reply struct{ Tokens []engine.Token }
	testkit.Must(o.t, o.post("/tokenize", map[string]any{"content": text, "add_special": special, "parse_special": special}, &reply))
	return reply.Tokens
}

type candidate struct {
	ID      engine.Token
	Logprob float64
}

// likeliest returns the five likeliest tokens after each of the last count tokens of each passage.
// An entry is nil where the likeliest is part of a character, for which the server gives nothing.
func (o oracle) likeliest(count int, passages ...[]engine.Token) (all [][]candidate) {
	for _, tokens := range passages {
		for end := len(tokens) - count + 1; end <= len(tokens); end++ {
			var reply struct {
				Probabilities []struct {
					Top []candidate `json:"top_logprobs"`
				} `json:"completion_probabilities"`
			}
			request := map[string]any{"prompt": tokens[:end], "n_predict": 1, "n_probs": 5, "temperature": 0, "response_fields": []string{"completion_probabilities"}}
			if all = append(all, nil); o.post("/completion", request, &reply) == nil && len(reply.Probabilities) > 0 {
				all[len(all)-1] = reply.Probabilities[0].Top
			}
		}
	}
	return all
}

// speculate returns how many tokens the server drafted and accepted for a request.
func (o oracle) speculate(r engine.Request) (drafted, accepted int, err error) {
	var reply struct {
		Timings struct {
			Drafted  int `json:"draft_n"`
			Accepted int `json:"draft_n_accepted"`
		}
	}
	err = o.post("/completion", map[string]any{
		"prompt": r.Prompt, "n_predict": r.MaxTokens, "temperature": r.Temperature, "seed": r.Seed, "ignore_eos": true,
		"samplers": []string{"temperature"}, "response_fields": []string{"timings"},
	}, &reply)
	return reply.Timings.Drafted, reply.Timings.Accepted, err
}
