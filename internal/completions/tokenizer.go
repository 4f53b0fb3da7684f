package completions

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// controlSpelling matches the usual control tokens. The route has no way to read them as plain text.
var controlSpelling = regexp.MustCompile(`<[|｜][^\s<>]{1,40}>|</?(s|bos|eos|pad|unk|start_of_turn|end_of_turn)>|\[/?INST\]`)

// A Tokenizer is an [engine.Tokenizer] on the /tokenize route that vLLM and SGLang have in common.
type Tokenizer struct {
	server *server.Server
	model  string
}

// NewTokenizer returns the tokenizer of a server's model.
func NewTokenizer(s *server.Server, model string) Tokenizer { return Tokenizer{s, model} }

// Thinking returns the arguments by which chat templates take the thinking mode.
func Thinking(on bool) map[string]bool { return map[string]bool{"enable_thinking": on, "thinking": on} }

func (t Tokenizer) call(ctx context.Context, body map[string]any) ([]engine.Token, error) {
	var reply struct{ Tokens []engine.Token }
	body["model"] = t.model
	err := t.server.Post(ctx, "/tokenize", body, &reply)
	if Answered(err, http.StatusNotFound, http.StatusMethodNotAllowed) {
		err = engine.Unsupported("the server has no /tokenize route; upgrade it, or use the openai engine")
	}
	return reply.Tokens, err
}

// Tokenize implements [engine.Tokenizer].
func (t Tokenizer) Tokenize(ctx context.Context, text string) ([]engine.Token, error) {
	if text == "" {
		return nil, nil
	}
	if at := controlSpelling.FindStringIndex(text); at != nil {
		return t.inTwo(ctx, text, at[0]+1)
	}
	tokens, err := t.call(ctx, map[string]any{"prompt": text, "add_special_tokens": false})
	if errors.Is(err, engine.ErrTooLarge) { // some releases of vLLM tokenize no more than a context
		if cut := strings.LastIndexAny(text[:len(text)/2], "\n "); cut > 0 {
			return t.inTwo(ctx, text, cut)
		}
	}
	return tokens, err
}

func (t Tokenizer) inTwo(ctx context.Context, text string, cut int) ([]engine.Token, error) {
	head, err := t.Tokenize(ctx, text[:cut])
	if err != nil {
		return nil, err
	}
	tail, err := t.Tokenize(ctx, text[cut:])
	return append(head, tail...), err
}

// Frame implements [engine.Tokenizer]. The frame is what two chats with different messages share.
func (t Tokenizer) Frame(ctx context.Context, thinking bool) (engine.Frame, error) {
	chat := func(text string) map[string]any {
		return map[string]any{"messages": UserMessage(text), "chat_template_kwargs": Thinking(thinking)}
	}
	frame, err := t.around(ctx, chat)
	if Answered(err, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusNotImplemented) {
		// The model has no template, or the route takes no chat.
		frame, err = t.around(ctx, func(text string) map[string]any { return map[string]any{"prompt": text, "add_special_tokens": true} })
		return engine.Frame{Before: frame.Before}, err
	}
	frame.Chat = err == nil
	return frame, err
}

func (t Tokenizer) around(ctx context.Context, request func(text string) map[string]any) (engine.Frame, error) {
	a, err := t.call(ctx, request("A"))
	if err != nil {
		return engine.Frame{}, err
	}
	b, err := t.call(ctx, request("Z"))
	if err != nil {
		return engine.Frame{}, err
	}
	if slices.Equal(a, b) {
		return engine.Frame{}, errors.New("/tokenize gives the same tokens for different messages; check the server's chat template")
	}
	shorter, before, after := min(len(a), len(b)), 0, 0
	for before < shorter && a[before] == b[before] {
		before++
	}
	for before+after < shorter && a[len(a)-1-after] == b[len(b)-1-after] {
		after++
	}
	return engine.Frame{Before: slices.Clip(a[:before]), After: a[len(a)-after:]}, nil
}

// UserMessage returns a chat of one message.
func UserMessage(text string) []map[string]string {
	return []map[string]string{{"role": "user", "content": text}}
}
