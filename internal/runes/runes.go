// Package runes lets prompts be built for an engine that takes text and has no tokenizer.
package runes

import (
	"context"

	"github.com/decodebench/decodebench/engine"
)

// Tokenizer is an [engine.Tokenizer] whose tokens are characters.
type Tokenizer struct{}

// Tokenize returns the characters of text.
func (Tokenizer) Tokenize(_ context.Context, text string) ([]engine.Token, error) {
	return []rune(text), nil
}

// Frame is empty, since such an engine applies its own chat template.
func (Tokenizer) Frame(context.Context, bool) (engine.Frame, error) { return engine.Frame{}, nil }
