package llamacpp

import (
	"context"

	"github.com/decodebench/decodebench/internal/chattemplate"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// A session is a running llama-server.
type session struct {
	*server.Server
	info        engine.Info
	log         loadLog
	hasTemplate bool
	stateFolder string // empty unless the server saves there
	// headerTellsKV says that the model's header gives exact sizes, where the log rounds them.
	headerTellsKV bool
}

func (s *session) Info() engine.Info { return s.info }

func (s *session) Tokenize(ctx context.Context, text string) ([]engine.Token, error) {
	return s.tokenize(ctx, text, false, false)
}

func (s *session) tokenize(ctx context.Context, text string, bos, control bool) ([]engine.Token, error) {
	var reply struct{ Tokens []engine.Token }
	err := s.Post(ctx, "/tokenize", map[string]any{"content": text, "add_special": bos, "parse_special": control}, &reply)
	return reply.Tokens, err
}

func (s *session) Frame(ctx context.Context, thinking bool) (frame engine.Frame, err error) {
	var chat struct{ Prompt string }
	if s.hasTemplate {
		err := s.Post(ctx, "/apply-template", map[string]any{
			"messages":             []any{map[string]string{"role": "user", "content": chattemplate.Placeholder}},
			"chat_template_kwargs": map[string]bool{"enable_thinking": thinking},
		}, &chat)
		if err != nil && !server.Refused(err) { // a build without the route gets a plain frame
			return frame, err
		}
	}
	text := chattemplate.Cut(chat.Prompt)
	frame.Chat = text.Chat
	if frame.Before, err = s.tokenize(ctx, text.Before, true, true); err != nil {
		return frame, err
	}
	if len(frame.Before) > 1 && frame.Before[0] == frame.Before[1] { // the template has its own BOS
		frame.Before = frame.Before[1:]
	}
	frame.After, err = s.tokenize(ctx, text.After, false, true)
	return frame, err
}

// memory returns what the log says of the state for so many tokens.
func (s *session) memory(tokens int) (m engine.Memory) {
	if len(s.log.contexts) == 0 {
		return m
	}
	target, device := s.log.contexts[0], s.log.deviceWeights
	for _, c := range s.log.contexts {
		device += c.device
	}
	m.KVAllocated, m.Device = positive(target.kv), positive(device)
	if !s.headerTellsKV {
		m.KV, m.Recurrent = target.kvFor(tokens), new(int64(target.recurrent)/int64(target.states))
	}
	if len(s.log.contexts) > 1 && (!s.headerTellsKV || s.info.Settings.Drafter != engine.DrafterMTP) {
		m.DraftKV = s.log.contexts[1].kvFor(tokens)
	}
	return m
}
