// Package openai drives any server that streams OpenAI's completions, and uses llama.cpp's timings
// where the server sends them.
package openai

import (
	"context"
	"errors"
	"fmt"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

// New returns a launcher for the server at the target's URL, which the target's command starts if
// there is one. Its engines take text, not tokens, and are also an [engine.Process].
func New(target engine.Target) engine.Launcher { return launcher(target) }

type launcher engine.Target

type client struct {
	*server.Server
	dialect dialect
	info    engine.Info
}

func (l launcher) Launch(ctx context.Context, settings engine.Settings) (engine.Engine, error) {
	if l.URL == "" {
		return nil, errors.New("an openai engine needs a URL; give one such as http://127.0.0.1:8080, or with {port} if its command has that")
	}
	s, err := server.Open(ctx, engine.Target(l), settings, server.Recipe{Ready: completions.ModelsPath, KeyVariables: []string{"OPENAI_API_KEY"}})
	if err != nil {
		return nil, err
	}
	c := &client{Server: s}
	if err := c.discover(ctx, settings.Model); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return c, nil
}

func (c *client) Info() engine.Info { return c.info }

func (c *client) Generate(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	if len(request.Prompt) > 0 {
		return engine.Result{}, engine.Unsupported("an openai engine takes no tokens; give the prompt as text")
	}
	if err := completions.CheckGrammar(request.Grammar); err != nil {
		return engine.Result{}, err
	}
	reply, err := c.complete(ctx, c.dialect, request, deliver)
	if totals := reply.Totals; err == nil && totals != nil && totals.Drafted > 0 && c.info.Settings.Draft == 0 {
		err = fmt.Errorf("the server drafted %d tokens, though it drafted none when probed; use its own kind of engine, which can find its depth", totals.Drafted)
	}
	return reply.Result, err
}

func (c *client) complete(ctx context.Context, d dialect, request engine.Request, deliver func(engine.Delivery)) (completions.Reply, error) {
	return completions.Stream(ctx, c.Server, d.path, d.body(request), request.MaxTokens, deliver)
}
