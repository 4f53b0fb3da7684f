package grammar

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxDigits  = 16 // before a number's point, and after it
	maxInteger = 9_999_999_999_999_999
	anyDepth   = 4 // how deeply a value nests where the schema says nothing of it
)

// The parts of JSON that are the same in every schema.
var (
	space = repeat(oneOf(" \n"), 0, 1)
	quote = oneOf(`"`)
	comma = sequence(oneOf(","), space)
	colon = sequence(space, oneOf(":"), space)
	digit = within('0', '9')
	hex   = within('0', '9', 'a', 'f', 'A', 'F')
	trail = within(0x80, 0xbf)

	// character is one code point of a string.
	character = choice(
		within(' ', '"'-1, '"'+1, '\\'-1, '\\'+1, 0x7f),
		sequence(within(0xc2, 0xdf), trail),
		sequence(oneOf("\xe0"), within(0xa0, 0xbf), trail),
		sequence(within(0xe1, 0xec, 0xee, 0xef), trail, trail),
		sequence(oneOf("\xed"), within(0x80, 0x9f), trail),
		sequence(oneOf("\xf0"), within(0x90, 0xbf), trail, trail),
		sequence(within(0xf1, 0xf3), trail, trail, trail),
		sequence(oneOf("\xf4"), within(0x80, 0x8f), trail, trail),
		sequence(oneOf(`\`), choice(oneOf(`"\/bfnrt`), sequence(oneOf("u"), codePoint))),
	)
	// codePoint follows \u. A surrogate comes only as half of a pair.
	codePoint = choice(
		sequence(oneOf("0123456789abcefABCEF"), hex, hex, hex),
		sequence(oneOf("dD"), within('0', '7'), hex, hex),
		sequence(oneOf("dD"), oneOf("89abAB"), hex, hex, literal(`\u`), oneOf("dD"), oneOf("cdefCDEF"), hex, hex),
	)

	null    = literal("null")
	boolean = choice(literal("true"), literal("false"))
	natural = choice(oneOf("0"), sequence(within('1', '9'), repeat(digit, 0, maxDigits-1)))
	integer = sequence(maybe(oneOf("-")), natural)
	// The exponent has two digits at most, which keeps every number within a float64.
	number = sequence(integer,
		maybe(sequence(oneOf("."), repeat(digit, 1, maxDigits))),
		maybe(sequence(oneOf("eE"), maybe(oneOf("+-")), repeat(digit, 1, 2))))

	anyValue = nested(anyDepth)
)

func maybe(r *rule) *rule { return repeat(r, 0, 1) }

func quoted(least, most int32) *rule { return sequence(quote, repeat(character, least, most), quote) }

// list matches from least to most items, with commas between them, inside a pair of brackets.
func list(brackets string, item *rule, least, most int32) *rule {
	var none, some *rule
	if least == 0 {
		none = empty
	}
	if most >= max(least, 1) {
		some = sequence(item, space, repeat(sequence(comma, item, space), fewer(least), fewer(most)))
	}
	return sequence(oneOf(brackets[:1]), space, choice(none, some), oneOf(brackets[1:]))
}

// nested matches any value with at most depth levels of arrays and objects.
func nested(depth int) *rule {
	text := quoted(0, unbounded)
	if depth == 0 {
		return choice(null, boolean, number, text)
	}
	inner := nested(depth - 1)
	return choice(nested(0), list("[]", inner, 0, unbounded), list("{}", sequence(text, colon, inner), 0, unbounded))
}

type member struct {
	key, value *rule
	required   bool
}

// record matches an object of the members, in their order.
func record(members []member) *rule {
	// Of the members from some point on: one or more of them; and the brace, if all can be left out.
	some, none := (*rule)(nil), oneOf("}")
	for _, m := range slices.Backward(members) {
		this := sequence(m.key, colon, m.value, space, choice(none, sequence(comma, some)))
		if m.required {
			some, none = this, nil
		} else {
			some = choice(this, some)
		}
	}
	return sequence(oneOf("{"), space, choice(none, some))
}

// integers matches those from low to high.
func integers(low, high int64) *rule {
	if low == -maxInteger && high == maxInteger {
		return integer
	}
	return choice(sequence(oneOf("-"), naturals(max(-high, 1), -low)), naturals(max(low, 0), high))
}

func naturals(low, high int64) *rule {
	var lengths []*rule
	for limit := int64(10); low <= high; limit *= 10 {
		if low < limit {
			lengths = append(lengths, digitsBetween(strconv.FormatInt(low, 10), strconv.FormatInt(min(high, limit-1), 10)))
			low = limit
		}
	}
	return choice(lengths...)
}

// digitsBetween matches the digits from low to high, which are equally long.
func digitsBetween(low, high string) *rule {
	if low == "" {
		return empty
	}
	n := len(low) - 1
	zeros, nines, anyDigits := strings.Repeat("0", n), strings.Repeat("9", n), repeat(digit, int32(n), int32(n))
	switch {
	case low[1:] == zeros && high[1:] == nines:
		return sequence(within(low[0], high[0]), anyDigits)
	case low[0] == high[0]:
		return sequence(oneOf(low[:1]), digitsBetween(low[1:], high[1:]))
	}
	return choice(
		sequence(oneOf(low[:1]), digitsBetween(low[1:], nines)),
		sequence(within(low[0]+1, high[0]-1), anyDigits),
		sequence(oneOf(high[:1]), digitsBetween(zeros, high[1:])))
}
