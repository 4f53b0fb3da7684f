// Package grammar constrains decoding to the JSON that a schema describes.
//
// A schema becomes a regular expression over bytes, a rule. The states of its automaton, and the
// tokens that each allows, are worked out when they are first reached, and kept.
package grammar

import (
	"errors"
	"fmt"

	"github.com/decodebench/decodebench/engine"
)

const maxTriggerBytes = 256

// A Grammar is a schema compiled for a vocabulary. It and its matchers share a cache, so only one
// goroutine may use them at a time.
type Grammar struct {
	automaton
	vocabulary *Vocabulary
	crossing   []engine.Token // the tokens that may go on past the end of the trigger
	path       []*state       // scratch: the state after each byte of a token
}

// Compile returns the grammar of a JSON Schema. With a trigger, a reply is free until it has
// written that text. A keyword that cannot be honoured is [errors.ErrUnsupported].
func (v *Vocabulary) Compile(schema []byte, trigger string) (*Grammar, error) {
	if len(trigger) > maxTriggerBytes {
		return nil, fmt.Errorf("the grammar's trigger has %d bytes: use at most %d", len(trigger), maxTriggerBytes)
	}
	value, err := compileSchema(schema)
	if err != nil {
		return nil, err
	}
	return &Grammar{
		automaton:  newAutomaton(trigger, sequence(space, value)),
		vocabulary: v,
		crossing:   v.crossing(trigger),
		path:       make([]*state, v.longest+1),
	}, nil
}

// A Matcher is a place in a reply. A copy of one goes on independently.
type Matcher struct {
	grammar *Grammar
	state   *state
}

// Start returns a matcher at the start of a reply.
func (g *Grammar) Start() Matcher { return Matcher{g, g.start()} }

// Mask sets the logits of the tokens that may not come next to -Inf. Logits past the end of the
// vocabulary are left alone.
func (m *Matcher) Mask(logits []float32) error {
	g := m.grammar
	if len(logits) < g.vocabulary.size() {
		return fmt.Errorf("%d logits are too few for a vocabulary of %d tokens", len(logits), g.vocabulary.size())
	}
	g.trim()
	allowed := g.allowed(m.state)
	if allowed.empty() {
		return errors.New("the model's vocabulary has no token that the schema allows next: use another schema or model")
	}
	allowed.mask(logits[:g.vocabulary.size()])
	return nil
}

// Accept moves past a token. If the token is not allowed, it returns an error and stays put.
func (m *Matcher) Accept(token engine.Token) error {
	m.grammar.trim()
	next := m.grammar.after(m.state, token)
	if next == dead {
		return fmt.Errorf("the grammar does not allow token %d here", token)
	}
	m.state = next
	return nil
}

// Done reports whether the JSON value is complete and cannot be extended.
func (m *Matcher) Done() bool { return len(m.state.stacks) == 1 && m.state.stacks[0] == bottom }

// after returns the state that a token leads to.
func (g *Grammar) after(s *state, token engine.Token) *state {
	v := g.vocabulary
	if token < 0 || int(token) >= v.size() {
		return dead
	}
	piece := v.piece(token)
	switch {
	case len(piece) > 0:
		for i := 0; i < len(piece) && s != dead; i++ {
			s = g.next(s, piece[i])
		}
		return s
	case s.free:
		return s
	case s.complete && v.ends.has(token):
		return g.state([]*stack{bottom})
	}
	return dead
}
