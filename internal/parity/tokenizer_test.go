package parity

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// texts returns the three workloads, and seeded mixtures of whatever splitters get wrong.
func texts(t *testing.T) (all []string) {
	for _, name := range []string{"code", "prose", "tools"} {
		data, err := os.ReadFile("../../workloads/v1/" + name + ".txt")
		testkit.Must(t, err)
		all = append(all, strings.ToValidUTF8(string(data[:60000]), ""))
	}
	pieces := []string{
		" ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u3000", "the", "The", "'s", "'LL", "'", "1", "2026", "3.14", "½", "٣", "{", "}", "...", "-",
		"é", "e\u0301", "ß", "中文", "日本語", "한글", "привет", "नमस्ते", "🙂", "👩‍💻", "<|im_end|>", "<s>", "_", "\x01",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text strings.Builder
		for range 1 + random.IntN(24) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		all = append(all, text.String())
	}
	return all
}

func checkTokenizer(t *testing.T, model string) (oracle, builtIn) {
	o, e := startOracle(t, model, short), launch(t, engine.Settings{Model: model, Context: short, KVType: "f16"})
	total := 0
	for _, text := range texts(t) {
		got, err := e.Tokenize(t.Context(), text)
		if want := o.tokenize(text, false); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%.200q (%v):\n got %v\nwant %v", text, err, got[:min(len(got), 60)], want[:min(len(want), 60)])
		}
		total += len(got)
	}
	t.Logf("%d tokens are identical", total)
	return o, e
}

func TestTokenizersAndChatTemplatesOfTrainedModels(t *testing.T) {
	for _, model := range []string{testkit.Provided(t, "DECODEBENCH_TEST_MODEL"), testmodel.Embedded(t)} {
		o, e := checkTokenizer(t, model)
		var chat struct{ Prompt string }
		testkit.Must(t, o.post("/apply-template", map[string]any{"messages": []any{map[string]string{"role": "user", "content": "Hello"}}}, &chat))
		frame, err := e.Frame(t.Context(), false)
		testkit.Must(t, err)
		if got, want := slices.Concat(frame.Before, o.tokenize("Hello", false), frame.After), o.tokenize(chat.Prompt, true); !slices.Equal(got, want) {
			t.Errorf("the chat %q:\n got %v\nwant %v", chat.Prompt, got, want)
		}
	}
}

func withTokenizer(t *testing.T, edit func(gguf.Metadata)) string {
	return testmodel.Edit(t, testmodel.Write(t, testmodel.Small(shape.Llama), "q8_0"), func(m gguf.Metadata, all []gguf.Tensor) []gguf.Tensor {
		edit(m)
		return all
	})
}

func TestEachPreTokenizer(t *testing.T) {
	testkit.NeedEngines(t)
	for _, pre := range []string{"gpt-2", "smollm", "llama-bpe", "qwen2", "deepseek-r1-qwen", "qwen35"} {
		t.Run(pre, func(t *testing.T) {
			checkTokenizer(t, withTokenizer(t, func(m gguf.Metadata) { m["tokenizer.ggml.pre"] = pre }))
		})
	}
}

// The SentencePiece vocabulary is the embedded model's, respelled and scored by rank.
func TestSentencePiece(t *testing.T) {
	testkit.NeedEngines(t)
	const normal, unknown, control, unused, byteType = 1, 2, 3, 5, 6
	checkTokenizer(t, withTokenizer(t, func(m gguf.Metadata) {
		source := m["tokenizer.ggml.tokens"].([]string)
		tokens, types := []string{"<unk>", "<s>", "</s>"}, []int32{unknown, control, control}
		for b := range 256 {
			tokens, types = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(types, byteType)
		}
		for _, spelling := range source[3:] {
			if piece := strings.ReplaceAll(spelling, "Ġ", "▁"); len(tokens) < len(source) && !strings.ContainsAny(piece, "ĊĉčĀā") {
				tokens, types = append(tokens, piece), append(types, normal)
			}
		}
		for len(tokens) < len(source) {
			tokens, types = append(tokens, fmt.Sprintf("<unused%d>", len(tokens))), append(types, unused)
		}
		scores := make([]float32, len(tokens))
		for i := range scores {
			scores[i] = -float32(i / 3) // with ties
		}
		maps.DeleteFunc(m, func(key string, _ any) bool { return strings.HasPrefix(key, "tokenizer.") })
		m["tokenizer.ggml.model"], m["tokenizer.ggml.tokens"], m["tokenizer.ggml.token_type"], m["tokenizer.ggml.scores"] = "llama", tokens, types, scores
	}))
}
