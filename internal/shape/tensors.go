package shape

import (
	"fmt"

	"github.com/decodebench/decodebench/internal/gguf"
)

// Tensors returns the names and dimensions of the tensors that every model of this shape has.
func (s Shape) Tensors() []gguf.Tensor {
	var all []gguf.Tensor
	prefix := ""
	add := func(name string, dims ...int) { all = append(all, gguf.Tensor{Name: prefix + name, Dims: dims}) }

	add("token_embd.weight", s.Width, s.Vocabulary)
	add("output_norm.weight", s.Width)
	for layer := range s.Layers + s.MTPLayers {
		prefix = fmt.Sprintf("blk.%d.", layer)
		add("attn_norm.weight", s.Width)
		if s.IsAttention(layer) {
			s.attentionTensors(add)
		} else {
			s.deltaNetTensors(add)
		}
		add(s.FeedForwardNorm(), s.Width)
		add("ffn_gate.weight", s.Width, s.FeedForward)
		add("ffn_up.weight", s.Width, s.FeedForward)
		add("ffn_down.weight", s.FeedForward, s.Width)
		if layer >= s.Layers {
			add("nextn.enorm.weight", s.Width)
			add("nextn.hnorm.weight", s.Width)
			add("nextn.eh_proj.weight", 2*s.Width, s.Width)
		}
	}
	return all
}

// FeedForwardNorm returns the name, within a block, of the norm before its feed-forward network.
func (s Shape) FeedForwardNorm() string {
	if s.Hybrid() {
		return "post_attention_norm.weight"
	}
	return "ffn_norm.weight"
}

// QueryStride returns the distance between heads in the query projection's output. In a hybrid
// model each head's query is followed by its gate.
func (s Shape) QueryStride() int {
	if s.Hybrid() {
		return 2 * s.HeadSize
	}
	return s.HeadSize
}

func (s Shape) attentionTensors(add func(string, ...int)) {
	queries, keys := s.Heads*s.QueryStride(), s.KVHeads*s.HeadSize
	add("attn_q.weight", s.Width, queries)
	add("attn_k.weight", s.Width, keys)
	add("attn_v.weight", s.Width, keys)
	add("attn_output.weight", s.Heads*s.HeadSize, s.Width)
	switch s.Architecture {
	case Qwen2:
		add("attn_q.bias", queries)
		add("attn_k.bias", keys)
		add("attn_v.bias", keys)
	case Qwen3, Qwen35:
		add("attn_q_norm.weight", s.HeadSize)
		add("attn_k_norm.weight", s.HeadSize)
	}
}

func (s Shape) deltaNetTensors(add func(string, ...int)) {
	values := s.ValueHeads * s.StateSize
	add("attn_qkv.weight", s.Width, s.ConvChannels())
	add("attn_gate.weight", s.Width, values)
	add("ssm_alpha.weight", s.Width, s.ValueHeads)
	add("ssm_beta.weight", s.Width, s.ValueHeads)
	add("ssm_conv1d.weight", s.ConvKernel, s.ConvChannels())
	add("ssm_a", s.ValueHeads)
	add("ssm_dt.bias", s.ValueHeads)
	add("ssm_norm.weight", s.StateSize)
	add("ssm_out.weight", values, s.Width)
}

// OptionalTensors returns the tensors that a model of this shape may have besides.
func (s Shape) OptionalTensors() []gguf.Tensor {
	all := []gguf.Tensor{
		{Name: "output.weight", Dims: []int{s.Width, s.Vocabulary}},
		{Name: "rope_freqs.weight", Dims: []int{s.Rotary / 2}},
	}
	for layer := s.Layers; layer < s.Layers+s.MTPLayers; layer++ {
		prefix := fmt.Sprintf("blk.%d.nextn.", layer)
		all = append(all,
			gguf.Tensor{Name: prefix + "embed_tokens.weight", Dims: []int{s.Width, s.Vocabulary}},
			gguf.Tensor{Name: prefix + "shared_head_head.weight", Dims: []int{s.Width, s.Vocabulary}},
			gguf.Tensor{Name: prefix + "shared_head_norm.weight", Dims: []int{s.Width}})
	}
	return all
}

// Parameters returns the number of weights in Tensors.
func (s Shape) Parameters() (count int64) {
	for _, t := range s.Tensors() {
		count += int64(t.Values())
	}
	return count
}
