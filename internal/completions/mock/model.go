package mock

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"

	"github.com/decodebench/decodebench/engine"
)

// The control tokens of the mock vocabulary, in which every other token is a byte.
const (
	BOS engine.Token = 256 + iota
	User
	Assistant
	Think
)

// Bytes returns the tokens of a text.
func Bytes(text string) (tokens []engine.Token) {
	for _, b := range []byte(text) {
		tokens = append(tokens, engine.Token(b))
	}
	return tokens
}

// Tokenize serves /tokenize.
func Tokenize(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Prompt   string
		Messages []struct{ Content string }
		Special  bool `json:"add_special_tokens"`
		Template struct {
			Thinking bool `json:"enable_thinking"`
		} `json:"chat_template_kwargs"`
	}
	_ = json.NewDecoder(r.Body).Decode(&request) // a bad request gets no tokens
	tokens := Bytes(request.Prompt)
	if request.Special {
		tokens = append([]engine.Token{BOS}, tokens...)
	}
	for _, m := range request.Messages {
		tokens = append(append([]engine.Token{BOS, User}, Bytes(m.Content)...), Assistant)
	}
	if request.Template.Thinking {
		tokens = append(tokens, Think)
	}
	Answer(w, http.StatusOK, Object{"tokens": tokens})
}

// A Step is one pass of the mock model.
type Step struct {
	IDs      []engine.Token
	Accepted int // which the last step may have no room for
}

// Steps returns a generation in which step n, counted from 0, accepts n mod (depth + 1) drafts.
func Steps(tokens, depth int, seed uint64) (steps []Step) {
	random := rand.New(rand.NewPCG(seed, 0))
	for tokens > 0 {
		step := Step{Accepted: len(steps) % (depth + 1)}
		for range min(tokens, 1+step.Accepted) {
			step.IDs = append(step.IDs, random.Int32N(256))
		}
		steps, tokens = append(steps, step), tokens-len(step.IDs)
	}
	return steps
}
