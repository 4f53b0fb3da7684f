// Package schematest keeps the JSON Schemas under schemas/ in step with the code that they describe.
package schematest

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/decodebench/decodebench/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the schema")

// A Schema is one, or a part of one.
type Schema = map[string]any

// Published fails unless schemas/NAME, from a top-level package, holds schema. It returns a function that validates JSON.
func Published(t *testing.T, name string, schema Schema) func(document []byte) error {
	t.Helper()
	schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	path := filepath.Join("..", "schemas", name)
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	testkit.Must(t, encoder.Encode(schema))
	if *update {
		testkit.Must(t, os.WriteFile(path, want.Bytes(), 0o644))
	}
	if saved, err := os.ReadFile(path); err != nil || !bytes.Equal(saved, want.Bytes()) {
		t.Fatalf("schemas/%s is stale; run: go test ./configs ./results -run Schema -update", name)
	}
	compiled, err := jsonschema.NewCompiler().Compile(path)
	testkit.Must(t, err)
	return func(document []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
		testkit.Must(t, err)
		return compiled.Validate(value)
	}
}
