package model

import (
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/kvcache"
	"github.com/decodebench/decodebench/internal/shape"
)

// widestInput returns the longest row of any matrix.
func widestInput(s shape.Shape) int {
	return max(2*s.Width, s.FeedForward, s.Heads*s.HeadSize, s.ValueHeads*s.StateSize)
}

// SequenceBytes returns a close upper bound on what NewSequence allocates.
func SequenceBytes(s shape.Shape, withMTP bool, threads int, o Options) int64 {
	positions, caches := int64(kvcache.Capacity(o.Positions)), int64(s.AttentionLayers())
	if withMTP {
		caches++
	}
	deltaNets := int64(s.Layers - s.AttentionLayers())
	rowFloats := 8*s.Width + 3*s.FeedForward + 7*s.Heads*s.HeadSize + 2*s.ConvChannels() + 2*s.ValueHeads*s.StateSize
	blockFloats := max(32, o.Window*s.Heads) * (3*s.HeadSize + kvcache.Segment + 4)
	floats := BatchSize*(int64(rowFloats)+deltaNets*int64(s.ConvChannels())) +
		int64(o.Window)*(int64(kernel.Padded(s.Vocabulary))+positions/kvcache.Segment*int64(s.Heads*(s.HeadSize+2))) +
		int64(threads)*int64(kernel.ScratchSize(widestInput(s))+blockFloats)
	return caches*positions*s.LayerKVBytes(o.KVType) + int64(o.Window)*s.RecurrentBytes() + 4*floats
}
