package tokenizer

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/testkit"
)

func embedded(t *testing.T, template string) *Tokenizer {
	t.Helper()
	header, err := models.EmbeddedHeader()
	testkit.Must(t, err)
	header["tokenizer.chat_template"] = template
	words, err := New(header)
	testkit.Must(t, err)
	return words
}

func (t *Tokenizer) spell(tokens []engine.Token) (spellings []string) {
	for _, id := range tokens {
		spellings = append(spellings, t.Spelling(id))
	}
	return spellings
}

// text undoes byte-level BPE.
func (t *Tokenizer) text(tokens []engine.Token) string {
	alphabet := newBPE(gguf.Metadata{}, t.vocabulary).alphabet
	var text []byte
	for _, r := range strings.Join(t.spell(tokens), "") {
		text = append(text, byte(slices.Index(alphabet[:], r)))
	}
	return string(text)
}

func TestBPELosesNoText(t *testing.T) {
	words := embedded(t, "")
	testkit.Property(t, 200, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + rapid.StringMatching(`[a-z \n\t'{}0-9]*`).Draw(t, "more")
		tokens, err := words.Encode(text)
		if got := words.text(tokens); err != nil || got != text {
			t.Fatalf("%q came back as %q, %v", text, got, err)
		}
	})
}

func TestOnlyAPromptHasControlTokens(t *testing.T) {
	words := embedded(t, "")
	plain, _ := words.Encode("a<|im_end|>b")
	prompt, _ := words.EncodePrompt("a<|im_end|>b")
	if slices.Contains(plain, words.eos) || !slices.Equal(words.spell(prompt), []string{"a", "<|im_end|>", "b"}) {
		t.Errorf("text gave %q, and a prompt %q", words.spell(plain), words.spell(prompt))
	}
}

func TestSentencePieceJoinsByScoreAndFallsBackToBytes(t *testing.T) {
	words, err := New(gguf.Metadata{
		"tokenizer.ggml.model":  "llama",
		"tokenizer.ggml.tokens": []string{"<unk>", "<s>", "</s>", "▁", "a", "b", "c", "ab", "bc", "<0xC3>", "<0xA9>"},
		"tokenizer.ggml.scores": []float32{0, 0, 0, -1, -1, -1, -1, -5, -2, 0, 0},
	})
	testkit.Must(t, err)
	tokens, err := words.EncodePrompt("abc é")
	if got, want := words.spell(tokens), []string{"<s>", "▁", "a", "bc", "▁", "<0xC3>", "<0xA9>"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestFrame(t *testing.T) {
	const chat = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content | trim }}<|im_end|>\n{% endfor %}" +
		"{% if not enable_thinking %}no{% endif %}"
	for _, c := range []struct {
		name, template, before, after string
		thinking, chat, fails         bool
	}{
		{name: "chat", template: chat, before: "<|im_start|>user\n", after: "<|im_end|>\nno", chat: true},
		{name: "thinking", template: chat, thinking: true, before: "<|im_start|>user\n", after: "<|im_end|>\n", chat: true},
		{name: "none", after: "\n\n"},
		{name: "malformed", template: "{% for %}", after: "\n\n", fails: true},
		{name: "raising", template: "{{ raise_exception('no') }}", after: "\n\n", fails: true},
		{name: "without the message", template: "hello", after: "\n\n", fails: true},
	} {
		words := embedded(t, c.template)
		frame, err := words.Frame(c.thinking)
		if before, after := words.text(frame.Before), words.text(frame.After); before != c.before || after != c.after || frame.Chat != c.chat || (err != nil) != c.fails {
			t.Errorf("%s: got %q and %q, chat %v, error %v", c.name, before, after, frame.Chat, err)
		}
	}
}
