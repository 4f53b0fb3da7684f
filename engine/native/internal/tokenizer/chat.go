package tokenizer

import (
	"errors"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/chattemplate"
)

// Frame returns the tokens around one user message. If the chat template cannot be rendered, it
// returns a plain frame along with the reason.
func (t *Tokenizer) Frame(thinking bool) (engine.Frame, error) {
	text, cause := chattemplate.Render(t.header, thinking)
	before, beforeErr := t.EncodePrompt(text.Before)
	after, afterErr := t.split(nil, text.After, t.specials, true)
	return engine.Frame{Before: before, After: after, Chat: text.Chat}, errors.Join(cause, beforeErr, afterErr)
}
