package tokenizer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nikolalohinski/gonja/v2"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/decodebench/decodebench/engine"
)

const (
	// placeholder stands for the user's message, so that the rendered chat can be cut around it.
	placeholder = "DECODEBENCHMESSAGE"
	// fixedDate is today for templates that print the date: a prompt must not change overnight.
	fixedDate = "01 Jan 2026"
)

// Frame returns the tokens around one user message. A model with no chat template gets a plain
// frame. So does one whose template cannot be rendered, along with the reason.
func (t *Tokenizer) Frame(thinking bool) (engine.Frame, error) {
	before, after, cause := "", "\n\n", error(nil)
	chat := false
	if t.template != "" {
		var rendered string
		if rendered, cause = t.render(thinking); cause == nil {
			before, after, chat = strings.Cut(rendered, placeholder)
		}
	}
	opening, beforeErr := t.EncodePrompt(before)
	closing, afterErr := t.split(nil, after, t.specials, true)
	return engine.Frame{Before: opening, After: closing, Chat: chat}, errors.Join(cause, beforeErr, afterErr)
}

func (t *Tokenizer) render(thinking bool) (rendered string, err error) {
	defer func() { // the template comes from the model file, and gonja panics on some mistakes
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	const name = "/chat"
	settings := config.New()
	settings.TrimBlocks, settings.LeftStripBlocks, settings.KeepTrailingNewline = true, true, false
	loader, err := loaders.NewMemoryLoader(map[string]string{name: t.template})
	if err != nil {
		return "", err
	}
	template, err := exec.NewTemplate(name, settings, loader, gonja.DefaultEnvironment)
	if err != nil {
		return "", errors.New("it does not parse") // gonja's message is the whole template
	}
	rendered, err = template.ExecuteToString(exec.NewContext(map[string]any{
		"messages":              []any{map[string]any{"role": "user", "content": placeholder}},
		"add_generation_prompt": true,
		"enable_thinking":       thinking,
		"bos_token":             t.Spelling(t.bos),
		"eos_token":             t.Spelling(t.eos),
		"strftime_now":          func(string) string { return fixedDate },
		"raise_exception":       func(message string) (string, error) { return "", errors.New(message) },
	}))
	if err == nil && strings.Count(rendered, placeholder) != 1 {
		err = errors.New("it does not print the user's message once")
	}
	return rendered, err
}
