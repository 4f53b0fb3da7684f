// Package stdio drives an engine that speaks decodebench's protocol on its standard streams.
// docs/stdio-protocol.md describes the messages.
package stdio

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/decodebench/decodebench/internal/server"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/proc"
	"github.com/decodebench/decodebench/internal/protocol"
)

// helloTimeout catches a command that is not an engine. Loading comes later and has no limit.
const helloTimeout = 30 * time.Second

// New returns a launcher that runs the target's command. Its engines are also an [engine.Process],
// Tokenizer, Continuer, Pinner and Saver.
func New(target engine.Target) engine.Launcher { return launcher(target) }

type launcher engine.Target

// A child is one running engine.
type child struct {
	*proc.Process
	conn      *protocol.Conn
	info      engine.Info
	abilities []string
}

func (l launcher) Launch(ctx context.Context, settings engine.Settings) (engine.Engine, error) {
	target := server.Fill(engine.Target(l), settings, "")
	if len(target.Command) == 0 {
		return nil, errors.New("a stdio engine needs a command; give one")
	}
	process, err := proc.Start(target.Command, target.Env...)
	if err != nil {
		return nil, fmt.Errorf("the engine did not start: %w; check its command", err)
	}
	c := &child{Process: process, conn: protocol.NewConn(process.Stdout, process.Stdin)}
	if err := c.open(ctx, settings); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *child) open(ctx context.Context, settings engine.Settings) error {
	soon, cancel := context.WithTimeoutCause(ctx, helloTimeout,
		fmt.Errorf("the engine did not answer hello in %v; check that it speaks the stdio protocol and flushes each line", helloTimeout))
	defer cancel()
	hello, err := c.call(soon, protocol.Message{Type: protocol.Hello, Protocol: protocol.Version}, nil)
	if err != nil {
		return err
	}
	if hello.Protocol < 1 {
		return errors.New("the engine's hello names no protocol version; add \"protocol\":1")
	}
	loaded, err := c.call(ctx, protocol.Message{Type: protocol.Load, Settings: settings}, nil)
	c.abilities = hello.Abilities
	c.info = engine.Info{
		Name: hello.Name, Version: hello.Version,
		Settings: loaded.Settings, Details: loaded.Details, Warnings: loaded.Warnings, Exact: loaded.Exact,
	}
	return err
}

// call sends a request and returns its answer, passing the steps before it to deliver.
func (c *child) call(ctx context.Context, request protocol.Message, deliver func(engine.Delivery)) (protocol.Message, error) {
	defer context.AfterFunc(ctx, c.Kill)()
	_ = c.conn.Send(request) // if the engine is gone, what it last wrote says more than this error
	for {
		reply, err := c.conn.Receive()
		switch {
		case ctx.Err() != nil:
			return reply, context.Cause(ctx)
		case errors.Is(err, protocol.ErrMalformed):
			return reply, fmt.Errorf("the engine's output %w; it must log to stderr, not stdout", err)
		case err != nil:
			return reply, server.Classify(fmt.Errorf("the engine ended during %s (%s)", request.Type, c.Obituary()))
		case reply.Type == request.Type:
			return reply, nil
		case reply.Type == protocol.Error && reply.Unsupported:
			return reply, engine.Unsupported("%s", reply.Message)
		case reply.Type == protocol.Error:
			return reply, server.Classify(errors.New(reply.Message))
		case reply.Type != protocol.Step || deliver == nil:
			return reply, fmt.Errorf("the engine answered %s with %.40q, against the stdio protocol", request.Type, reply.Type)
		}
		deliver(engine.Delivery{Tokens: len(reply.IDs), IDs: reply.IDs, Steps: 1, Drafted: reply.Drafted, Accepted: reply.Accepted, LogProbs: reply.LogProbs})
	}
}

func (c *child) Info() engine.Info { return c.info }

func (c *child) Generate(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	return c.generate(ctx, protocol.Generate, request, deliver)
}

func (c *child) generate(ctx context.Context, kind string, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	if request.Grammar != nil && !slices.Contains(c.abilities, protocol.Grammar) {
		return engine.Result{}, lacks(protocol.Grammar)
	}
	paused := slices.Contains(c.abilities, protocol.Pause)
	reply, err := c.call(ctx, protocol.Message{Type: kind, Request: request, Pause: paused}, func(d engine.Delivery) {
		if deliver(d); paused {
			_ = c.conn.Send(protocol.Message{Type: protocol.Continue}) // the next Receive sees a failure too
			paused = false
		}
	})
	return reply.Result, err
}

func (c *child) Tokenize(ctx context.Context, text string) ([]engine.Token, error) {
	if !slices.Contains(c.abilities, protocol.Tokenize) {
		return nil, engine.Unsupported("the engine cannot tokenize")
	}
	reply, err := c.call(ctx, protocol.Message{Type: protocol.Tokenize, Text: text}, nil)
	return reply.IDs, err
}

func (c *child) Frame(ctx context.Context, thinking bool) (engine.Frame, error) {
	if !slices.Contains(c.abilities, protocol.Frame) {
		return engine.Frame{}, nil
	}
	reply, err := c.call(ctx, protocol.Message{Type: protocol.Frame, Thinking: thinking}, nil)
	return reply.Frame, err
}

func (c *child) Close() error {
	c.Stop()
	return nil
}
