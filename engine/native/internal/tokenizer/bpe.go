package tokenizer

import (
	"strings"

	"github.com/dlclark/regexp2/v2"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
)

// The patterns that these model families publish with their tokenizers.
const (
	contractions = `(?i:'s|'t|'re|'ve|'m|'ll|'d)`
	spaces       = `\s*[\r\n]+|\s+(?!\S)|\s+`
	gpt2Words    = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
	llama3Words  = contractions + `|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|` + spaces
	qwen2Words   = contractions + `|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|` + spaces
	qwen35Words  = contractions + `|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|` + spaces
)

// A preTokenizer cuts text into words, across which nothing merges.
type preTokenizer struct {
	patterns   []string // each cuts what the one before left
	wholeWords bool     // a word that is in the vocabulary is one token, whatever the merges say
	addBOS     bool     // unless the header says otherwise
}

var preTokenizers = map[string]preTokenizer{
	"gpt-2":            {patterns: []string{gpt2Words}},
	"smollm":           {patterns: []string{`\p{N}`, gpt2Words}},
	"llama-bpe":        {patterns: []string{llama3Words}, wholeWords: true, addBOS: true},
	"llama3":           {patterns: []string{llama3Words}, wholeWords: true, addBOS: true},
	"qwen2":            {patterns: []string{qwen2Words}},
	"deepseek-r1-qwen": {patterns: []string{qwen2Words}},
	"qwen35":           {patterns: []string{qwen35Words}},
}

func preTokenizerName(m gguf.Metadata) string { return gguf.Value(m, "tokenizer.ggml.pre", "default") }

// bpe is byte-level byte-pair encoding.
type bpe struct {
	vocabulary
	patterns   []*regexp2.Regexp
	wholeWords bool
	ranks      map[[2]string]int
	alphabet   [256]rune
}

func newBPE(m gguf.Metadata, v vocabulary) *bpe {
	pre, merges := preTokenizers[preTokenizerName(m)], gguf.Value[[]string](m, "tokenizer.ggml.merges", nil)
	b := &bpe{vocabulary: v, wholeWords: pre.wholeWords, ranks: make(map[[2]string]int, len(merges)), alphabet: byteAlphabet()}
	for _, pattern := range pre.patterns {
		b.patterns = append(b.patterns, regexp2.MustCompile(pattern))
	}
	for rank := len(merges) - 1; rank >= 0; rank-- {
		left, right, _ := strings.Cut(merges[rank], " ")
		b.ranks[[2]string{left, right}] = rank
	}
	return b
}

// byteAlphabet returns the printable character that stands for each byte.
func byteAlphabet() (alphabet [256]rune) {
	spare := rune(256)
	for c := range rune(256) {
		alphabet[c] = c
		if c <= ' ' || c >= 0x7f && c <= 0xa0 || c == 0xad {
			alphabet[c] = spare
			spare++
		}
	}
	return alphabet
}

func (b *bpe) encode(tokens []engine.Token, text string) ([]engine.Token, error) {
	words := [][]rune{[]rune(text)}
	for _, pattern := range b.patterns {
		var err error
		if words, err = cut(words, pattern); err != nil {
			return nil, err
		}
	}
	seen := map[string][]engine.Token{}
	for _, runes := range words {
		word := string(runes)
		if seen[word] == nil {
			seen[word] = b.encodeWord(word)
		}
		tokens = append(tokens, seen[word]...)
	}
	return tokens, nil
}

// cut splits each text into the matches of pattern and what lies between them.
func cut(texts [][]rune, pattern *regexp2.Regexp) ([][]rune, error) {
	var words [][]rune
	for _, text := range texts {
		done := 0
		match, err := pattern.FindRunesMatch(text)
		for ; match != nil; match, err = pattern.FindNextMatch(match) {
			if match.RuneIndex > done {
				words = append(words, text[done:match.RuneIndex])
			}
			done = match.RuneIndex + match.RuneLength
			words = append(words, text[match.RuneIndex:done])
		}
		if err != nil {
			return nil, err
		}
		if done < len(text) {
			words = append(words, text[done:])
		}
	}
	return words, nil
}

func (b *bpe) encodeWord(word string) []engine.Token {
	var spelled strings.Builder
	for _, c := range []byte(word) {
		spelled.WriteRune(b.alphabet[c])
	}
	if id, ok := b.ids[spelled.String()]; ok && b.wholeWords {
		return []engine.Token{id}
	}
	var tokens []engine.Token
	for _, piece := range merge(spelled.String(), b.rank) {
		// Some vocabularies leave out rare bytes. Those are dropped, as llama.cpp drops them.
		if id, ok := b.ids[piece]; ok {
			tokens = append(tokens, id)
		}
	}
	return tokens
}

func (b *bpe) rank(pair string, joint int) (float32, bool) {
	rank, ok := b.ranks[[2]string{pair[:joint], pair[joint:]}]
	return float32(rank), ok
}
