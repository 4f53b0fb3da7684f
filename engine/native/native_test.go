package native

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
	"github.com/decodebench/decodebench/workloads"
)

func settingsFor(model, drafter string, draft int) engine.Settings {
	if draft == 0 {
		drafter = engine.DrafterNone
	}
	return engine.Settings{Model: model, Backend: "cpu", Context: 640, Draft: draft, Drafter: drafter, KVType: "f16", Threads: 2, Checkpoints: 2}
}

func launch(t testing.TB, settings engine.Settings) *session {
	t.Helper()
	e, err := Launcher{}.Launch(t.Context(), settings)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, e.Close()) })
	return e.(*session)
}

// promptsOf returns a built-in workload's prompts of one length, by number.
func promptsOf(t testing.TB, s *session, workload string, length int) func(n int) workloads.Prompt {
	t.Helper()
	w, err := workloads.Load(workload)
	testkit.Must(t, err)
	prompts, err := w.Tokenize(t.Context(), s, workloads.Options{Longest: length})
	testkit.Must(t, err)
	return func(n int) workloads.Prompt {
		prompt, err := prompts.At(length, n)
		testkit.Must(t, err)
		return prompt
	}
}

func TestContract(t *testing.T) {
	model := testmodel.Embedded(t)
	for drafter, draft := range map[string]int{engine.DrafterNone: 0, engine.DrafterMTP: 3, engine.DrafterNgram: 3} {
		t.Run(drafter, func(t *testing.T) { enginetest.Run(t, Launcher{}, settingsFor(model, drafter, draft)) })
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	dense := testmodel.Write(t, testmodel.Small(shape.Qwen3), "f16")
	withKey := func(key string, value any) func(*engine.Settings) {
		return func(s *engine.Settings) {
			s.Model = testmodel.Edit(t, dense, func(m gguf.Metadata, all []gguf.Tensor) []gguf.Tensor { m[key] = value; return all })
		}
	}
	withTensors := func(edit func([]gguf.Tensor) []gguf.Tensor) func(*engine.Settings) {
		return func(s *engine.Settings) {
			s.Model = testmodel.Edit(t, dense, func(_ gguf.Metadata, all []gguf.Tensor) []gguf.Tensor { return edit(all) })
		}
	}
	for _, c := range []struct {
		change      func(*engine.Settings)
		want        string
		unsupported bool
	}{
		{withKey("general.architecture", "gemma3"), `the "gemma3" architecture; use --engine llamacpp`, true},
		{withKey("qwen3.expert_count", uint32(8)), "mixture-of-experts", true},
		{withKey("qwen3.rope.scaling.factor", float32(4)), "RoPE scaling", true},
		{withKey("tokenizer.ggml.model", "bert"), `the "bert" tokenizer`, true},
		{withKey("tokenizer.ggml.pre", "tekken"), `the "tekken" pre-tokenizer`, true},
		{withTensors(func(all []gguf.Tensor) []gguf.Tensor { all[0].Type, _ = gguf.ParseType("IQ4_XS"); return all }), "weights in IQ4_XS", true},
		{withTensors(func(all []gguf.Tensor) []gguf.Tensor { return all[1:] }), "lacks tensor token_embd.weight", false},
		{withKey("qwen3.feed_forward_length", uint32(512)), "where the header implies", false},
		{func(s *engine.Settings) { s.Draft, s.Drafter = 2, engine.DrafterMTP }, "has no MTP block; use --drafter ngram", true},
		{func(s *engine.Settings) { s.KVType = "q4_0" }, "not q4_0", true},
		{func(s *engine.Settings) { s.Context = 1 << 20 }, "beyond the model's 16384", false},
	} {
		settings := settingsFor(dense, "", 0)
		c.change(&settings)
		_, err := Launcher{}.Launch(t.Context(), settings)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, errors.ErrUnsupported) != c.unsupported {
			t.Errorf("got %v, want %q (unsupported: %v)", err, c.want, c.unsupported)
		}
	}
}

func TestBadRequestsAreErrors(t *testing.T) {
	s := launch(t, settingsFor(testmodel.Embedded(t), "", 0))
	for want, request := range map[string]engine.Request{
		"empty":                  {MaxTokens: 1},
		"outside the vocabulary": {Prompt: []engine.Token{1, -1}, MaxTokens: 1},
		"must not be negative":   {Prompt: []engine.Token{1}, MaxTokens: -1},
		"do not fit":             {Prompt: []engine.Token{1, 2}, MaxTokens: 640},
	} {
		if _, err := s.Generate(t.Context(), request, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSplitFileGivesTheSameLogits(t *testing.T) {
	whole, dir := testmodel.Write(t, testmodel.Small(shape.Llama), "q8_0"), t.TempDir()
	partPath := func(n int) string { return fmt.Sprintf("%s/model-%05d-of-00002.gguf", dir, n) }
	for part := range 2 {
		testkit.Must(t, os.Rename(testmodel.Edit(t, whole, func(m gguf.Metadata, all []gguf.Tensor) []gguf.Tensor {
			m["split.count"], m["split.tensors.count"] = uint16(2), int32(len(all))
			return [][]gguf.Tensor{all[:7], all[7:]}[part]
		}), partPath(part+1)))
	}
	logits := func(path string) []float32 {
		rows, err := launch(t, settingsFor(path, "", 0)).Logits(t.Context(), []engine.Token{5, 6, 7}, 1)
		testkit.Must(t, err)
		return rows[0]
	}
	if !slices.Equal(logits(partPath(2)), logits(whole)) {
		t.Error("the logits differ")
	}
}

func TestMemoryNeededBoundsWhatALaunchAllocates(t *testing.T) {
	for _, architecture := range testmodel.Architectures {
		settings := settingsFor(testmodel.Write(t, testmodel.Small(architecture), "q8_0"), engine.DrafterNgram, 4)
		settings.Context = 16384
		needed, err := Launcher{}.MemoryNeeded(settings)
		testkit.Must(t, err)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		s := launch(t, settings)
		runtime.GC()
		runtime.ReadMemStats(&after)
		if held, bound := int64(after.HeapAlloc-before.HeapAlloc), needed-processBytes; held > bound || held < bound/2 {
			t.Errorf("%s holds %d bytes against an estimate of %d", architecture, held, bound)
		}
		runtime.KeepAlive(s)
	}
}

func TestMemoryFiguresFollowTheShape(t *testing.T) {
	settings := settingsFor(testmodel.Write(t, testmodel.Small(shape.Qwen35), "q8_0"), engine.DrafterMTP, 1)
	settings.KVType = "q8_0"
	result, err := launch(t, settings).Generate(t.Context(), engine.Request{Prompt: make([]engine.Token, 10), MaxTokens: 1}, func(engine.Delivery) {})
	testkit.Must(t, err)
	const perToken = 2 * 128 / 32 * 34 // K and V of two heads of 64, in blocks of 34 bytes
	m := result.Memory
	if got, want := [4]int64{*m.KV, *m.KVAllocated, *m.DraftKV, *m.Recurrent}, [4]int64{10 * perToken, 768 * perToken, 10 * perToken, 4 * (4*64*64 + 3*512)}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
