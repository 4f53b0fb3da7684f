package tokenizer

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/testkit"
)

func TestPiecesSpellWhatWasEncoded(t *testing.T) {
	words := embedded(t, "")
	pieces := words.Pieces()
	testkit.Property(t, 100, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + rapid.StringMatching(`[a-z \n\t"{}0-9]*`).Draw(t, "more")
		tokens, err := words.Encode(text)
		var got []byte
		for _, id := range tokens {
			got = append(got, pieces[id]...)
		}
		if err != nil || string(got) != text {
			t.Fatalf("%q came back as %q, %v", text, got, err)
		}
	})
}

func TestPiecesOfEachTypeOfToken(t *testing.T) {
	for model, want := range map[string][][]byte{
		"llama": {nil, nil, nil, nil, []byte("<é▁>"), []byte(" a b"), {0xc3}, []byte("Ġé")},
		"gpt2":  {nil, nil, nil, nil, []byte("<é▁>"), []byte("▁a▁b"), []byte("<0xC3>"), {' ', 0xe9}},
	} {
		words, err := New(gguf.Metadata{
			"tokenizer.ggml.model":      model,
			"tokenizer.ggml.tokens":     []string{"<unk>", "<s>", "</s>", "[PAD]", "<é▁>", "▁a▁b", "<0xC3>", "Ġé"},
			"tokenizer.ggml.token_type": []int32{typeUnknown, typeControl, 1, typeUnused, typeUserDefined, 1, 6},
		})
		testkit.Must(t, err)
		if got := words.Pieces(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", model, got, want)
		}
	}
}
