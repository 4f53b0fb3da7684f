package report

import (
	"fmt"
	"io"

	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/units"
)

// modelInfo is the output of `model info`. The nil figures are unknown for an unknown architecture.
type modelInfo struct {
	Name            string `json:"name"`
	Path            string `json:"path"`
	Architecture    string `json:"architecture"`
	Parameters      int64  `json:"parameters"`
	WeightType      string `json:"weight_type"`
	WeightBytes     int64  `json:"weight_bytes"`
	RandomWeights   bool   `json:"random_weights"`
	MaxContext      int    `json:"max_context"`
	Vocabulary      int    `json:"vocabulary"`
	Layers          int    `json:"layers"`
	MTP             bool   `json:"mtp"`
	AttentionLayers *int   `json:"attention_layers"`
	KVBytesPerToken *int64 `json:"kv_bytes_per_token"` // in f16
	KVBytesInQ8     *int64 `json:"kv_bytes_per_token_q8_0"`
	RecurrentBytes  *int64 `json:"recurrent_bytes"`
}

// Model prints what a model's header says.
func Model(w io.Writer, format string, m models.Model) error {
	info := modelInfo{
		Name: m.Name, Path: m.Paths[0], Architecture: m.Architecture, Parameters: m.Parameters, WeightType: m.WeightType.String(),
		WeightBytes: m.WeightBytes, RandomWeights: m.RandomWeights, MaxContext: m.Context, Vocabulary: m.Vocabulary,
		Layers: m.Layers, MTP: m.MTPLayers > 0,
	}
	state := []string{"KV bytes per token: unknown, as decodebench does not know this architecture's layers"}
	if m.Known() {
		info.AttentionLayers, info.RecurrentBytes = new(m.AttentionLayers()), new(m.RecurrentBytes())
		info.KVBytesPerToken, info.KVBytesInQ8 = new(m.KVBytes(gguf.F16)), new(m.KVBytes(gguf.Q8_0))
		state = []string{
			fmt.Sprint("Attention layers: ", *info.AttentionLayers),
			fmt.Sprintf("KV bytes per token: %d in f16, %d in q8_0", *info.KVBytesPerToken, *info.KVBytesInQ8),
			"Recurrent state: " + size(info.RecurrentBytes),
		}
	}
	switch format {
	case JSON:
		return writeJSON(w, info)
	case CSV:
		return writeCSV(w, []modelInfo{info})
	}
	d := &document{markdown: format == Markdown}
	d.list("", append([]string{
		"Model: " + info.Name,
		"Path: " + info.Path,
		"Architecture: " + info.Architecture,
		fmt.Sprintf("Weights: %s parameters in %s, %s", parameters(info.Parameters), info.WeightType, units.Bytes(info.WeightBytes)),
		"Longest context: " + units.Tokens(info.MaxContext),
		fmt.Sprint("Vocabulary: ", info.Vocabulary),
		"MTP: " + map[bool]string{true: "yes", false: "no"}[info.MTP],
		fmt.Sprint("Layers: ", info.Layers),
	}, state...))
	return d.writeTo(w)
}
