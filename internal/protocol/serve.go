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
	// Abilities are what its engines can do besides tokenize, frame and pause.
	Abilities []string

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
	continuer, canContinue := s.loaded.(engine.Continuer)
	pinner, canPin := s.loaded.(engine.Pinner)
	saver, canSave := s.loaded.(engine.Saver)
	switch {
	case request.Type == Hello:
		return Message{Protocol: Version, Name: s.Name, Version: s.Version, Abilities: append([]string{Tokenize, Frame, Pause}, s.Abilities...)}, nil
	case request.Type == Load:
		return s.load(ctx, request.Settings)
	case s.loaded == nil:
		return Message{}, errors.New("no model is loaded; send load first")
	case request.Type == Generate:
		return s.generate(ctx, s.loaded.Generate, request.Request, request.Pause)
	case request.Type == Resume && canContinue:
		return s.generate(ctx, continuer.Continue, request.Request, request.Pause)
	case request.Type == Pin && canPin:
		return stateReply(pinner.Pin(ctx))
	case request.Type == Reset && canPin:
		return stateReply(pinner.Reset(ctx))
	case request.Type == Save && canSave:
		return stateReply(saver.Save(ctx, request.Path))
	case request.Type == Restore && canSave:
		return stateReply(saver.Restore(ctx, request.Path))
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
	return Message{Settings: info.Settings, Details: info.Details, Warnings: info.Warnings, Exact: info.Exact}, nil
}

func stateReply(state engine.State, err error) (Message, error) { return Message{State: state}, err }

func (s *Server) generate(ctx context.Context, generate engine.GenerateFunc, request engine.Request, pause bool) (Message, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result, err := generate(ctx, request, func(d engine.Delivery) {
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
