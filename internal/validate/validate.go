// Package validate holds a model's reply to a JSON Schema. It shares no code with the built-in
// engine's grammar, which it judges too.
package validate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// ErrUnfinished is the error for text that is JSON as far as it goes.
var ErrUnfinished = errors.New("it ends before its JSON does")

// A Schema is a compiled JSON Schema.
type Schema struct{ compiled *jsonschema.Schema }

// Compile reads a schema that refers to nothing outside itself.
func Compile(source []byte) (Schema, error) {
	const name = "urn:reply"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return Schema{}, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return Schema{}, err
	}
	compiled, err := compiler.Compile(name)
	return Schema{compiled}, err
}

// Check returns why text is not one JSON value that fits the schema, or nil if it is.
func (s Schema) Check(text string) error {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return ErrUnfinished
	} else if err != nil {
		return fmt.Errorf("it is not JSON (%w)", err)
	}
	if err := s.compiled.Validate(value); err != nil {
		_, causes, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("it breaks the schema (%s)", strings.Trim(strings.Join(strings.Fields(causes), " "), "- "))
	}
	return nil
}
