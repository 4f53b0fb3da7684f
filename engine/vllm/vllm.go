// Package vllm drives vLLM's server, started or attached.
package vllm

import (
	"context"
	"errors"
	"regexp"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

// noRoom matches how vLLM refuses to start with a context that the memory or the model cannot hold.
var noRoom = regexp.MustCompile(`To serve at least one request|available KV cache memory|No available memory for the cache|than the derived max_model_len`)

// New returns a launcher for vLLM. Its engines are also an [engine.Process] and an [engine.Tokenizer].
func New(target engine.Target) engine.Launcher { return launcher(target) }

type launcher engine.Target

type client struct {
	*server.Server
	completions.Tokenizer
	info    engine.Info
	memory  engine.Memory
	counted bool // whether /metrics counts drafts
}

func (l launcher) Launch(ctx context.Context, settings engine.Settings) (engine.Engine, error) {
	p, err := planFor(engine.Target(l), settings)
	if err != nil {
		return nil, err
	}
	s, err := server.Open(ctx, p.target, settings, p.recipe)
	if err != nil {
		if noRoom.MatchString(err.Error()) {
			err = engine.Mark(err, engine.ErrTooLarge)
		}
		return nil, err
	}
	c := &client{Server: s}
	if err = c.discover(ctx, settings.Model, p.threads); err == nil && s.Started() {
		err = completions.CheckRan("vLLM", settings.Backend, c.info.Settings.Backend)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return c, nil
}

func (c *client) Info() engine.Info { return c.info }

func (c *client) Generate(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	if err := completions.CheckGrammar(request.Grammar); err != nil {
		return engine.Result{}, err
	}
	var before metrics
	var err error
	if c.counted {
		if before, err = c.scrape(ctx); err != nil {
			return engine.Result{}, err
		}
	}
	reply, err := completions.Stream(ctx, c.Server, "/v1/completions", c.body(request), request.MaxTokens, deliver)
	if err != nil {
		return engine.Result{}, err
	}
	if c.counted {
		reply.Totals, err = c.totalsSince(ctx, before, reply)
	} else if c.info.Settings.Draft == 0 {
		reply.Totals = &engine.Totals{Steps: reply.Tokens - 1}
	}
	reply.Memory = c.memory
	return reply.Result, err
}

// body spells out the sampler, since vLLM otherwise takes the model's generation_config.json.
func (c *client) body(r engine.Request) map[string]any {
	var prompt any = r.Prompt
	if len(r.Prompt) == 0 {
		prompt = r.Text
	}
	body := map[string]any{
		"model": c.info.Settings.Model, "prompt": prompt, "max_tokens": r.MaxTokens, "ignore_eos": r.IgnoreEOS,
		"temperature": r.Temperature, "seed": r.Seed,
		"top_p": 1, "top_k": -1, "min_p": 0, "presence_penalty": 0, "frequency_penalty": 0, "repetition_penalty": 1,
		"stream": true, "return_token_ids": true, "skip_special_tokens": false,
		"stream_options": map[string]bool{"include_usage": true, "continuous_usage_stats": true},
	}
	if r.LogProbs > 0 {
		body["logprobs"], body["return_tokens_as_token_ids"] = r.LogProbs, true
	}
	return completions.Constrain(body, r.Grammar)
}
