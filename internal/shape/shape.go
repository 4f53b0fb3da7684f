// Package shape reads a model's dimensions from its GGUF header, and works out the tensors and
// the bytes of decode state that they imply.
package shape

import (
	"errors"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/internal/gguf"
)

// The architectures whose tensors and state are known.
const (
	Llama  = "llama"
	Qwen2  = "qwen2"
	Qwen3  = "qwen3"
	Qwen35 = "qwen35"
)

const (
	// defaultContext stands in for a context length that the header gives as 0 or not at all.
	defaultContext = 4096
	// maxLayers and maxSize are far above any real model's, and keep byte counts within an int64.
	maxLayers = 1 << 10
	maxSize   = 1 << 20
)

// A Shape is a model's hyperparameters.
type Shape struct {
	Architecture string
	Context      int // the longest that the model declares
	Vocabulary   int
	Layers       int // of the trunk, without MTP blocks
	MTPLayers    int
	Width        int
	FeedForward  int
	Heads        int
	KVHeads      int
	HeadSize     int
	Rotary       int // how many of a head's dimensions RoPE turns
	RopeBase     float32
	Epsilon      float32

	// AttentionInterval is n if every nth layer is attention and the rest are DeltaNet, else 1.
	AttentionInterval int
	KeyHeads          int // of a DeltaNet layer, as are the next three
	ValueHeads        int
	StateSize         int
	ConvKernel        int
}

// Known reports whether the architecture is one whose layers this package can describe. For any
// other, only Architecture, Context, Vocabulary, Layers and MTPLayers are set.
func (s Shape) Known() bool {
	return slices.Contains([]string{Llama, Qwen2, Qwen3, Qwen35}, s.Architecture)
}

// Hybrid reports whether the architecture mixes DeltaNet layers with gated attention.
func (s Shape) Hybrid() bool { return s.Architecture == Qwen35 }

// IsAttention reports whether a layer, counted from 0, keeps a KV cache. MTP blocks do.
func (s Shape) IsAttention(layer int) bool {
	return layer >= s.Layers || (layer+1)%s.AttentionInterval == 0
}

// AttentionLayers returns how many of the trunk's layers keep a KV cache.
func (s Shape) AttentionLayers() int { return s.Layers / s.AttentionInterval }

// ConvChannels returns the width of a DeltaNet layer's queries, keys and values together.
func (s Shape) ConvChannels() int { return (2*s.KeyHeads + s.ValueHeads) * s.StateSize }

// A dimension ties a field to its key, which follows the architecture's name.
type dimension struct {
	key   string
	value *int
}

func (s *Shape) dimensions() []dimension {
	all := []dimension{
		{"embedding_length", &s.Width},
		{"feed_forward_length", &s.FeedForward},
		{"attention.head_count", &s.Heads},
		{"attention.head_count_kv", &s.KVHeads},
		{"attention.key_length", &s.HeadSize},
		{"rope.dimension_count", &s.Rotary},
	}
	if !s.Hybrid() {
		return all
	}
	return append(all,
		dimension{"full_attention_interval", &s.AttentionInterval},
		dimension{"ssm.group_count", &s.KeyHeads},
		dimension{"ssm.time_step_rank", &s.ValueHeads},
		dimension{"ssm.state_size", &s.StateSize},
		dimension{"ssm.conv_kernel", &s.ConvKernel})
}

// Read returns the shape that a header declares, checked to be self-consistent.
func Read(m gguf.Metadata) (Shape, error) {
	s := Shape{Architecture: gguf.Value(m, "general.architecture", ""), AttentionInterval: 1}
	if s.Architecture == "" {
		return s, errors.New("it names no architecture")
	}
	prefix := s.Architecture + "."
	s.Vocabulary = len(gguf.Value[[]string](m, "tokenizer.ggml.tokens", nil))
	s.MTPLayers = m.Int(prefix+"nextn_predict_layers", 0)
	s.Layers = m.Int(prefix+"block_count", 0) - s.MTPLayers
	if s.Context = m.Int(prefix+"context_length", 0); s.Context <= 0 {
		s.Context = defaultContext
	}
	if !s.Known() {
		return s, nil
	}

	s.KVHeads = m.Int(prefix+"attention.head_count", 1)
	s.HeadSize = m.Int(prefix+"attention.key_length", m.Int(prefix+"embedding_length", 0)/max(1, s.KVHeads))
	s.Rotary = s.HeadSize
	if s.Hybrid() {
		s.AttentionInterval = 4
	}
	for _, d := range s.dimensions() {
		if *d.value = m.Int(prefix+d.key, *d.value); *d.value < 1 || *d.value > maxSize {
			return s, fmt.Errorf("%s is missing or out of range", prefix+d.key)
		}
	}
	s.RopeBase = gguf.Value[float32](m, prefix+"rope.freq_base", 10000)
	s.Epsilon = gguf.Value[float32](m, prefix+"attention.layer_norm_rms_epsilon", 1e-5)
	return s, s.check()
}

func (s Shape) check() error {
	switch {
	case s.Layers < 1 || s.MTPLayers < 0 || s.Layers+s.MTPLayers > maxLayers:
		return fmt.Errorf("it declares %d layers and %d MTP layers", s.Layers, s.MTPLayers)
	case s.Vocabulary == 0:
		return errors.New("it has no vocabulary")
	case s.Heads%s.KVHeads != 0 || s.Heads*s.HeadSize > maxSize:
		return fmt.Errorf("it declares %d heads of size %d over %d KV heads", s.Heads, s.HeadSize, s.KVHeads)
	case s.Rotary > s.HeadSize || s.Rotary%2 != 0:
		return fmt.Errorf("it turns %d dimensions of heads of size %d", s.Rotary, s.HeadSize)
	case s.Hybrid() && (s.ValueHeads%s.KeyHeads != 0 || s.ConvChannels() > maxSize):
		return fmt.Errorf("it declares %d value heads of size %d over %d key heads", s.ValueHeads, s.StateSize, s.KeyHeads)
	case !(s.RopeBase > 0 && s.Epsilon > 0):
		return errors.New("its RoPE base and norm epsilon are not both positive")
	}
	return nil
}

// Metadata returns the header entries from which Read gives s back, but for the vocabulary.
func (s Shape) Metadata() gguf.Metadata {
	prefix := s.Architecture + "."
	m := gguf.Metadata{
		"general.architecture":                      s.Architecture,
		prefix + "context_length":                   uint32(s.Context),
		prefix + "block_count":                      uint32(s.Layers + s.MTPLayers),
		prefix + "attention.value_length":           uint32(s.HeadSize),
		prefix + "rope.freq_base":                   s.RopeBase,
		prefix + "attention.layer_norm_rms_epsilon": s.Epsilon,
	}
	for _, d := range s.dimensions() {
		m[prefix+d.key] = uint32(*d.value)
	}
	if s.Hybrid() {
		pairs := int32(s.Rotary / 2)
		m[prefix+"nextn_predict_layers"] = uint32(s.MTPLayers)
		m[prefix+"ssm.inner_size"] = uint32(s.ValueHeads * s.StateSize)
		m[prefix+"rope.dimension_sections"] = []int32{(pairs + 2) / 3, (pairs + 1) / 3, pairs / 3, 0}
	}
	return m
}
