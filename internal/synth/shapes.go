package synth

import "github.com/decodebench/decodebench/internal/shape"

// Shapes are the dimensions of published models, by the name that follows "synth:".
var Shapes = map[string]Model{
	"qwen3.5-0.8b": {Shape: shape.Shape{
		Architecture: shape.Qwen35, Context: 262144, Vocabulary: 248320, Layers: 24, MTPLayers: 1,
		Width: 1024, FeedForward: 3584, Heads: 8, KVHeads: 2, HeadSize: 256, Rotary: 64, RopeBase: 1e7, Epsilon: 1e-6,
		AttentionInterval: 4, KeyHeads: 16, ValueHeads: 16, StateSize: 128, ConvKernel: 4,
	}},
	"qwen3-0.6b": {Shape: shape.Shape{
		Architecture: shape.Qwen3, Context: 40960, Vocabulary: 151936, Layers: 28,
		Width: 1024, FeedForward: 3072, Heads: 16, KVHeads: 8, HeadSize: 128, Rotary: 128, RopeBase: 1e6, Epsilon: 1e-6,
		AttentionInterval: 1,
	}},
	"smollm2-135m": {Shape: shape.Shape{
		Architecture: shape.Llama, Context: 8192, Vocabulary: 49152, Layers: 30,
		Width: 576, FeedForward: 1536, Heads: 9, KVHeads: 3, HeadSize: 64, Rotary: 64, RopeBase: 1e5, Epsilon: 1e-5,
		AttentionInterval: 1,
	}},
	"llama3.1-8b": {Untied: true, Shape: shape.Shape{
		Architecture: shape.Llama, Context: 131072, Vocabulary: 128256, Layers: 32,
		Width: 4096, FeedForward: 14336, Heads: 32, KVHeads: 8, HeadSize: 128, Rotary: 128, RopeBase: 5e5, Epsilon: 1e-5,
		AttentionInterval: 1,
	}},
}
