package openai

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

const (
	chatPath  = "/v1/chat/completions"
	plainPath = "/v1/completions"
)

// extras are the fields that a request can do without. The first two are stream options.
var extras = []string{
	"include_usage", "continuous_usage_stats", "timings_per_token", "ignore_eos", "seed", "chat_template_kwargs",
	"top_p", "top_k", "min_p", "presence_penalty", "frequency_penalty", "repetition_penalty", "repeat_penalty",
}

// A dialect is the form of request that a server takes.
type dialect struct {
	path, model string
	limit       string   // the name of the field that limits the reply
	dropped     []string // of extras
}

func (d dialect) body(r engine.Request) map[string]any {
	options := map[string]any{"include_usage": true, "continuous_usage_stats": true}
	body := map[string]any{
		"model": d.model, "stream": true, d.limit: r.MaxTokens, "temperature": r.Temperature,
		"timings_per_token": true, "ignore_eos": r.IgnoreEOS, "seed": r.Seed,
		"top_p": 1, "top_k": -1, "min_p": 0, "presence_penalty": 0, "frequency_penalty": 0, "repetition_penalty": 1, "repeat_penalty": 1,
	}
	if d.path == chatPath {
		body["messages"], body["chat_template_kwargs"] = completions.UserMessage(r.Text), completions.Thinking(r.Thinking)
	} else {
		body["prompt"] = r.Text
	}
	for _, name := range d.dropped {
		delete(body, name)
		delete(options, name)
	}
	if len(options) > 0 {
		body["stream_options"] = options
	}
	return completions.Constrain(body, r.Grammar)
}

// negotiate finds the fullest request that the server takes, on the chat route if it has one.
func (c *client) negotiate(ctx context.Context, model string) (dialect, error) {
	d, err := c.trim(ctx, dialect{path: chatPath, model: model, limit: "max_tokens"})
	if absent(err) || server.Refused(err) && strings.Contains(err.Error(), "chat template") {
		if plain, plainErr := c.trim(ctx, dialect{path: plainPath, model: model, limit: "max_tokens"}); !absent(plainErr) {
			return plain, plainErr
		}
	}
	return d, err
}

// trim tries the extras one by one if they are refused together, since few refusals say which is at fault.
func (c *client) trim(ctx context.Context, d dialect) (dialect, error) {
	err := c.try(ctx, d)
	if !rejected(err) {
		return d, err
	}
	d.dropped = extras
	if err = c.try(ctx, d); rejected(err) && strings.Contains(err.Error(), "max_completion_tokens") {
		d.limit = "max_completion_tokens"
		err = c.try(ctx, d)
	}
	if err != nil {
		return d, err
	}
	for _, name := range extras {
		fuller := d
		fuller.dropped = slices.DeleteFunc(slices.Clone(d.dropped), func(s string) bool { return s == name })
		if err := c.try(ctx, fuller); err == nil {
			d = fuller
		} else if !rejected(err) {
			return d, err
		}
	}
	return d, nil
}

// try finds only whether a request is taken; what the reply lacks is for the probe to say.
func (c *client) try(ctx context.Context, d dialect) error {
	request := engine.Request{Text: "Hello", MaxTokens: 1, Temperature: probeTemperature, IgnoreEOS: true}
	_, err := c.complete(ctx, d, request, func(engine.Delivery) {})
	if errors.Is(err, engine.ErrSpoiled) || errors.Is(err, completions.ErrNoCount) {
		return nil
	}
	return err
}

func absent(err error) bool {
	return completions.Answered(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented)
}

func rejected(err error) bool {
	return completions.Answered(err, http.StatusBadRequest, http.StatusUnprocessableEntity)
}
