package grammar

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
)

const endToken, controlToken engine.Token = 256, 257

var small = NewVocabulary(smallPieces(), []engine.Token{endToken})

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compile(t rapid.TB, schema, trigger string) *Grammar {
	t.Helper()
	g, err := small.Compile([]byte(schema), trigger)
	check(t, err)
	return g
}

func seeded(t *rapid.T) *rand.Rand { return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)) }

func unmasked(t rapid.TB, m Matcher) (tokens []engine.Token) {
	logits := make([]float32, m.grammar.vocabulary.size())
	check(t, m.Mask(logits))
	for token, logit := range logits {
		if logit == 0 {
			tokens = append(tokens, engine.Token(token))
		}
	}
	return tokens
}

func TestAnyWalkUnderTheMaskEndsInValidJSON(t *testing.T) {
	testkit.Property(t, 400, func(t *rapid.T) {
		r := seeded(t)
		schema := randomRoot(r).schema
		g := compile(t, schema, "")
		g.limit = pick(r, cacheBytes, 100_000)
		var text []byte
		for m := g.Start(); !m.Done(); {
			token := pick(r, unmasked(t, m)...)
			check(t, m.Accept(token))
			if text = append(text, small.piece(token)...); len(text) > 1<<20 {
				t.Fatalf("%s does not end", schema)
			}
		}
		parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
		check(t, err)
		compiler := jsonschema.NewCompiler()
		check(t, compiler.AddResource("urn:test", parsed))
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err == nil {
			err = compiler.MustCompile("urn:test").Validate(value)
		}
		if err != nil || !utf8.Valid(text) {
			t.Fatalf("%s gave %q: %v", schema, text, err)
		}
	})
}

func TestMaskAllowsWhatAcceptDoes(t *testing.T) {
	testkit.Property(t, 100, func(t *rapid.T) {
		r := seeded(t)
		schema, trigger := randomRoot(r).schema, pick(r, "", "", "<t>", `"`, "ab", "é")
		m := compile(t, schema, trigger).Start()
		for range 40 {
			allowed := unmasked(t, m)
			rest := allowed
			for token := range engine.Token(small.size()) {
				want := len(rest) > 0 && rest[0] == token
				if want {
					rest = rest[1:]
				}
				if fork := m; (fork.Accept(token) == nil) != want || !want && fork != m {
					t.Fatalf("%s: the mask says %v of %q, and Accept differs or moved", schema, want, small.piece(token))
				}
			}
			if m.Done() {
				return
			}
			check(t, m.Accept(pick(r, allowed...)))
		}
	})
}

func TestAValidDocumentIsAllowedHoweverItIsCut(t *testing.T) {
	testkit.Property(t, 400, func(t *rapid.T) {
		r := seeded(t)
		s, trigger := randomRoot(r), pick(r, "", "<<t>")
		text := []byte(s.document)
		if trigger != "" {
			text = []byte("a <<t <" + trigger + s.document)
		}
		var pieces [][]byte
		for len(text) > 0 {
			n := min(len(text), 1+r.IntN(pick(r, 2, 6, 50)))
			pieces, text = append(pieces, text[:n]), text[n:]
		}
		pieces = append(pieces, nil)
		g, err := NewVocabulary(pieces, []engine.Token{engine.Token(len(pieces) - 1)}).Compile([]byte(s.schema), trigger)
		check(t, err)
		m := g.Start()
		for token := range pieces {
			logits := make([]float32, len(pieces))
			if err := m.Mask(logits); err != nil || logits[token] != 0 || m.Accept(engine.Token(token)) != nil {
				t.Fatalf("%s refuses piece %d of %q: %v", s.schema, token, pieces, err)
			}
		}
		if !m.Done() {
			t.Fatalf("%s is not done after %q", s.schema, pieces)
		}
	})
}
