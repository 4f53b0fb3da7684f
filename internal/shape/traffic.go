package shape

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/decodebench/decodebench/internal/gguf"
)

// windowPeriods has, for families whose headers do not say it, the n for which every nth layer
// attends to everything and the others to a sliding window.
var windowPeriods = map[string]int{"gemma2": 2, "gemma3": 6, "cohere2": 4, "gpt-oss": 2}

// Traffic is what a pass of a model must read. It goes by the file's tensors, and so covers
// architectures that a Shape does not describe.
type Traffic struct {
	weights, experts int64   // that every token reads, and those that it picks from
	expertShare      float64 // of them that one token picks
	recurrent        int64
	attention        []cachedLayer
	unknown          error
}

// A cachedLayer keeps so many values of each token, for the last window tokens, or for all if that is 0.
type cachedLayer struct{ values, window int }

// ReadTraffic sizes the trunk of a file whose shape is s.
func ReadTraffic(file *gguf.File, s Shape) Traffic {
	h := header{file.Metadata, s.Architecture + "."}
	t := Traffic{expertShare: float64(h.of("expert_used_count", 0)) / float64(max(1, h.of("expert_count", 0)))}
	_, untied := file.Tensor("output.weight")
	for _, tensor := range file.Tensors {
		var layer int
		_, _ = fmt.Sscanf(tensor.Name, "blk.%d.", &layer) // it stays 0 outside the blocks
		switch {
		case layer >= s.Layers || untied && tensor.Name == "token_embd.weight" || tensor.Name == "per_layer_token_embd.weight":
		case strings.Contains(tensor.Name, "_exps."):
			t.experts += int64(len(tensor.Data))
		default:
			t.weights += int64(len(tensor.Data))
		}
	}
	if s.Layers > maxLayers || h.of("attention.shared_kv_layers", 0) > 0 {
		t.unknown = fmt.Errorf("the KV layout of this %s model is not known", s.Architecture)
	}
	for layer := 0; layer < s.Layers && t.unknown == nil; layer++ {
		t.addLayer(file, h, layer)
	}
	if t.unknown == nil && t.recurrent == 0 && len(t.attention) == 0 {
		t.unknown = fmt.Errorf("the decode state of a %s model is not known", s.Architecture)
	}
	return t
}

func (t *Traffic) addLayer(file *gguf.File, h header, layer int) {
	tensor := func(name string) (gguf.Tensor, bool) {
		return file.Tensor(fmt.Sprintf("blk.%d.%s.weight", layer, name))
	}
	if conv, ok := tensor("ssm_conv1d"); ok {
		inputs := conv.Values() / conv.Dims[0] * (conv.Dims[0] - 1)
		t.recurrent += 4 * int64(h.of("ssm.inner_size", 0)*h.of("ssm.state_size", 0)+inputs)
	}
	if _, attends := tensor("attn_output"); !attends {
		return
	}
	heads := h.of("attention.head_count", layer)
	kvHeads, headSize := h.or("attention.head_count_kv", layer, heads), h.of("embedding_length", 0)/max(1, heads)
	cached := cachedLayer{values: kvHeads * (h.or("attention.key_length", layer, headSize) + h.or("attention.value_length", layer, headSize))}
	if h.of("attention.key_length_mla", layer) > 0 { // one latent vector stands for all keys and values
		cached.values = h.of("attention.key_length", layer)
	}
	if window := h.of("attention.sliding_window", layer); window > 0 {
		slides, known := h.slides(layer)
		if !known {
			t.unknown = errors.New("the header does not say which layers have a sliding window")
		} else if slides {
			cached.window = window
		}
	}
	t.attention = append(t.attention, cached)
}

// PassBytes returns what one pass reads for so many tokens after a context. Several tokens are taken
// to pick their experts independently.
func (t Traffic) PassBytes(context, tokens int, kvType gguf.Type) (int64, error) {
	picked := 1 - math.Pow(1-t.expertShare, float64(tokens))
	bytes := t.weights + int64(picked*float64(t.experts)) + t.recurrent
	for _, layer := range t.attention {
		seen := context
		if layer.window > 0 {
			seen = min(context, layer.window)
		}
		bytes += int64(seen) * int64(kvType.Bytes(layer.values))
	}
	return bytes, t.unknown
}

// A header reads keys under an architecture's prefix. A key may have one value, or one for each layer.
type header struct {
	gguf.Metadata
	prefix string
}

func (h header) of(key string, layer int) int { return h.or(key, layer, 0) }

func (h header) or(key string, layer, fallback int) int {
	if list := reflect.ValueOf(h.Metadata[h.prefix+key]); list.Kind() == reflect.Slice && layer < list.Len() {
		return gguf.Metadata{key: list.Index(layer).Interface()}.Int(key, fallback)
	}
	return h.Int(h.prefix+key, fallback)
}

func (h header) slides(layer int) (slides, known bool) {
	key := h.prefix + "attention.sliding_window_pattern"
	if list := gguf.Value[[]bool](h.Metadata, key, nil); layer < len(list) {
		return list[layer], true
	}
	period := h.Int(key, windowPeriods[strings.TrimSuffix(h.prefix, ".")])
	return period > 0 && (layer+1)%period != 0, period > 0
}
