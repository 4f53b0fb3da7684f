// Package chattemplate renders the Jinja chat template in a GGUF header around one user message.
package chattemplate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nikolalohinski/gonja/v2"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/decodebench/decodebench/internal/gguf"
)

// Placeholder stands for the user's message, so that a rendered chat can be cut around it.
const Placeholder = "DECODEBENCHMESSAGE"

// fixedDate is today for templates that print the date: a prompt must not change overnight.
const fixedDate = "01 Jan 2026"

// A Frame is the text around a user's message, up to where the reply begins.
type Frame struct {
	Before, After string
	Chat          bool // whether it comes from a template
}

// Cut returns the frame around the Placeholder in a rendered chat, or a plain one if there is none.
func Cut(rendered string) Frame {
	if before, after, found := strings.Cut(rendered, Placeholder); found {
		return Frame{before, after, true}
	}
	return Frame{After: "\n\n"}
}

// Render returns the model's frame. A model with no template gets a plain one. So does one whose
// template cannot be rendered, along with the reason.
func Render(header gguf.Metadata, thinking bool) (Frame, error) {
	source := gguf.Value(header, "tokenizer.chat_template", "")
	if source == "" {
		return Cut(""), nil
	}
	rendered, err := execute(source, map[string]any{
		"messages":              []any{map[string]any{"role": "user", "content": Placeholder}},
		"add_generation_prompt": true,
		"enable_thinking":       thinking,
		"bos_token":             Spelling(header, "bos"),
		"eos_token":             Spelling(header, "eos"),
		"strftime_now":          func(string) string { return fixedDate },
		"raise_exception":       func(message string) (string, error) { return "", errors.New(message) },
	})
	if err == nil && strings.Count(rendered, Placeholder) != 1 {
		err = errors.New("it does not print the user's message once")
	}
	if err != nil {
		return Cut(""), err
	}
	return Cut(rendered), nil
}

func execute(source string, variables map[string]any) (rendered string, err error) {
	defer func() { // the template comes from the model file, and gonja panics on some mistakes
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	const name = "/chat"
	syntax := config.New()
	syntax.TrimBlocks, syntax.LeftStripBlocks, syntax.KeepTrailingNewline = true, true, false
	template, err := exec.NewTemplate(name, syntax, loaders.MustNewMemoryLoader(map[string]string{name: source}), gonja.DefaultEnvironment)
	if err != nil {
		return "", errors.New("it does not parse") // gonja's message is the whole template
	}
	return template.ExecuteToString(exec.NewContext(variables))
}

// Spelling returns the text of the header's "bos" or "eos" token, or "".
func Spelling(header gguf.Metadata, token string) string {
	vocabulary := gguf.Value[[]string](header, "tokenizer.ggml.tokens", nil)
	if id := header.Int("tokenizer.ggml."+token+"_token_id", -1); id >= 0 && id < len(vocabulary) {
		return vocabulary[id]
	}
	return ""
}
