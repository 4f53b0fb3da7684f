package grammar

import (
	"encoding/json"
	"math/big"
	"slices"
)

type typeSet uint8

const (
	nulls typeSet = 1 << iota
	booleans
	wholeNumbers
	fractions
	texts
	arrays
	objects
	allTypes = 1<<iota - 1
)

var typeNames = map[string]typeSet{"null": nulls, "boolean": booleans, "integer": wholeNumbers,
	"number": wholeNumbers | fractions, "string": texts, "array": arrays, "object": objects}

// The keywords that constrain one type.
var (
	objectKeywords = []string{"properties", "required", "additionalProperties"}
	arrayKeywords  = []string{"items", "minItems", "maxItems"}
	stringKeywords = []string{"minLength", "maxLength"}
	boundKeywords  = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
)

func typeOf(value any) typeSet {
	switch value.(type) {
	case bool:
		return booleans
	case string:
		return texts
	case []any:
		return arrays
	case *object:
		return objects
	case json.Number:
		if r := exact(value); r != nil && r.IsInt() {
			return wholeNumbers
		}
		return fractions
	}
	return nulls
}

func (c *compiler) declaredTypes(schema *object) (types typeSet) {
	if !schema.has("type") {
		return allTypes
	}
	names, isList := schema.values["type"].([]any)
	if !isList {
		names = []any{schema.values["type"]}
	}
	for _, value := range names {
		name, _ := value.(string)
		if typeNames[name] == 0 || len(names) > len(typeNames) {
			c.malformed("type", "null, boolean, integer, number, string, array or object, or a list of those")
			break
		}
		types |= typeNames[name]
	}
	return types
}

// impliedTypes returns the types whose keywords a schema has.
func impliedTypes(schema *object) (types typeSet) {
	for kind, keywords := range map[typeSet][]string{objects: objectKeywords, arrays: arrayKeywords, texts: stringKeywords, wholeNumbers | fractions: boundKeywords} {
		if slices.ContainsFunc(keywords, schema.has) {
			types |= kind
		}
	}
	return types
}

// typed compiles a schema that has none of the exclusive keywords.
func (c *compiler) typed(schema *object, types typeSet) *rule {
	if types == allTypes && !schema.has("type") {
		if types = impliedTypes(schema); types == 0 {
			return anyValue
		}
	}
	var options []*rule
	if types&nulls != 0 {
		options = append(options, null)
	}
	if types&booleans != 0 {
		options = append(options, boolean)
	}
	if types&fractions != 0 {
		if i := slices.IndexFunc(boundKeywords, schema.has); i >= 0 {
			return c.refuse(spell(boundKeywords[i]) + " on a number that need not be an integer")
		}
		options = append(options, number)
	} else if types&wholeNumbers != 0 {
		options = append(options, integers(c.bounds(schema)))
	}
	if types&texts != 0 {
		options = append(options, quoted(c.length(schema, "minLength", 0), c.length(schema, "maxLength", unbounded)))
	}
	if types&arrays != 0 {
		options = append(options, c.array(schema))
	}
	if types&objects != 0 {
		options = append(options, c.object(schema))
	}
	return choice(options...)
}

func (c *compiler) length(schema *object, keyword string, otherwise int32) int32 {
	if !schema.has(keyword) {
		return otherwise
	}
	r := exact(schema.values[keyword])
	if r == nil || !r.IsInt() || r.Sign() < 0 {
		c.malformed(keyword, "a whole number, 0 or more")
		return otherwise
	}
	return int32(min(floor(r), unbounded))
}

// bounds returns the least and the greatest integer that a schema allows.
func (c *compiler) bounds(schema *object) (low, high int64) {
	low, high = -maxInteger, maxInteger
	for _, keyword := range boundKeywords {
		switch r := exact(schema.values[keyword]); {
		case !schema.has(keyword):
		case r == nil:
			c.malformed(keyword, "a number of ordinary size")
		case keyword == "minimum":
			low = max(low, -floor(r.Neg(r)))
		case keyword == "exclusiveMinimum":
			low = max(low, floor(r)+1)
		case keyword == "maximum":
			high = min(high, floor(r))
		default:
			high = min(high, -floor(r.Neg(r))-1)
		}
	}
	return low, high
}

// floor rounds down, and stops just outside the integers that can be written.
func floor(r *big.Rat) int64 {
	n := new(big.Int).Div(r.Num(), r.Denom())
	if n.CmpAbs(big.NewInt(maxInteger)) > 0 {
		return int64(n.Sign()) * (maxInteger + 1)
	}
	return n.Int64()
}
