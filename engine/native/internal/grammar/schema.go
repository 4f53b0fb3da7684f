package grammar

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
)

// maxParts limits the subschemas, keys and listed values of a schema, with $ref followed.
const maxParts = 10_000

var (
	// refused are the keywords of JSON Schema that constrain a value and are not honoured.
	refused = strings.Fields(`allOf oneOf not if then else pattern multipleOf prefixItems additionalItems contains
		minContains maxContains unevaluatedItems patternProperties propertyNames minProperties maxProperties
		dependencies dependentRequired dependentSchemas unevaluatedProperties $dynamicRef $recursiveRef`)
	// exclusive are the keywords beside which only "type" may constrain.
	exclusive = []string{"$ref", "anyOf", "const", "enum"}
)

// A compiler turns a schema into a rule. It keeps the first error, and then does no more.
type compiler struct {
	root  any
	path  []string  // to the subschema at hand
	open  []*object // the subschemas around it
	parts int
	err   error
}

func compileSchema(text []byte) (*rule, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	c := compiler{root: root}
	r := c.compile(root, allTypes, "#")
	if r == nil {
		c.fail(errors.New("no value satisfies the schema: look for limits, types or values that contradict each other"))
	}
	return r, c.err
}

func (c *compiler) fail(err error) *rule {
	if c.err == nil {
		c.err = err
	}
	return nil
}

func (c *compiler) malformed(keyword, want string) *rule {
	return c.fail(fmt.Errorf("the schema's %q at %s must be %s", keyword, strings.Join(c.path, "/"), want))
}

func (c *compiler) refuse(what string) *rule {
	return c.fail(engine.Unsupported("constrained decoding does not support %s, which the schema has at %s: leave it out", what, strings.Join(c.path, "/")))
}

// count adds a part, which counts for more if its text is long, and reports whether to go on.
func (c *compiler) count(text string) bool {
	if c.parts += 1 + len(text)/64; c.parts > maxParts {
		c.fail(fmt.Errorf("the schema has more than %d parts, with $ref followed: use a smaller one", maxParts))
	}
	return c.err == nil
}

// compile returns the rule for the values of the types that a subschema allows. step is its place
// in its parent.
func (c *compiler) compile(value any, types typeSet, step string) *rule {
	if !c.count(step) {
		return nil
	}
	c.path = append(c.path, step)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	schema, isObject := value.(*object)
	switch {
	case value == false:
		return nil
	case value == true:
		schema = &object{}
	case !isObject:
		return c.fail(fmt.Errorf("the schema at %s must be an object, true or false", strings.Join(c.path, "/")))
	case slices.Contains(c.open, schema):
		return c.refuse(`a recursive "$ref"`)
	case len(c.open) == maxDepth:
		return c.fail(errTooDeep)
	}
	c.open = append(c.open, schema)
	defer func() { c.open = c.open[:len(c.open)-1] }()

	if i := slices.IndexFunc(refused, schema.has); i >= 0 {
		return c.refuse(strconv.Quote(refused[i]))
	}
	if schema.has("uniqueItems") && schema.values["uniqueItems"] != false {
		return c.refuse(`"uniqueItems"`)
	}
	types &= c.declaredTypes(schema)
	if i := slices.IndexFunc(exclusive, schema.has); i >= 0 {
		return c.alternatives(schema, exclusive[i], types)
	}
	return c.typed(schema, types)
}

// alternatives compiles a schema that has one of the exclusive keywords.
func (c *compiler) alternatives(schema *object, keyword string, types typeSet) *rule {
	for _, other := range slices.Concat(exclusive, objectKeywords, arrayKeywords, stringKeywords, boundKeywords) {
		if other != keyword && schema.has(other) {
			return c.refuse(fmt.Sprintf("%q beside %q", other, keyword))
		}
	}
	value := schema.values[keyword]
	switch keyword {
	case "$ref":
		return c.reference(value, types)
	case "const":
		return c.constant(value, types)
	}
	values, ok := value.([]any)
	if !ok || len(values) == 0 {
		return c.malformed(keyword, "a list that is not empty")
	}
	var options []*rule
	for i := 0; i < len(values) && c.err == nil; i++ {
		if keyword == "enum" {
			options = append(options, c.constant(values[i], types))
		} else {
			options = append(options, c.compile(values[i], types, "anyOf/"+strconv.Itoa(i)))
		}
	}
	return choice(options...)
}

func (c *compiler) constant(value any, types typeSet) *rule {
	if text := spell(value); c.count(text) && typeOf(value)&types != 0 {
		return literal(text)
	}
	return nil
}

func (c *compiler) reference(value any, types typeSet) *rule {
	ref, ok := value.(string)
	switch {
	case !ok:
		return c.malformed("$ref", "a string")
	case ref != "#" && !strings.HasPrefix(ref, "#/"):
		return c.refuse(`a "$ref" that does not begin with #/`)
	case !c.count(ref):
		return nil
	}
	target, found := lookUp(c.root, ref[1:])
	if !found {
		return c.malformed("$ref", fmt.Sprintf("a place in the schema, which %q is not", ref))
	}
	return c.compile(target, types, "$ref")
}
