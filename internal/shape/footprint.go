package shape

import "github.com/decodebench/decodebench/internal/gguf"

// LayerKVBytes returns what one attention layer stores for one token, scales included.
func (s Shape) LayerKVBytes(kvType gguf.Type) int64 {
	return 2 * int64(kvType.Bytes(s.KVHeads*s.HeadSize))
}

// KVBytes returns what the trunk stores for one token.
func (s Shape) KVBytes(kvType gguf.Type) int64 {
	return int64(s.AttentionLayers()) * s.LayerKVBytes(kvType)
}

// RecurrentBytes returns the size of one sequence's DeltaNet state: for each layer, a square
// matrix per value head and the convolution's past inputs, all in 32-bit floats.
func (s Shape) RecurrentBytes() int64 {
	perLayer := s.ValueHeads*s.StateSize*s.StateSize + (s.ConvKernel-1)*s.ConvChannels()
	return 4 * int64(s.Layers-s.AttentionLayers()) * int64(perLayer)
}
