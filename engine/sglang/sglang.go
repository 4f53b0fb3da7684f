// Package sglang drives SGLang's server, started or attached.
package sglang

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

// New returns a launcher for SGLang. Its engines are also an [engine.Process] and an [engine.Tokenizer].
func New(target engine.Target) engine.Launcher { return launcher(target) }

type launcher engine.Target

type client struct {
	*server.Server
	completions.Tokenizer
	info   engine.Info
	memory engine.Memory
	chain  bool // whether every draft is one sequence of the full depth
}

func (l launcher) Launch(ctx context.Context, settings engine.Settings) (engine.Engine, error) {
	recipe, threads, err := recipeFor(engine.Target(l), settings)
	if err != nil {
		return nil, err
	}
	s, err := server.Open(ctx, engine.Target(l), settings, recipe)
	if err != nil {
		if text := err.Error(); strings.Contains(text, "greater than the derived context_length") || strings.Contains(text, "Not enough memory") {
			err = engine.Mark(err, engine.ErrTooLarge)
		}
		return nil, err
	}
	c := &client{Server: s}
	if err = c.discover(ctx, settings.Model, threads); err == nil && s.Started() {
		err = c.check(settings)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return c, nil
}

// check is needed since SGLang starts even when its cache cannot hold one full context.
func (c *client) check(asked engine.Settings) error {
	found := c.info.Settings
	if err := completions.CheckRan("SGLang", asked.Backend, found.Backend); err != nil {
		return err
	}
	if found.Context > 0 && found.Context < asked.Context {
		return engine.Mark(fmt.Errorf("SGLang has room for %d of %d tokens; raise its --mem-fraction-static or --context-length", found.Context, asked.Context), engine.ErrTooLarge)
	}
	return nil
}

func (c *client) Info() engine.Info { return c.info }
