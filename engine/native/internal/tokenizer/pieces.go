package tokenizer

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/decodebench/decodebench/internal/gguf"
)

// Pieces returns the bytes that each token spells, which may be part of a character. Control,
// unknown and unused tokens spell nothing, and are nil.
func (t *Tokenizer) Pieces() [][]byte {
	spell := appendSentencePiece
	if gguf.Value(t.header, "tokenizer.ggml.model", "") == "gpt2" {
		spell = byteLevelSpeller()
	}
	size := 0
	for _, spelling := range t.spellings {
		size += len(spelling)
	}
	types := gguf.Value[[]int32](t.header, "tokenizer.ggml.token_type", nil)
	pieces, text := make([][]byte, len(t.spellings)), make([]byte, 0, size)
	for i, spelling := range t.spellings {
		start, kind := len(text), int32(0)
		if i < len(types) {
			kind = types[i]
		}
		switch {
		case spelling == "", kind == typeUnknown, kind == typeControl, kind == typeUnused, slices.Contains(endSpellings, spelling):
			continue
		case kind == typeUserDefined:
			text = append(text, spelling...)
		default:
			text = spell(text, spelling)
		}
		pieces[i] = slices.Clip(text[start:])
	}
	return pieces
}

func appendSentencePiece(text []byte, spelling string) []byte {
	if len(spelling) == len("<0x00>") && strings.HasPrefix(spelling, "<0x") && strings.HasSuffix(spelling, ">") {
		if c, err := strconv.ParseUint(spelling[3:5], 16, 8); err == nil {
			return append(text, byte(c))
		}
	}
	return append(text, strings.ReplaceAll(spelling, "▁", " ")...)
}

// byteLevelSpeller undoes byteAlphabet. A character outside the alphabet stands for itself.
func byteLevelSpeller() func(text []byte, spelling string) []byte {
	alphabet := byteAlphabet()
	bytes := make([]byte, slices.Max(alphabet[:])+1)
	for c, r := range alphabet {
		bytes[r] = byte(c)
	}
	return func(text []byte, spelling string) []byte {
		for _, r := range spelling {
			if int(r) < len(bytes) && alphabet[bytes[r]] == r {
				text = append(text, bytes[r])
			} else {
				text = utf8.AppendRune(text, r)
			}
		}
		return text
	}
}
