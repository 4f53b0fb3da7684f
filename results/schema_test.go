package results

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/schematest"
	"github.com/decodebench/decodebench/internal/testkit"
)

type schema = schematest.Schema

// ownForms are the types whose JSON is not that of their kind.
var ownForms = map[reflect.Type]schema{
	reflect.TypeFor[time.Time]():       {"type": "string", "format": "date-time"},
	reflect.TypeFor[time.Duration]():   {"type": "integer", "description": "nanoseconds"},
	reflect.TypeFor[json.RawMessage](): {"type": []string{"object", "null"}},
	reflect.TypeFor[Count]():           {"type": []string{"integer", "null"}, "minimum": 0},
	reflect.TypeFor[Status]():          {"enum": []Status{OK, Unsupported, Failed}},
	reflect.TypeFor[Delivery](): {
		"type": "array", "minItems": 5, "items": schema{"type": "integer", "minimum": 0},
		"description": "nanoseconds since the request, tokens, steps, drafted, accepted",
	},
}

// schemaOf describes a type's JSON, and adds each struct to definitions. Unknown fields are allowed.
func schemaOf(t reflect.Type, definitions schema) schema {
	if form, ok := ownForms[t]; ok {
		return form
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), definitions)
	case reflect.Slice:
		return schema{"type": "array", "items": schemaOf(t.Elem(), definitions)}
	case reflect.Map:
		return schema{"type": "object", "additionalProperties": schemaOf(t.Elem(), definitions)}
	case reflect.String:
		return schema{"type": "string"}
	case reflect.Bool:
		return schema{"type": "boolean"}
	case reflect.Float64:
		return schema{"type": "number"}
	case reflect.Struct:
		definitions[t.Name()] = schemaOfStruct(t, definitions)
		return schema{"$ref": "#/$defs/" + t.Name()}
	default:
		return schema{"type": "integer"}
	}
}

func schemaOfStruct(t reflect.Type, definitions schema) schema {
	properties, required := schema{}, []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, omitted, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		form := schemaOf(field.Type, definitions)
		if properties[name] = form; omitted != "" {
			continue
		}
		required = append(required, name)
		if ownForms[field.Type] == nil && slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, field.Type.Kind()) {
			properties[name] = schema{"anyOf": []schema{form, {"type": "null"}}}
		}
	}
	return schema{"type": "object", "properties": properties, "required": required}
}

func TestSchemaDescribesEveryRecord(t *testing.T) {
	definitions := schema{}
	root := schemaOfStruct(reflect.TypeFor[record](), definitions)
	root["$defs"], root["minProperties"], root["maxProperties"] = definitions, 1, 1
	root["title"], root["description"] = "A record of a decodebench result", "One line of a result file. Later releases may add fields and kinds of record."
	header := definitions["Header"].(schema)["properties"].(schema)
	header["format"], header["version"] = schema{"const": formatName}, schema{"type": "integer", "minimum": 1, "maximum": FormatVersion}
	validate := schematest.Published(t, "result.schema.json", root)

	paths, _ := filepath.Glob("testdata/*.jsonl")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		testkit.Must(t, err)
		for line := range bytes.Lines(data) {
			if err := validate(line); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
		}
	}
	whole := readSample(t)
	for damage := range slices.Chunk([]string{
		`"version":1,`, `"version":2,`, `"cores":2`, `"cores":"two"`, `"status":"unsupported"`, `"status":"fine"`,
		`,1,1,0,0]`, `,1,1]`, `"prompt_tokens"`, `"prompt"`, `{"end":`, `{"launch":{},"end":`,
	}, 2) {
		at := strings.LastIndex(whole[:strings.Index(whole, damage[0])], "\n") + 1
		line, _, _ := strings.Cut(whole[at:], "\n")
		if validate([]byte(strings.Replace(line, damage[0], damage[1], 1))) == nil {
			t.Errorf("a record with %s is valid", damage[1])
		}
	}
}
