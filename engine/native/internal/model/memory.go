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
	var shortlist int64
	if withMTP {
		caches++
		shortlist = 4 * int64(min(max(0, s.Vocabulary-LikelyTokens), 2*SeenTokens)*s.Width+s.Vocabulary)
	}
	deltaNets := int64(s.Layers - s.AttentionLayers())
	rowFloats := 12*s.Width + 4*s.FeedForward + 8*s.Heads*s.HeadSize + s.ConvChannels() +
		4*s.ValueHeads*s.StateSize + 2*widestInput(s)
	triedFloats := s.ConvChannels() + s.ValueHeads*(2*s.StateSize+kernel.Width)
	workerFloats := max(48, o.Window*s.Heads)*(3*s.HeadSize+kvcache.Segment+4) + 5*BatchSize*s.StateSize
	floats := BatchSize*int64(rowFloats) + int64(threads*workerFloats) + int64(o.Window)*
		(int64(kernel.Padded(s.Vocabulary))+deltaNets*int64(triedFloats)+positions/kvcache.Segment*int64(s.Heads*(s.HeadSize+2)))
	return caches*positions*s.LayerKVBytes(o.KVType) + s.RecurrentBytes() + shortlist + 4*floats
}
