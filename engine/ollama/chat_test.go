package ollama

import (
	"testing"

	"github.com/decodebench/decodebench/internal/gguf"
)

func TestChatIsTheFilesOwn(t *testing.T) {
	const template = "{{ bos_token }}[{{ messages[0].content }}]{% if enable_thinking %}<think>{% endif %}"
	for _, c := range []struct {
		template                string
		addBOS, thinking, warns bool
		want                    string
	}{
		{template: template, addBOS: true, want: "[hi]"},
		{template: template, thinking: true, want: "<s>[hi]<think>"},
		{want: "hi\n\n"},
		{template: "{% if", warns: true, want: "hi\n\n"},
		{template: "no message", warns: true, want: "hi\n\n"},
	} {
		made := chatOf(gguf.Metadata{
			"tokenizer.chat_template": c.template, "tokenizer.ggml.add_bos_token": c.addBOS,
			"tokenizer.ggml.tokens": []string{"<s>"}, "tokenizer.ggml.bos_token_id": uint32(0),
		})
		if got := made.around("hi", c.thinking); got != c.want || c.warns != (made.warning != "") {
			t.Errorf("%+v gave %q and the warning %q", c, got, made.warning)
		}
	}
}
