package model

import (
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
)

// Check returns the shape of a file that [Load] can take. A sound model with a feature that this
// package lacks gives an unsupported error that is just the feature's name.
func Check(file *gguf.File) (shape.Shape, error) {
	architecture := gguf.Value(file.Metadata, "general.architecture", "")
	if file.Metadata.Int(architecture+".expert_count", 0) > 0 {
		return shape.Shape{}, engine.Unsupported("mixture-of-experts models")
	}
	s, err := shape.Read(file.Metadata)
	if err != nil {
		return s, err
	}
	if err := checkFeatures(file.Metadata, s); err != nil {
		return s, err
	}
	return s, checkTensors(file, s)
}

func checkFeatures(m gguf.Metadata, s shape.Shape) error {
	prefix := s.Architecture + "."
	scaling := gguf.Value(m, prefix+"rope.scaling.type", "linear")
	factor := gguf.Value(m, prefix+"rope.scaling.factor", gguf.Value[float32](m, prefix+"rope.scale_linear", 1))
	switch {
	case !s.Known():
		return engine.Unsupported("the %q architecture", s.Architecture)
	case scaling != "none" && factor != 1 && factor != 0:
		return engine.Unsupported("%q RoPE scaling", scaling)
	case m.Int(prefix+"attention.value_length", s.HeadSize) != s.HeadSize:
		return engine.Unsupported("keys and values of different sizes")
	case s.MTPLayers > 1 || s.MTPLayers == 1 && !s.Hybrid():
		return engine.Unsupported("%d MTP blocks on a %s model", s.MTPLayers, s.Architecture)
	}
	for _, size := range []int{s.Width, s.FeedForward, s.HeadSize, s.StateSize} {
		if size%kernel.Width != 0 {
			return engine.Unsupported("a layer or head of size %d, which is no multiple of %d", size, kernel.Width)
		}
	}
	return nil
}

func checkTensors(file *gguf.File, s shape.Shape) error {
	expected := map[string][]int{}
	for _, t := range s.Tensors() {
		if _, ok := file.Tensor(t.Name); !ok {
			return fmt.Errorf("it lacks tensor %s", t.Name)
		}
		expected[t.Name] = t.Dims
	}
	for _, t := range s.OptionalTensors() {
		expected[t.Name] = t.Dims
	}
	for _, t := range file.Tensors {
		switch dims, ok := expected[t.Name]; {
		case !ok:
			return engine.Unsupported("a %s model with tensor %q", s.Architecture, t.Name)
		case !t.Type.Decodable():
			return engine.Unsupported("weights in %s (tensor %s)", t.Type, t.Name)
		case !slices.Equal(t.Dims, dims):
			return fmt.Errorf("tensor %s is %v where the header implies %v", t.Name, t.Dims, dims)
		}
	}
	return nil
}
