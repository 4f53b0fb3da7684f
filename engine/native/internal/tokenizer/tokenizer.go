// Package tokenizer turns text into the tokens of a GGUF vocabulary, as llama.cpp does.
package tokenizer

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
)

// Values of tokenizer.ggml.token_type. The first three are matched whole, before any merging.
const (
	typeUnknown     = 2
	typeControl     = 3
	typeUserDefined = 4
	typeUnused      = 5
)

// endSpellings end a reply in the model families that load here, whatever their header says.
var endSpellings = []string{"<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|end|>", "</s>"}

// A Tokenizer is a vocabulary and its way of splitting text.
type Tokenizer struct {
	vocabulary
	// encode appends the tokens of text that has no special token in it.
	encode   func(tokens []engine.Token, text string) ([]engine.Token, error)
	specials []special // the longest first
	bos, eos engine.Token
	addBOS   bool
	ends     []engine.Token
	header   gguf.Metadata
}

type vocabulary struct {
	spellings []string
	ids       map[string]engine.Token
}

type special struct {
	id      engine.Token
	control bool
}

// Check returns an unsupported error, which is just the tokenizer's name, unless New knows it.
func Check(m gguf.Metadata) error {
	switch kind, pre := gguf.Value(m, "tokenizer.ggml.model", ""), preTokenizerName(m); {
	case kind != "gpt2" && kind != "llama":
		return engine.Unsupported("the %q tokenizer", kind)
	case kind == "gpt2" && preTokenizers[pre].patterns == nil:
		return engine.Unsupported("the %q pre-tokenizer", pre)
	}
	return nil
}

// New reads the tokenizer in a header that has passed Check.
func New(m gguf.Metadata) (*Tokenizer, error) {
	t := &Tokenizer{header: m}
	t.spellings = gguf.Value[[]string](m, "tokenizer.ggml.tokens", nil)
	t.ids = make(map[string]engine.Token, len(t.spellings))
	for id, spelling := range t.spellings {
		t.ids[spelling] = engine.Token(id)
	}
	defaultBOS, defaultEOS := -1, -1
	if gguf.Value(m, "tokenizer.ggml.model", "") == "gpt2" {
		t.encode, t.addBOS = newBPE(m, t.vocabulary).encode, preTokenizers[preTokenizerName(m)].addBOS
	} else {
		t.encode, t.addBOS, defaultBOS, defaultEOS = newSentencePiece(m, t.vocabulary).encode, true, 1, 2
	}
	t.bos = engine.Token(m.Int("tokenizer.ggml.bos_token_id", defaultBOS))
	t.eos = engine.Token(m.Int("tokenizer.ggml.eos_token_id", defaultEOS))
	t.addBOS = gguf.Value(m, "tokenizer.ggml.add_bos_token", t.addBOS)
	if t.addBOS && t.Spelling(t.bos) == "" {
		return nil, errors.New("its BOS token is not in its vocabulary")
	}
	t.findSpecials(m)
	return t, nil
}

func (t *Tokenizer) findSpecials(m gguf.Metadata) {
	types := gguf.Value[[]int32](m, "tokenizer.ggml.token_type", nil)
	endOfTurn := m.Int("tokenizer.ggml.eot_token_id", -1)
	for i, spelling := range t.spellings {
		id, kind := engine.Token(i), int32(0)
		if i < len(types) {
			kind = types[i]
		}
		if slices.Contains(endSpellings, spelling) {
			kind = typeControl
		}
		if id == t.eos || i == endOfTurn || slices.Contains(endSpellings, spelling) {
			t.ends = append(t.ends, id)
		}
		if spelling != "" && (kind == typeUnknown || kind == typeControl || kind == typeUserDefined) {
			t.specials = append(t.specials, special{id, kind != typeUserDefined})
		}
	}
	slices.SortStableFunc(t.specials, func(a, b special) int {
		return cmp.Compare(len(t.spellings[b.id]), len(t.spellings[a.id]))
	})
}

// Ends returns the tokens that end a reply.
func (t *Tokenizer) Ends() []engine.Token { return t.ends }

// Spelling returns a token as the vocabulary writes it, or "" if there is no such token.
func (t *Tokenizer) Spelling(id engine.Token) string {
	if id < 0 || int(id) >= len(t.spellings) {
		return ""
	}
	return t.spellings[id]
}

// Encode returns the tokens of plain text: no BOS, and no control token however it is spelled.
func (t *Tokenizer) Encode(text string) ([]engine.Token, error) {
	return t.split(nil, text, t.specials, false)
}

// EncodePrompt returns the tokens of a whole prompt: control tokens are read, and BOS is first
// where the model wants it.
func (t *Tokenizer) EncodePrompt(text string) ([]engine.Token, error) {
	tokens, err := t.split(nil, text, t.specials, true)
	if t.addBOS && (len(tokens) == 0 || tokens[0] != t.bos) {
		tokens = slices.Insert(tokens, 0, t.bos)
	}
	return tokens, err
}

// split cuts text at the first of specials that it holds, and the pieces at those after it.
func (t *Tokenizer) split(tokens []engine.Token, text string, specials []special, control bool) ([]engine.Token, error) {
	if text == "" {
		return tokens, nil
	}
	for i, s := range specials {
		if s.control && !control || !strings.Contains(text, t.spellings[s.id]) {
			continue
		}
		for n, piece := range strings.Split(text, t.spellings[s.id]) {
			if n > 0 {
				tokens = append(tokens, s.id)
			}
			var err error
			if tokens, err = t.split(tokens, piece, specials[i+1:], control); err != nil {
				return nil, err
			}
		}
		return tokens, nil
	}
	return t.encode(tokens, text)
}
