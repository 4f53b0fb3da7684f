package grammar

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/decodebench/decodebench/engine"
)

// maxPlainLength is the most characters in a plain token.
const maxPlainLength = 32

// A Vocabulary is a model's tokens, arranged for masking. It never changes, so it can be shared.
type Vocabulary struct {
	text    []byte  // all the pieces, end to end
	starts  []int32 // of each piece in text, and then its end
	longest int     // piece, in bytes
	ends    tokenSet

	// A plain token is whole characters that a JSON string holds as they are. Nearly all are.
	plain, others index
	plainUpTo     [maxPlainLength + 1]tokenSet // those of at most so many characters
}

// An index is tokens in the order of their bytes, which serves as a trie.
type index []entry

type entry struct {
	token  engine.Token
	shared int32 // leading bytes in common with the entry before
	skip   int32 // the next entry whose shared is less
}

// NewVocabulary arranges the bytes that each token spells. The ends, which end a reply, spell
// nothing whatever their pieces are.
func NewVocabulary(pieces [][]byte, ends []engine.Token) *Vocabulary {
	v := &Vocabulary{starts: make([]int32, 1, len(pieces)+1), ends: newTokenSet(len(pieces))}
	for _, end := range ends {
		if end >= 0 && int(end) < len(pieces) {
			v.ends.add(end)
		}
	}
	for n := range v.plainUpTo {
		v.plainUpTo[n] = newTokenSet(len(pieces))
	}
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	v.text = make([]byte, 0, size)
	plain, others := make([]engine.Token, 0, len(pieces)), []engine.Token(nil)
	for i, piece := range pieces {
		if token := engine.Token(i); len(piece) > 0 && !v.ends.has(token) {
			v.text, v.longest = append(v.text, piece...), max(v.longest, len(piece))
			if n := plainLength(piece); n > 0 && n <= maxPlainLength {
				plain = append(plain, token)
				v.plainUpTo[n].add(token)
			} else {
				others = append(others, token)
			}
		}
		v.starts = append(v.starts, int32(len(v.text)))
	}
	for n := range maxPlainLength {
		v.plainUpTo[n+1].addAll(v.plainUpTo[n])
	}
	v.plain, v.others = v.index(plain), v.index(others)
	return v
}

func (v *Vocabulary) size() int { return len(v.starts) - 1 }

func (v *Vocabulary) piece(t engine.Token) []byte { return v.text[v.starts[t]:v.starts[t+1]] }

// plainLength counts the characters of a piece, or returns 0 if a string cannot hold it as it is.
func plainLength(piece []byte) (n int) {
	for _, c := range piece {
		if c < ' ' || c == '"' || c == '\\' {
			return 0
		}
		if utf8.RuneStart(c) {
			n++
		}
	}
	if !utf8.Valid(piece) {
		return 0
	}
	return n
}

func (v *Vocabulary) index(tokens []engine.Token) index {
	v.sort(tokens)
	entries := make(index, len(tokens))
	var before []byte
	for i, token := range tokens {
		piece, shared := v.piece(token), 0
		for shared < min(len(piece), len(before)) && piece[shared] == before[shared] {
			shared++
		}
		entries[i], before = entry{token: token, shared: int32(shared)}, piece
	}
	for i := len(entries) - 1; i >= 0; i-- {
		skip := int32(i + 1)
		for int(skip) < len(entries) && entries[skip].shared >= entries[i].shared {
			skip = entries[skip].skip
		}
		entries[i].skip = skip
	}
	return entries
}

// sort orders tokens by their bytes. Integers sort far faster than pieces, so it sorts keys that
// hold a piece's first bytes above its token, and compares only the pieces that tie.
func (v *Vocabulary) sort(tokens []engine.Token) {
	tokenBits := uint64(1)<<bits.Len(uint(v.size())) - 1
	keys := make([]uint64, len(tokens))
	for i, token := range tokens {
		var head [8]byte
		copy(head[:], v.piece(token))
		keys[i] = binary.BigEndian.Uint64(head[:])&^tokenBits | uint64(token)
	}
	slices.Sort(keys)
	first := 0
	for i, key := range keys {
		tokens[i] = engine.Token(key & tokenBits)
		if i+1 == len(keys) || keys[i+1]^key > tokenBits {
			slices.SortFunc(tokens[first:i+1], func(a, b engine.Token) int { return bytes.Compare(v.piece(a), v.piece(b)) })
			first = i + 1
		}
	}
}

// crossing returns the tokens in which the trigger can end before the token does.
func (v *Vocabulary) crossing(trigger string) (tokens []engine.Token) {
	if trigger == "" {
		return nil
	}
	for token, end := engine.Token(0), 0; ; {
		n := bytes.IndexByte(v.text[end:], trigger[len(trigger)-1])
		if n < 0 {
			return slices.Compact(tokens)
		}
		for end += n + 1; int(v.starts[token+1]) < end; {
			token++
		}
		n = min(end-int(v.starts[token]), len(trigger))
		if end < int(v.starts[token+1]) && string(v.text[end-n:end]) == trigger[len(trigger)-n:] {
			tokens = append(tokens, token)
		}
	}
}
