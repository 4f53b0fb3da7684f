package protocol

import (
	"context"
	"errors"
	"io"

	"github.com/decodebench/decodebench/engine"
)

// A Server answers requests with the engines of a launcher.
type Server struct {
	Name, Version string
	Launcher      engine.Launcher

	conn   *Conn
	loaded engine.Engine
}

// Serve answers requests until in ends. A bad request gets an Error, and the next is served.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) (err error) {
	s.conn = NewConn(in, out)
	defer func() {
		if s.loaded != nil {
			err = errors.Join(err, s.loaded.Close())
		}
	}()
	for {
		var reply Message
		request, err := s.conn.Receive()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && s.conn.lines.Err() != nil:
			return err
		case err == nil:
			reply, err = s.answer(ctx, request)
			reply.Type = request.Type
		}
		if err != nil {
			reply = Message{Type: Error, Message: err.Error(), Unsupported: errors.Is(err, errors.ErrUnsupported)}
		}
		if err := s.conn.Send(reply); err != nil {
			return err
		}
	}
}

func (s *Server) answer(ctx context.Context, request Message) (Message, error) {
	words, canTokenize := s.loaded.(engine.Tokenizer)
	switch {
	case request.Type == Hello:
		return Message{Protocol: Version, Name: s.Name, Version: s.Version, Abilities: []string{Tokenize, Frame, Pause}}, nil
	case request.Type == Load:
		return s.load(ctx, request.Settings)
	case s.loaded == nil:
		return Message{}, errors.New("no model is loaded; send load first")
	case request.Type == Generate:
		return s.generate(ctx, request.Request, request.Pause)
	case request.Type == Tokenize && canTokenize:
		ids, err := words.Tokenize(ctx, request.Text)
		return Message{IDs: ids}, err
	case request.Type == Frame && canTokenize:
		frame, err := words.Frame(ctx, request.Thinking)
		return Message{Frame: frame}, err
	default:
		return Message{}, engine.Unsupported("this engine takes no %q request", request.Type)
	}
}

func (s *Server) load(ctx context.Context, settings engine.Settings) (Message, error) {
	if s.loaded != nil {
		return Message{}, errors.New("a model is already loaded; start another process")
	}
	loaded, err := s.Launcher.Launch(ctx, settings)
	if err != nil {
		return Message{}, err
	}
	s.loaded = loaded
	info := loaded.Info()
	return Message{Settings: info.Settings, Details: info.Details, Warnings: info.Warnings}, nil
}

func (s *Server) generate(ctx context.Context, request engine.Request, pause bool) (Message, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result, err := s.loaded.Generate(ctx, request, func(d engine.Delivery) {
		err := s.conn.SendStep(d)
		if err == nil && pause {
			_, err = s.conn.Receive()
			pause = false
		}
		if err != nil {
			cancel() // nobody is listening
		}
	})
	return Message{Result: result}, err
}
