// Package testmodel gives tests their GGUF files.
package testmodel

import (
	"bytes"
	"io"
	"path/filepath"
	"testing"

	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/synth"
	"github.com/decodebench/decodebench/internal/testkit"
)

// Architectures are those that the built-in engine runs.
var Architectures = []string{shape.Llama, shape.Qwen2, shape.Qwen3, shape.Qwen35}

// Embedded returns the path of the embedded model, in a cache that lasts for the test.
func Embedded(t testing.TB) string {
	t.Helper()
	t.Setenv("DECODEBENCH_CACHE", t.TempDir())
	model, err := models.Resolve(t.Context(), models.Embedded, progress.Reporter{Out: t.Output()})
	testkit.Must(t, err)
	return model.Paths[0]
}

// Small returns a two-layer shape, wide enough for every weight type. A hybrid one has an MTP block.
func Small(architecture string) synth.Model {
	s := shape.Shape{
		Architecture: architecture, Context: 16384, Vocabulary: 4100, Layers: 2, Width: 256, FeedForward: 256,
		Heads: 4, KVHeads: 2, HeadSize: 64, Rotary: 64, RopeBase: 1e5, Epsilon: 1e-6, AttentionInterval: 1,
	}
	if s.Hybrid() {
		s.MTPLayers, s.Rotary, s.AttentionInterval = 1, 16, 2
		s.KeyHeads, s.ValueHeads, s.StateSize, s.ConvKernel = 2, 4, 64, 4
	}
	return synth.Model{Shape: s, Untied: architecture == shape.Llama}
}

// Write writes a model with random weights, and returns its path.
func Write(t testing.TB, model synth.Model, quant string) string {
	t.Helper()
	tokenizer, err := models.EmbeddedHeader()
	testkit.Must(t, err)
	var file bytes.Buffer
	testkit.Must(t, model.Write(&file, quant, tokenizer))
	return testkit.File(t, model.Architecture+"-"+quant+".gguf", file.String())
}

// Edit writes a copy of a model with its header or tensors changed, and returns its path.
func Edit(t testing.TB, path string, edit func(gguf.Metadata, []gguf.Tensor) []gguf.Tensor) string {
	t.Helper()
	original, err := gguf.Open(path)
	testkit.Must(t, err)
	defer original.Close()
	var file bytes.Buffer
	testkit.Must(t, gguf.Write(&file, original.Metadata, edit(original.Metadata, original.Tensors), func(w io.Writer, tensor gguf.Tensor) error {
		_, err := w.Write(tensor.Data[:tensor.Type.Bytes(tensor.Values())])
		return err
	}))
	return testkit.File(t, filepath.Base(path), file.String())
}
