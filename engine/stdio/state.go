package stdio

import (
	"context"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/protocol"
)

func lacks(ability string) error {
	return engine.Unsupported("the engine's hello does not list the ability %q", ability)
}

func (c *child) Continue(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	if !slices.Contains(c.abilities, protocol.Resume) {
		return engine.Result{}, lacks(protocol.Resume)
	}
	return c.generate(ctx, protocol.Resume, request, deliver)
}

func (c *child) Pin(ctx context.Context) (engine.State, error) {
	return c.state(ctx, protocol.Pin, protocol.Message{Type: protocol.Pin})
}

func (c *child) Reset(ctx context.Context) (engine.State, error) {
	return c.state(ctx, protocol.Pin, protocol.Message{Type: protocol.Reset})
}

func (c *child) Save(ctx context.Context, path string) (engine.State, error) {
	return c.state(ctx, protocol.Save, protocol.Message{Type: protocol.Save, Path: path})
}

func (c *child) Restore(ctx context.Context, path string) (engine.State, error) {
	return c.state(ctx, protocol.Save, protocol.Message{Type: protocol.Restore, Path: path})
}

func (c *child) state(ctx context.Context, ability string, request protocol.Message) (engine.State, error) {
	if !slices.Contains(c.abilities, ability) {
		return engine.State{}, lacks(ability)
	}
	reply, err := c.call(ctx, request, nil)
	return reply.State, err
}
