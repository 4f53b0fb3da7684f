package configs

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/decodebench/decodebench/internal/schematest"
	"github.com/decodebench/decodebench/internal/testkit"
)

type schema = schematest.Schema

var scalar = schema{"type": []string{"string", "number", "boolean"}}

func anyOf(forms ...schema) schema { return schema{"anyOf": forms} }
func listOf(item schema) schema    { return schema{"type": "array", "items": item} }

// anyCase returns a pattern for any of some words, as JSON Schema has no flag for letter case.
func anyCase(words ...string) string {
	return "(" + regexp.MustCompile(`[a-z_-]`).ReplaceAllStringFunc(strings.Join(words, "|"), func(letter string) string {
		if letter == "_" || letter == "-" {
			return "[_ -]"
		}
		return "[" + letter + strings.ToUpper(letter) + "]"
	}) + ")"
}

// textOf is a string that has a key's value or, for a list, several.
func textOf(key Key, pattern string) schema {
	if key.List {
		pattern += `(\s*[,;]\s*` + pattern + `)*`
	}
	return schema{"type": "string", "pattern": `^\s*` + pattern + `\s*$`}
}

// valueOf describes one value of a key. The key's own complaint about nonsense tells what it takes.
func valueOf(key Key) schema {
	complaint, auto := "", ""
	if err := new(Config).Set(key.Name, "?"); err != nil {
		complaint = err.Error()
	}
	if new(Config).Set(key.Name, Auto) == nil {
		auto = "|" + anyCase(Auto)
	}
	switch _, choices, isChoice := strings.Cut(complaint, "choose from "); {
	case key.rules:
		names := slices.Concat(selectable, slices.Sorted(maps.Keys(limitReaders)), []string{"metric", "loss", "reason"})
		return anyOf(schema{"type": []string{"string", "null"}}, schema{
			"type": "object", "propertyNames": schema{"pattern": "^" + anyCase(names...) + "$"}, "additionalProperties": anyOf(scalar, listOf(scalar)),
		})
	case isChoice && !strings.Contains(choices, ":"):
		return anyOf(schema{"enum": strings.Split(choices, ", ")}, textOf(key, anyCase(strings.Split(choices, ", ")...)))
	case strings.Contains(complaint, "true or false"):
		return anyOf(schema{"type": "boolean"}, textOf(key, anyCase("true", "false", "yes", "no", "on", "off")))
	case strings.Contains(complaint, "not a number"), strings.Contains(complaint, "not a seed"):
		return anyOf(schema{"type": "integer", "minimum": 0}, textOf(key, `(\d[\d.+ kKmM]*`+auto+")"))
	case strings.Contains(complaint, "not a temperature"):
		return anyOf(schema{"type": "number", "minimum": 0, "maximum": 10}, textOf(key, `[\d.,]+`))
	case strings.Contains(complaint, "length of time"):
		return textOf(key, `((\s*[\d.]+\s*`+anyCase("h", "m", "s", "ms", "us", "ns")+")+"+auto+")")
	case strings.Contains(complaint, "not a share"):
		return anyOf(schema{"type": "string"}, schema{"type": "number", "minimum": 0, "exclusiveMaximum": 1})
	}
	return scalar
}

func configSchema() schema {
	properties, otherSpellings := schema{}, schema{}
	for _, key := range keys {
		name, value := yamlName(key.Name), valueOf(key)
		forms := []schema{value}
		if key.List {
			definition := schema{"$ref": "#/properties/" + name + "/anyOf/0"}
			forms = append(forms, listOf(definition))
		}
		if key.pairs {
			forms = append(forms, schema{"type": "object"})
		}
		properties[name] = schema{"description": strings.ReplaceAll(key.Help, "`", ""), "examples": []string{key.Example}, "anyOf": forms}
		otherSpellings["^"+anyCase(name)+"$"] = schema{"$ref": "#/properties/" + name}
	}
	return schema{
		"title": "A decodebench configuration", "type": "object",
		"properties": properties, "patternProperties": otherSpellings, "additionalProperties": false,
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	validateJSON := schematest.Published(t, "config.schema.json", configSchema())
	validate := func(text string) error {
		var value any
		testkit.Must(t, yaml.Unmarshal([]byte(text), &value))
		document, err := json.Marshal(value)
		testkit.Must(t, err)
		return validateJSON(document)
	}
	good := []string{
		"KV-Type: F16; q8_0", "context: [512, 1k..8k+1k]", "threads: auto, 4", "budget: 1h30m", "thinking: yes", "threshold: 0.05",
		"threshold: {acceptance_rate: 3%}", "param: {fa: [on, off]}", "accept: [{context: 8k.., loss: 10%, reason: exact}]", "budgets:",
	}
	paths := []string{"../internal/scaffold/config.yaml"}
	for _, preset := range Presets() {
		paths = append(paths, preset+".yaml")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		testkit.Must(t, err)
		good = append(good, string(data))
	}
	for _, key := range keys {
		good = append(good, yamlName(key.Name)+": '"+key.Example+"'")
	}
	for _, text := range good {
		if _, err := load(t, text); err != nil || validate(text) != nil {
			t.Errorf("%q: the loader gave %v, and the schema %v", text, err, validate(text))
		}
	}
	for _, text := range []string{
		"contxt: 512", "context: long", "context: {from: 512}", "draft: -1", "backend: [cpu, tpu]", "seed: [1, 2]", "budget: 5", "thinking: maybe",
		"threshold: 5", "temperature: 11", "format: pdf", "budgets: [{min_sped: 3}]", "- 512",
	} {
		if _, err := load(t, text); err == nil || validate(text) == nil {
			t.Errorf("%q: the loader gave %v, and the schema %v", text, err, validate(text))
		}
	}
}
