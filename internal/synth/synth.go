// Package synth writes GGUF models with seeded random weights. They take the time and memory of a
// trained model of the same shape, and write nonsense.
package synth

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
)

// Marker is the header key that is true in every file written here.
const Marker = "decodebench.random_weights"

// unusedToken is the token type of an entry that stands for no text.
const unusedToken = 5

// Quants are the weight types by name. Each is used for every matrix that it divides, except that
// q4_k_m keeps the output, and half of the value and down projections, in Q6_K.
var Quants = map[string]gguf.Type{
	"f32": gguf.F32, "f16": gguf.F16, "bf16": gguf.BF16, "q8_0": gguf.Q8_0, "q4_0": gguf.Q4_0, "q5_0": gguf.Q5_0,
	"q4_k": gguf.Q4_K, "q5_k": gguf.Q5_K, "q6_k": gguf.Q6_K, "q4_k_m": gguf.Q4_K,
}

// narrower is what stands in for a K type in a matrix whose rows are not whole blocks of 256.
var narrower = map[gguf.Type]gguf.Type{gguf.Q4_K: gguf.Q5_0, gguf.Q5_K: gguf.Q5_0, gguf.Q6_K: gguf.Q8_0}

// A Model is a shape to fill.
type Model struct {
	shape.Shape
	Untied bool // whether the output matrix is apart from the embedding
}

// Write writes the model with weights of a type in Quants. The tokenizer comes from the header of
// another model, whose vocabulary is padded to size.
func (m Model) Write(w io.Writer, quant string, tokenizer gguf.Metadata) error {
	metadata := m.Metadata()
	metadata[Marker], metadata["general.name"] = true, "random weights"
	maps.Copy(metadata, padded(tokenizer, m.Vocabulary))
	return gguf.Write(w, metadata, m.typedTensors(quant), newFiller().write)
}

// Bytes returns the size of the weights that Write writes.
func (m Model) Bytes(quant string) (total int64) {
	for _, t := range m.typedTensors(quant) {
		total += int64(t.Type.Bytes(t.Values()))
	}
	return total
}

func padded(header gguf.Metadata, size int) gguf.Metadata {
	m := maps.Clone(header)
	maps.DeleteFunc(m, func(key string, _ any) bool { return !strings.HasPrefix(key, "tokenizer.") })
	tokens := slices.Clone(gguf.Value[[]string](m, "tokenizer.ggml.tokens", nil))
	types := slices.Clone(gguf.Value[[]int32](m, "tokenizer.ggml.token_type", nil))
	// A random run of bytes is not UTF-8, which llama-server answers with an error. An unused token
	// is still read from text, but prints as nothing.
	for id, spelling := range tokens {
		if strings.ContainsFunc(spelling, isHighByte) {
			types[id] = unusedToken
		}
	}
	for id := len(tokens); id < size; id++ {
		tokens, types = append(tokens, fmt.Sprintf("[PAD%d]", id)), append(types, unusedToken)
	}
	m["tokenizer.ggml.tokens"], m["tokenizer.ggml.token_type"] = tokens, types
	return m
}

// isHighByte reports whether byte-level BPE spells a byte above 127 with r.
func isHighByte(r rune) bool { return r >= 0x80 && r <= 0xff || r >= 0x122 }

func (m Model) typedTensors(quant string) []gguf.Tensor {
	tensors, output := m.Tensors(), "token_embd.weight"
	if m.Untied {
		output = "output.weight"
		tensors = append(tensors, gguf.Tensor{Name: output, Dims: []int{m.Width, m.Vocabulary}})
	}
	for i, t := range tensors {
		kind := Quants[quant]
		if quant == "q4_k_m" && (t.Name == output || isSensitive(t.Name)) {
			kind = gguf.Q6_K
		}
		if len(t.Dims) == 1 || strings.Contains(t.Name, "conv1d") {
			kind = gguf.F32
		} else if t.Dims[0]%kind.BlockSize() != 0 {
			kind = narrower[kind]
		}
		tensors[i].Type = kind
	}
	return tensors
}

func isSensitive(name string) bool {
	var layer int
	var leaf string
	_, err := fmt.Sscanf(name, "blk.%d.%s", &layer, &leaf)
	return err == nil && layer%2 == 0 && (leaf == "attn_v.weight" || leaf == "ffn_down.weight")
}
