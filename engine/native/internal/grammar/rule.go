package grammar

import (
	"math"
	"slices"
)

// unbounded is the greatest count of a repetition that has no limit.
const unbounded = math.MaxInt32

type ruleKind uint8

const (
	oneByte  ruleKind = iota // any byte in first
	verbatim                 // text
	pair                     // parts[0] and then parts[1]
	either                   // any of parts
	repeated                 // parts[0], from least to most times
)

// A rule is a regular expression over bytes. The nil rule matches nothing, and no other rule has
// it for a part, so whatever begins a match can be completed.
type rule struct {
	kind        ruleKind
	optional    bool // whether it matches the empty text
	least, most int32
	first       byteSet // the bytes that can begin it
	text        string
	parts       []*rule
}

type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c/64]>>(c%64)&1 != 0 }
func (s *byteSet) add(c byte)      { s[c/64] |= 1 << (c % 64) }

func (s *byteSet) addAll(other byteSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

// empty matches only the empty text.
var empty = &rule{kind: either, optional: true}

// oneOf matches any one of the bytes.
func oneOf(bytes string) *rule {
	r := &rule{kind: oneByte}
	for _, c := range []byte(bytes) {
		r.first.add(c)
	}
	return r
}

// within matches a byte in any of the ranges, each given by its first and last byte.
func within(bounds ...byte) *rule {
	r := &rule{kind: oneByte}
	for span := range slices.Chunk(bounds, 2) {
		for c := int(span[0]); c <= int(span[1]); c++ {
			r.first.add(byte(c))
		}
	}
	if r.first == (byteSet{}) {
		return nil
	}
	return r
}

// literal matches text, which is not empty.
func literal(text string) *rule {
	r := &rule{kind: verbatim, text: text, least: int32(len(text))}
	r.first.add(text[0])
	return r
}

func sequence(parts ...*rule) *rule {
	tail := empty
	for _, head := range slices.Backward(parts) {
		switch {
		case head == nil:
			return nil
		case tail == empty:
			tail = head
		case head != empty:
			r := &rule{kind: pair, parts: []*rule{head, tail}, optional: head.optional && tail.optional, first: head.first}
			if head.optional {
				r.first.addAll(tail.first)
			}
			tail = r
		}
	}
	return tail
}

func choice(options ...*rule) *rule {
	r := &rule{kind: either}
	for _, option := range options {
		if option != nil {
			r.parts, r.optional = append(r.parts, option), r.optional || option.optional
			r.first.addAll(option.first)
		}
	}
	switch len(r.parts) {
	case 0:
		return nil
	case 1:
		return r.parts[0]
	}
	return r
}

// repeat matches item, which is not optional, from least to most times.
func repeat(item *rule, least, most int32) *rule {
	switch {
	case least > most, item == nil && least > 0:
		return nil
	case most == 0, item == nil:
		return empty
	}
	return &rule{kind: repeated, parts: []*rule{item}, least: least, most: most, optional: least == 0, first: item.first}
}

// fewer returns what is left of a count after one repetition.
func fewer(count int32) int32 {
	if count == 0 || count == unbounded {
		return count
	}
	return count - 1
}
