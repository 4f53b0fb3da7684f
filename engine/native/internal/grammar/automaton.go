package grammar

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// The limit of a grammar's cache, and about what its entries take.
const (
	cacheBytes = 32 << 20
	stateBytes = 2400
	stackBytes = 96
)

// A state is all the ways in which the text so far can go on.
type state struct {
	stacks   []*stack
	complete bool // whether the value may end here
	free     bool // whether the trigger is still to come
	matched  int  // how many bytes of the trigger end the free text

	next    [256]*state // nil until known
	allowed tokenSet    // likewise
}

// dead follows a byte that is not allowed.
var dead = new(state)

// An automaton builds the states of a rule as they are reached.
type automaton struct {
	trigger string
	root    *rule

	free   []*state // by state.matched
	states map[string]*state
	stacks map[frame]*stack
	lastID uint64
	bytes  int // held by the cache
	limit  int

	found []*stack // scratch
	key   []byte   // scratch
}

func newAutomaton(trigger string, root *rule) automaton {
	return automaton{trigger: trigger, root: root, limit: cacheBytes,
		free: make([]*state, len(trigger)), states: map[string]*state{}, stacks: map[frame]*stack{}}
}

// trim empties the cache if it is over its limit. A state that a matcher holds stays valid, and
// is cut off from the others so that they can be collected.
func (a *automaton) trim() {
	if a.bytes <= a.limit {
		return
	}
	for _, s := range a.states {
		s.next, s.allowed = [256]*state{}, nil
	}
	for _, s := range a.free {
		if s != nil {
			s.next, s.allowed = [256]*state{}, nil
		}
	}
	clear(a.states)
	clear(a.stacks)
	a.bytes = 0
}

func (a *automaton) start() *state { return a.afterTrigger(0) }

// afterTrigger returns the state after so many bytes of the trigger.
func (a *automaton) afterTrigger(matched int) *state {
	if matched == len(a.trigger) {
		return a.state([]*stack{a.push(a.root, bottom)})
	}
	if a.free[matched] == nil {
		a.free[matched] = &state{free: true, matched: matched}
	}
	return a.free[matched]
}

// next returns the state after a byte. s is not dead.
func (a *automaton) next(s *state, c byte) *state {
	if s.next[c] == nil {
		s.next[c] = a.step(s, c)
	}
	return s.next[c]
}

func (a *automaton) step(s *state, c byte) *state {
	if s.free {
		seen := a.trigger[:s.matched] + string([]byte{c})
		for !strings.HasPrefix(a.trigger, seen) {
			seen = seen[1:]
		}
		return a.afterTrigger(len(seen))
	}
	a.found = a.found[:0]
	for _, top := range s.stacks {
		for ; top != bottom; top = top.rest {
			a.derive(top.frame, c)
			if !top.canSkip() {
				break
			}
		}
	}
	return a.state(a.found)
}

// state returns the state of the stacks, which it reorders.
func (a *automaton) state(stacks []*stack) *state {
	if len(stacks) == 0 {
		return dead
	}
	slices.SortFunc(stacks, func(x, y *stack) int { return cmp.Compare(x.id, y.id) })
	stacks = slices.Compact(stacks)
	a.key = a.key[:0]
	for _, s := range stacks {
		a.key = binary.AppendUvarint(a.key, s.id)
	}
	s := a.states[string(a.key)]
	if s == nil {
		s = &state{stacks: slices.Clone(stacks), complete: slices.ContainsFunc(stacks, func(s *stack) bool { return s.optional })}
		a.states[string(a.key)] = s
		a.bytes += stateBytes + 8*len(stacks) + len(a.key)
	}
	return s
}
