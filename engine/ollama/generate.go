package ollama

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/decodebench/decodebench/internal/completions"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// A request spells out every option, since a model's own defaults would fill the gaps.
type request struct {
	Model     string          `json:"model"`
	Prompt    string          `json:"prompt"`
	Raw       bool            `json:"raw"` // the prompt is already in its chat template
	Think     bool            `json:"think"`
	Truncate  bool            `json:"truncate"`
	Shift     bool            `json:"shift"`
	KeepAlive int             `json:"keep_alive"`
	Options   options         `json:"options"`
	Format    json.RawMessage `json:"format,omitempty"` // a JSON Schema
}

type options struct {
	loadOptions
	Tokens           int      `json:"num_predict"`
	Seed             uint32   `json:"seed"`
	Temperature      float64  `json:"temperature"`
	TopK             int      `json:"top_k"`
	TopP             float64  `json:"top_p"`
	MinP             float64  `json:"min_p"`
	TypicalP         float64  `json:"typical_p"`
	RepeatPenalty    float64  `json:"repeat_penalty"`
	PresencePenalty  float64  `json:"presence_penalty"`
	FrequencyPenalty float64  `json:"frequency_penalty"`
	Stop             []string `json:"stop,omitzero"`
}

// An event is a chunk of the reply. The last has the counts.
type event struct {
	Response, Thinking string
	Done               bool
	Reason             string        `json:"done_reason"`
	PromptTokens       int           `json:"prompt_eval_count"` // cached ones included
	Tokens             int           `json:"eval_count"`
	Prefill            time.Duration `json:"prompt_eval_duration"`
	Decode             time.Duration `json:"eval_duration"` // without sampling
}

func (o *instance) request(r engine.Request) (request, error) {
	body := request{Model: o.model.name, Prompt: r.Text, KeepAlive: keepAlive, Options: options{
		loadOptions: o.options, Tokens: r.MaxTokens, Seed: r.Seed, Temperature: r.Temperature, TopP: 1, TypicalP: 1, RepeatPenalty: 1,
	}}
	if r.IgnoreEOS { // Ollama cannot, but it can drop the model's stop strings
		body.Options.Stop = []string{}
	}
	if r.Grammar != nil {
		body.Format = r.Grammar.Schema
	}
	switch err := completions.CheckGrammar(r.Grammar); {
	case err != nil:
		return body, err
	case len(r.Prompt) > 0:
		return body, engine.Unsupported("Ollama takes no token ids; send text")
	case r.Text == "" || r.MaxTokens < 1: // which Ollama would take for a load, or for no limit
		return body, errors.New("the request is empty; give a prompt and ask for a token or more")
	case o.file != nil:
		body.Prompt, body.Raw = o.file.chat.around(r.Text, r.Thinking), true
	case r.Thinking && !o.model.thinks:
		return body, engine.Unsupported("%s has no thinking mode in Ollama; turn thinking off", o.model.name)
	default:
		body.Think = r.Thinking
	}
	return body, nil
}

func (o *instance) Generate(ctx context.Context, r engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	body, err := o.request(r)
	if err != nil {
		return engine.Result{}, err
	}
	var last *event
	chunks := tally{times: make([]time.Time, 0, min(r.MaxTokens, o.options.Context))}
	err = server.Stream(ctx, o.Server, generatePath, body, func(e *event) error {
		if text := e.Thinking + e.Response; text != "" {
			deliver(engine.Delivery{Tokens: 1, Text: text})
			chunks.add(text, time.Now())
		}
		if e.Done {
			last = e
		}
		return nil
	})
	switch {
	case errors.Is(err, engine.ErrTooLarge):
		return engine.Result{}, fmt.Errorf("%w; use a shorter context", err)
	case err != nil:
		return engine.Result{}, err
	case last == nil && chunks.repeats >= repeatLimit:
		return engine.Result{}, engine.Mark(errors.New("the model repeated one token until Ollama gave up; use another seed or a higher temperature"), engine.ErrSpoiled)
	case last == nil:
		return engine.Result{}, o.Broken(ctx, "it ended with no done event")
	}
	if err := o.checkUnmoved(ctx); err != nil {
		return engine.Result{}, err
	}
	return o.account(ctx, r, last, chunks)
}

// checkUnmoved catches a shared server that answered from another client's copy of the model.
func (o *instance) checkUnmoved(ctx context.Context) error {
	if o.Started() {
		return nil
	}
	now, err := o.resident(ctx)
	if now != nil && now.SizeVRAM != o.loaded.SizeVRAM {
		return errors.New("the model moved between CPU and GPU in Ollama since it was loaded; stop the server's other clients, and sweep one backend at a time")
	}
	return err
}

func (o *instance) account(ctx context.Context, r engine.Request, last *event, chunks tally) (engine.Result, error) {
	result := engine.Result{
		PromptTokens: last.PromptTokens, CachedTokens: engine.UnknownCount, Prefill: last.Prefill, Decode: last.Decode, Memory: o.memory,
	}
	tokens, delivered, room := last.Tokens, len(chunks.times), o.info.Settings.Context
	if last.Reason == "stop" { // EOS is counted, but never sent
		tokens, result.Stopped = max(tokens-1, delivered), true
	}
	switch {
	case last.PromptTokens < 1 || last.Tokens < delivered || last.Tokens > r.MaxTokens:
		return result, o.Broken(ctx, fmt.Sprintf("it counts %d tokens in %d chunks, after a prompt of %d", last.Tokens, delivered, last.PromptTokens))
	// An older Ollama cuts the prompt to the context, or drops part of it later, and reports success.
	case last.PromptTokens >= room-1 || last.PromptTokens+r.MaxTokens > room:
		return result, engine.Mark(fmt.Errorf("the prompt and the reply exceed Ollama's context of %d, so it cut them; use a shorter prompt", room), engine.ErrTooLarge)
	case !result.Stopped && tokens < r.MaxTokens:
		return result, o.Broken(ctx, fmt.Sprintf("it ended after %d of %d tokens, for the reason %.20q", tokens, r.MaxTokens, last.Reason))
	case delivered == 0: // only the prompt's count is of use
		return result, nil
	}
	result.Totals = &engine.Totals{Steps: tokens - 1}
	if tokens > delivered {
		result.Recount = chunks.recount(tokens, last.Decode/time.Duration(last.Tokens-1))
	}
	return result, nil
}
