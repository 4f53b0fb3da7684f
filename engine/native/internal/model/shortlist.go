package model

import (
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/internal/gguf"
)

const (
	// LikelyTokens is how many of the lowest ids can always be drafted. BPE numbers its tokens in
	// about the order of their frequency.
	LikelyTokens = 32768
	// SeenTokens is how many others can be drafted because the sequence holds them.
	SeenTokens = 4096
)

// A shortlist is the part of the output matrix that drafting reads: the likely tokens, the special
// ones, and the first others to appear in the sequence. It depends on nothing but the tokens held.
type shortlist struct {
	whole          *kernel.Matrix
	likely, others kernel.Matrix
	tokens         []engine.Token // of the rows of others; its capacity is the limit
	positions      []int          // where each first appears; −1 for a special token
	listed         []bool         // by token
}

// specialTokens returns the control and user-defined tokens, which come last whatever their frequency.
func specialTokens(m gguf.Metadata) (special []engine.Token) {
	const control, userDefined = 3, 4
	for id, kind := range gguf.Value[[]int32](m, "tokenizer.ggml.token_type", nil) {
		if (kind == control || kind == userDefined) && len(special) < SeenTokens {
			special = append(special, engine.Token(id))
		}
	}
	return special
}

// DraftFrom gives an empty sequence other limits than LikelyTokens and SeenTokens.
func (s *Sequence) DraftFrom(likely, seen int) {
	whole := s.mtp.head.output
	likely = min(kernel.Padded(likely), s.Vocabulary)
	special := slices.DeleteFunc(slices.Clone(s.mtp.special), func(t engine.Token) bool { return int(t) < likely || int(t) >= s.Vocabulary })
	room := min(len(special)+seen, s.Vocabulary-likely)
	s.shortlist = &shortlist{
		whole: whole, likely: whole.First(likely), others: whole.Blank(room).First(0),
		tokens: make([]engine.Token, 0, room), positions: make([]int, 0, room), listed: make([]bool, s.Vocabulary),
	}
	for _, token := range special {
		s.shortlist.add(token, -1)
	}
}

// Recognize tells the sequence which tokens an imported state holds. Without that, a model with
// more than LikelyTokens drafts differently than it did before the export.
func (s *Sequence) Recognize(tokens []engine.Token) {
	if s.shortlist != nil {
		s.shortlist.see(tokens, 0)
	}
}

// see takes tokens to be the sequence from a position on, in place of whatever was there.
func (l *shortlist) see(tokens []engine.Token, position int) {
	for n := len(l.tokens) - 1; n >= 0 && l.positions[n] >= position; n-- {
		l.listed[l.tokens[n]] = false
		l.tokens, l.positions = l.tokens[:n], l.positions[:n]
	}
	for i, token := range tokens {
		l.add(token, position+i)
	}
}

func (l *shortlist) add(token engine.Token, position int) {
	if int(token) >= l.likely.Outputs && !l.listed[token] && len(l.tokens) < cap(l.tokens) {
		l.others.SetRow(len(l.tokens), l.whole, int(token))
		l.tokens, l.positions, l.listed[token] = append(l.tokens, token), append(l.positions, position), true
	}
}

// likeliest returns the listed token that scores highest after the first hidden row.
func (l *shortlist) likeliest(s *Sequence) engine.Token {
	l.others.Outputs = len(l.tokens)
	likely, all := l.likely.Outputs, l.likely.Outputs+len(l.tokens)
	logits := s.score(0, 1, all, product{&l.likely, s.logits}, product{&l.others, s.logits.From(0, likely)}).Data
	best := max(0, slices.Index(logits[:all], s.kernels.Largest(logits[:kernel.Padded(all)])))
	if best >= likely {
		return l.tokens[best-likely]
	}
	return engine.Token(best)
}
