package native

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/grammar"
)

// A constraints keeps what grammars need between requests. It is filled on first use.
type constraints struct {
	pieces     [][]byte
	vocabulary *grammar.Vocabulary
	// compiled is the grammar of source, with the masks that it has worked out so far.
	source   engine.Grammar
	compiled *grammar.Grammar
}

// matcherFor returns the state of a grammar after the reply so far.
func (s *session) matcherFor(source engine.Grammar, reply []engine.Token) (*grammar.Matcher, error) {
	c := &s.constraints
	if c.vocabulary == nil {
		c.pieces = s.tokenizer.Pieces()
		c.vocabulary = grammar.NewVocabulary(c.pieces, s.tokenizer.Ends())
	}
	if c.compiled == nil || source.Trigger != c.source.Trigger || !bytes.Equal(source.Schema, c.source.Schema) {
		compiled, err := c.vocabulary.Compile(source.Schema, source.Trigger)
		if err != nil {
			return nil, err
		}
		c.source, c.compiled = engine.Grammar{Schema: slices.Clone(source.Schema), Trigger: source.Trigger}, compiled
	}
	matcher := c.compiled.Start()
	for _, token := range reply {
		if err := matcher.Accept(token); err != nil {
			return nil, fmt.Errorf("the reply so far does not fit the grammar (%w); continue with the grammar that began it, or add a prompt", err)
		}
	}
	return &matcher, nil
}

// spell returns the text of a constrained reply.
func (s *session) spell(parts ...[]engine.Token) string {
	var text strings.Builder
	for _, token := range slices.Concat(parts...) {
		text.Write(s.constraints.pieces[token])
	}
	return text.String()
}
