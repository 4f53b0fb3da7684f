package ollama

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/decodebench/decodebench/internal/chattemplate"
	"github.com/decodebench/decodebench/internal/gguf"
)

// A chat is a GGUF file's own template, rendered around one message. Ollama 0.24 runs no Jinja: it
// picks the nearest of its own templates, and none at all for a model such as Qwen3.
type chat struct {
	plain, thinking chattemplate.Frame
	warning         string // why the file's template is not used
}

func chatOf(header gguf.Metadata) (c chat) {
	var plainErr, thinkingErr error
	c.plain, plainErr = chattemplate.Render(header, false)
	c.thinking, thinkingErr = chattemplate.Render(header, true)
	if err := cmp.Or(plainErr, thinkingErr); err != nil {
		c.warning = fmt.Sprintf("The model's chat template is not used (%.120q), so prompts are plain text; name a model in Ollama's store to use Ollama's template.", err)
	}
	if bos := chattemplate.Spelling(header, "bos"); gguf.Value(header, "tokenizer.ggml.add_bos_token", true) { // Ollama adds its own
		c.plain.Before, c.thinking.Before = strings.TrimPrefix(c.plain.Before, bos), strings.TrimPrefix(c.thinking.Before, bos)
	}
	return c
}

func (c chat) around(message string, thinking bool) string {
	if thinking {
		return c.thinking.Before + message + c.thinking.After
	}
	return c.plain.Before + message + c.plain.After
}
