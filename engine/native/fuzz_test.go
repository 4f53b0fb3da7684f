package native

import (
	"os"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// FuzzDamagedModel overwrites bytes of a model's header. Whatever still loads must run, or give an error.
func FuzzDamagedModel(f *testing.F) {
	tiny := testmodel.Small(shape.Qwen35)
	tiny.Width, tiny.FeedForward, tiny.HeadSize, tiny.StateSize, tiny.Vocabulary = 32, 32, 32, 32, 8
	whole, err := os.ReadFile(testmodel.Edit(f, testmodel.Write(f, tiny, "q8_0"), func(m gguf.Metadata, all []gguf.Tensor) []gguf.Tensor {
		for _, key := range []string{"tokenizer.ggml.tokens", "tokenizer.ggml.merges"} {
			m[key] = m[key].([]string)[:tiny.Vocabulary]
		}
		m["tokenizer.ggml.token_type"] = make([]int32, tiny.Vocabulary)
		return all
	}))
	testkit.Must(f, err)
	const headerBytes = 4096
	f.Add(uint16(0), []byte("GGUF"))
	for at := uint16(0); at < headerBytes; at += 61 {
		f.Add(at, []byte{byte(at)})
	}
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		damaged := []byte(string(whole))
		copy(damaged[at%headerBytes:], patch)
		e, err := Launcher{}.Launch(t.Context(), settingsFor(testkit.File(t, "damaged.gguf", string(damaged)), engine.DrafterMTP, 2))
		made := 0
		if err == nil {
			defer e.Close()
			_, err = e.Generate(t.Context(), sampled([]engine.Token{3, 4}, 4), func(d engine.Delivery) { made += d.Tokens })
		}
		if err == nil && made != 4 || err != nil && string(damaged) == string(whole) {
			t.Errorf("made %d of 4 tokens, with error %v", made, err)
		}
	})
}
