package tokenizer

import (
	"fmt"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
)

// sentencePiece joins the pieces with the highest scores, and spells the rest in byte tokens.
type sentencePiece struct {
	vocabulary
	scores      []float32
	spacePrefix bool
}

func newSentencePiece(m gguf.Metadata, v vocabulary) *sentencePiece {
	s := &sentencePiece{v, make([]float32, len(v.spellings)), gguf.Value(m, "tokenizer.ggml.add_space_prefix", true)}
	copy(s.scores, gguf.Value[[]float32](m, "tokenizer.ggml.scores", nil))
	return s
}

func (s *sentencePiece) encode(tokens []engine.Token, text string) ([]engine.Token, error) {
	if s.spacePrefix {
		text = " " + text
	}
	for _, piece := range merge(strings.ReplaceAll(text, " ", "▁"), s.cost) {
		if id, ok := s.ids[piece]; ok {
			tokens = append(tokens, id)
			continue
		}
		for _, c := range []byte(piece) {
			id, ok := s.ids[fmt.Sprintf("<0x%02X>", c)]
			if !ok {
				return nil, fmt.Errorf("the model's vocabulary cannot spell %q", piece)
			}
			tokens = append(tokens, id)
		}
	}
	return tokens, nil
}

func (s *sentencePiece) cost(pair string, _ int) (float32, bool) {
	id, ok := s.ids[pair]
	return -s.scores[id], ok
}
