package ollama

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

// slot marks the place of the user's message in a rendered chat.
const slot = "DECODEBENCHMESSAGE"

// A chat is a GGUF file's own template, rendered around one message. Ollama 0.24 runs no Jinja: it
// picks the nearest of its own templates, and none at all for a model such as Qwen3.
type chat struct {
	plain, thinking string
	warning         string // why the file's template is not used
}

func chatOf(header gguf.Metadata) chat {
	bare := chat{plain: slot + "\n\n", thinking: slot + "\n\n"}
	source := gguf.Value(header, "tokenizer.chat_template", "")
	if source == "" {
		return bare
	}
	plain, err := render(source, header, false)
	if err == nil {
		var thinking string
		if thinking, err = render(source, header, true); err == nil {
			return chat{plain: plain, thinking: thinking}
		}
	}
	bare.warning = fmt.Sprintf("The model's chat template is not used (%.120q), so prompts are plain text; name a model in Ollama's store to use Ollama's template.", err)
	return bare
}

func (c chat) around(message string, thinking bool) string {
	if thinking {
		return strings.Replace(c.thinking, slot, message, 1)
	}
	return strings.Replace(c.plain, slot, message, 1)
}

func render(source string, header gguf.Metadata, thinking bool) (text string, err error) {
	defer func() { // gonja panics on some mistakes in a template
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	syntax := config.New()
	syntax.TrimBlocks, syntax.LeftStripBlocks, syntax.KeepTrailingNewline = true, true, false
	template, err := exec.NewTemplate("/chat", syntax, loaders.MustNewMemoryLoader(map[string]string{"/chat": source}), gonja.DefaultEnvironment)
	if err != nil {
		return "", errors.New("it does not parse")
	}
	bos := spelling(header, "bos")
	text, err = template.ExecuteToString(exec.NewContext(map[string]any{
		"messages": []any{map[string]any{"role": "user", "content": slot}}, "add_generation_prompt": true,
		"enable_thinking": thinking, "bos_token": bos, "eos_token": spelling(header, "eos"),
		"strftime_now":    func(string) string { return "01 Jan 2026" }, // a prompt must not change overnight
		"raise_exception": func(message string) (string, error) { return "", errors.New(message) },
	}))
	if err == nil && strings.Count(text, slot) != 1 {
		return "", errors.New("it does not print the user's message once")
	}
	if gguf.Value(header, "tokenizer.ggml.add_bos_token", true) { // Ollama adds its own
		text = strings.TrimPrefix(text, bos)
	}
	return text, err
}

func spelling(header gguf.Metadata, token string) string {
	vocabulary := gguf.Value[[]string](header, "tokenizer.ggml.tokens", nil)
	if id := header.Int("tokenizer.ggml."+token+"_token_id", -1); id >= 0 && id < len(vocabulary) {
		return vocabulary[id]
	}
	return ""
}
