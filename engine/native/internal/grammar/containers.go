package grammar

// subschema compiles the schema under a keyword, which allows any value if it is absent.
func (c *compiler) subschema(schema *object, keyword string) *rule {
	if !schema.has(keyword) {
		return anyValue
	}
	return c.compile(schema.values[keyword], allTypes, keyword)
}

func (c *compiler) array(schema *object) *rule {
	if _, tuple := schema.values["items"].([]any); tuple {
		return c.refuse(`a list of "items"`)
	}
	return list("[]", c.subschema(schema, "items"), c.length(schema, "minItems", 0), c.length(schema, "maxItems", unbounded))
}

// object writes the properties in their order, and then any other keys that are required.
func (c *compiler) object(schema *object) *rule {
	properties, ok := schema.values["properties"].(*object)
	if !ok {
		if schema.has("properties") {
			return c.malformed("properties", "an object")
		}
		properties = &object{}
	}
	names, ok := schema.values["required"].([]any)
	if !ok && schema.has("required") {
		return c.malformed("required", "a list of keys")
	}
	if schema.has("additionalProperties") && typeOf(schema.values["additionalProperties"])&(booleans|objects) == 0 {
		return c.malformed("additionalProperties", "a schema, true or false")
	}
	var members, undeclared []member
	required := map[string]bool{}
	for _, name := range names {
		key, ok := name.(string)
		if !ok || !c.count(key) {
			return c.malformed("required", "a list of keys")
		}
		if !required[key] && !properties.has(key) {
			undeclared = append(undeclared, member{literal(spell(key)), c.subschema(schema, "additionalProperties"), true})
		}
		required[key] = true
	}
	for _, key := range properties.keys {
		value := c.compile(properties.values[key], allTypes, "properties/"+key)
		if c.err != nil {
			return nil
		}
		members = append(members, member{literal(spell(key)), value, required[key]})
	}
	return record(append(members, undeclared...))
}
