package grammar

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxSchemaBytes = 256 << 10
	maxDepth       = 64 // of the schema's JSON, and of its subschemas with $ref followed
)

// An object is a JSON object that remembers the order of its keys.
type object struct {
	keys   []string
	values map[string]any
}

func (o *object) has(key string) bool {
	_, ok := o.values[key]
	return ok
}

// parse reads JSON as encoding/json does, but into *object and json.Number.
func parse(text []byte) (any, error) {
	if len(text) > maxSchemaBytes {
		return nil, fmt.Errorf("the schema has %d bytes: use at most %d", len(text), maxSchemaBytes)
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !utf8.Valid(text) {
		return nil, errors.New("the schema is not UTF-8: save it in that encoding")
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return parseValue(decoder, 0)
}

var errTooDeep = fmt.Errorf("the schema is more than %d levels deep: flatten it", maxDepth)

func parseValue(d *json.Decoder, depth int) (any, error) {
	token, err := d.Token()
	if _, opens := token.(json.Delim); !opens {
		return token, err
	}
	if depth == maxDepth {
		return nil, errTooDeep
	}
	items := []any{} // of an object, keys and values in turn
	for d.More() {
		item, err := parseValue(d, depth+1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := d.Token(); err != nil || token == json.Delim('[') {
		return items, err
	}
	o := &object{values: map[string]any{}}
	for i := 0; i < len(items); i += 2 {
		key := items[i].(string)
		if o.has(key) {
			return nil, fmt.Errorf("the schema has the key %q twice in one object: remove one", key)
		}
		o.keys, o.values[key] = append(o.keys, key), items[i+1]
	}
	return o, nil
}

// spell writes a parsed value as compact JSON.
func spell(value any) string {
	var parts []string
	switch value := value.(type) {
	case *object:
		for _, key := range value.keys {
			parts = append(parts, spell(key)+":"+spell(value.values[key]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, spell(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSuffix(text.String(), "\n")
}

// exact returns the value of a number. It is nil for anything else, and for a number that is too
// long to work out quickly.
func exact(value any) *big.Rat {
	text, _ := value.(json.Number)
	if _, exponent, _ := strings.Cut(strings.ToLower(string(text)), "e"); len(text) > 64 || len(exponent) > len("+308") {
		return nil
	}
	r, _ := new(big.Rat).SetString(string(text))
	return r
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// lookUp follows a JSON Pointer in a URL's fragment, such as /$defs/point.
func lookUp(value any, fragment string) (_ any, found bool) {
	pointer, err := url.PathUnescape(fragment)
	if err != nil {
		return nil, false
	}
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch parent := value.(type) {
		case *object:
			if value, found = parent.values[pointerEscapes.Replace(step)]; !found {
				return nil, false
			}
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, false
			}
			value = parent[i]
		default:
			return nil, false
		}
	}
	return value, true
}
