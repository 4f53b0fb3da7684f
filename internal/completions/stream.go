package completions

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// A chunk is one event of either the chat route or the plain one.
type chunk struct {
	Choices []struct {
		Text  string
		Delta struct {
			Content, Reasoning string
			ReasoningContent   string `json:"reasoning_content"`
		}
		IDs      []engine.Token `json:"token_ids"`
		LogProbs logProbs
		Finish   string `json:"finish_reason"`
	}
	Usage       *usage
	Timings     *timings
	Fingerprint string `json:"system_fingerprint"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Details    struct {
		Cached *int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

// A Reply is the account of a whole stream. It has Totals if the server sent timings.
type Reply struct {
	engine.Result
	Tokens, Deliveries int
	Fingerprint        string
}

type reader struct {
	counter
	steps               stepLog
	usage               usage
	finish, fingerprint string
}

// Stream posts a request for at most limit tokens, and delivers them as they come.
func Stream(ctx context.Context, s *server.Server, path string, body any, limit int, deliver func(engine.Delivery)) (Reply, error) {
	r := reader{counter: counter{deliver: deliver, pieces: make([]piece, 0, max(0, limit))}}
	if err := server.Stream(ctx, s, path, body, r.read); err != nil {
		if server.RefusedItsOutput(err) {
			err = engine.Mark(errors.New("the server could not parse what the model wrote, as happens with invalid UTF-8; try another seed"), engine.ErrSpoiled)
		}
		return Reply{}, err
	}
	reply := Reply{Tokens: r.total, Deliveries: len(r.pieces), Fingerprint: r.fingerprint, Result: r.steps.result()}
	reply.PromptTokens = cmp.Or(r.usage.Prompt, reply.PromptTokens)
	if cached := r.usage.Details.Cached; cached != nil {
		reply.CachedTokens = *cached
	}
	var err error
	if reply.Stopped, err = Ending(ctx, s, r.finish, r.total, limit); err != nil {
		return Reply{}, err
	}
	if reply.Recount, err = r.recount(); err == nil && reply.PromptTokens == 0 {
		err = ErrNoCount
	}
	return reply, err
}

func (r *reader) read(c *chunk) error {
	var d engine.Delivery
	if len(c.Choices) > 0 {
		choice := &c.Choices[0]
		// Some servers send the same reasoning under both names.
		d.Text = cmp.Or(choice.Delta.ReasoningContent, choice.Delta.Reasoning) + choice.Delta.Content + choice.Text
		d.IDs, d.LogProbs, r.finish = choice.IDs, choice.LogProbs.sorted(), cmp.Or(choice.Finish, r.finish)
	}
	total := 0
	if c.Timings != nil {
		total = c.Timings.Predicted
	}
	if c.Usage != nil {
		r.usage, total = *c.Usage, cmp.Or(c.Usage.Completion, total)
	}
	r.add(d, total)
	if c.Timings != nil && c.Timings.Predicted > 0 {
		r.steps.add(*c.Timings)
	}
	r.fingerprint = cmp.Or(c.Fingerprint, r.fingerprint)
	return nil
}

// Ending judges a stream that gave a reason for ending after so many of limit tokens, 0 if
// uncounted. It reports whether the model stopped early.
func Ending(ctx context.Context, s *server.Server, reason string, tokens, limit int) (stopped bool, err error) {
	switch {
	case reason == "":
		return false, s.Broken(ctx, "it ended with no finish reason")
	case reason == "abort" || reason == "error":
		return false, s.Broken(ctx, "its finish reason is "+reason)
	case reason == "length" && tokens > 0 && tokens < limit:
		return false, engine.Mark(fmt.Errorf("the server ran out of room after %d of %d tokens; give it a larger context", tokens, limit), engine.ErrTooLarge)
	}
	return tokens < limit, nil
}
