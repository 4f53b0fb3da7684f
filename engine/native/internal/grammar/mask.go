package grammar

import (
	"math"
	"math/bits"
	"slices"

	"github.com/decodebench/decodebench/engine"
)

// A tokenSet has a bit for each token of a vocabulary.
type tokenSet []uint64

func newTokenSet(size int) tokenSet { return make(tokenSet, (size+63)/64) }

func (s tokenSet) has(t engine.Token) bool { return s[t>>6]>>(t&63)&1 != 0 }
func (s tokenSet) add(t engine.Token)      { s[t>>6] |= 1 << (t & 63) }
func (s tokenSet) remove(t engine.Token)   { s[t>>6] &^= 1 << (t & 63) }

func (s tokenSet) empty() bool {
	return !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}

func (s tokenSet) addAll(other tokenSet) {
	for i, word := range other {
		s[i] |= word
	}
}

var (
	never    = float32(math.Inf(-1))
	allNever = slices.Repeat([]float32{never}, 64)
)

// mask sets the logits of the tokens outside s to -Inf.
func (s tokenSet) mask(logits []float32) {
	for i, word := range s {
		block := logits[i*64 : min(i*64+64, len(logits))]
		if word == 0 {
			copy(block, allNever)
			continue
		}
		for outside := ^word & (math.MaxUint64 >> (64 - len(block))); outside != 0; outside &= outside - 1 {
			block[bits.TrailingZeros64(outside)] = never
		}
	}
}

// allowed returns the tokens that may follow s.
func (g *Grammar) allowed(s *state) tokenSet {
	if s.allowed != nil {
		return s.allowed
	}
	if s.free {
		s.allowed = g.allowedFree(s)
		g.bytes += 8 * len(s.allowed)
		return s.allowed
	}
	twin := g.withinReach(s)
	if twin.allowed == nil {
		twin.allowed = g.allowedInValue(twin)
		g.bytes += 8 * len(twin.allowed)
	}
	s.allowed = twin.allowed
	return s.allowed
}

// withinReach returns s without the limits on a string's length that no one token can reach, so
// that most places in a long string share their tokens.
func (g *Grammar) withinReach(s *state) *state {
	reach := int32(g.vocabulary.longest)
	stacks := slices.Clone(s.stacks)
	for i, top := range stacks {
		if top.inString() && top.most > reach {
			stacks[i] = g.stack(frame{top.rule, min(top.least, reach), unbounded, top.rest})
		}
	}
	return g.state(stacks)
}

func (g *Grammar) allowedFree(s *state) tokenSet {
	allowed := newTokenSet(g.vocabulary.size())
	for i := range allowed {
		allowed[i] = math.MaxUint64 >> max(0, i*64+64-g.vocabulary.size())
	}
	for _, token := range g.crossing {
		if g.after(s, token) == dead {
			allowed.remove(token)
		}
	}
	return allowed
}

func (g *Grammar) allowedInValue(s *state) tokenSet {
	v := g.vocabulary
	// In a string, a plain token is allowed if there is room for it, so those need no walk.
	room, elsewhere := 0, []*stack(nil)
	for _, top := range s.stacks {
		if top.inString() {
			room = max(room, int(top.most))
		} else {
			elsewhere = append(elsewhere, top)
		}
	}
	allowed := slices.Clone(v.plainUpTo[min(room, maxPlainLength)])
	g.walk(g.state(elsewhere), v.plain, allowed)
	g.walk(s, v.others, allowed)
	if s.complete {
		allowed.addAll(v.ends)
	}
	return allowed
}

// walk adds the tokens of the index that may follow start to allowed.
func (g *Grammar) walk(start *state, tokens index, allowed tokenSet) {
	if start == dead {
		return
	}
	g.path[0] = start
	for i := 0; i < len(tokens); {
		token, depth := tokens[i].token, int(tokens[i].shared)
		piece := g.vocabulary.piece(token)
		for ; depth < len(piece); depth++ {
			if g.path[depth+1] = g.next(g.path[depth], piece[depth]); g.path[depth+1] == dead {
				break
			}
		}
		i++
		if depth == len(piece) {
			allowed.add(token)
			continue
		}
		for i < len(tokens) && int(tokens[i].shared) > depth {
			i = int(tokens[i].skip)
		}
	}
}
