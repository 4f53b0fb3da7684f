package grammar

// A frame is a rule that has yet to be matched, and what follows it.
type frame struct {
	rule        *rule
	least, most int32 // the repetitions that remain; of a literal, least is the bytes that do
	rest        *stack
}

// A stack is a frame of which the automaton keeps a single copy.
type stack struct {
	frame
	id       uint64
	optional bool // whether it and all that follows match the empty text
}

// bottom follows the whole value.
var bottom = &stack{optional: true}

func (f frame) canSkip() bool { return f.rule.optional || f.rule.kind == repeated && f.least == 0 }

func whole(r *rule, rest *stack) frame { return frame{r, r.least, r.most, rest} }

// push returns the stack of r and then rest. It has no pair on top.
func (a *automaton) push(r *rule, rest *stack) *stack {
	if r.kind == pair {
		return a.push(r.parts[0], a.push(r.parts[1], rest))
	}
	return a.stack(whole(r, rest))
}

func (a *automaton) stack(f frame) *stack {
	if f.rule == empty || f.rule.kind == verbatim && f.least == 0 || f.rule.kind == repeated && f.most == 0 {
		return f.rest
	}
	s := a.stacks[f]
	if s == nil {
		a.lastID++
		s = &stack{f, a.lastID, f.canSkip() && f.rest.optional}
		a.stacks[f] = s
		a.bytes += stackBytes
	}
	return s
}

// derive adds to a.found what can remain of f once its own rule has taken the byte c.
func (a *automaton) derive(f frame, c byte) {
	r := f.rule
	if r.kind == verbatim {
		if r.text[len(r.text)-int(f.least)] == c {
			f.least--
			a.found = append(a.found, a.stack(f))
		}
		return
	}
	if !r.first.has(c) {
		return
	}
	switch r.kind {
	case oneByte:
		a.found = append(a.found, f.rest)
	case pair:
		head, tail := r.parts[0], r.parts[1]
		if head.first.has(c) {
			a.derive(whole(head, a.push(tail, f.rest)), c)
		}
		if head.optional {
			a.derive(whole(tail, f.rest), c)
		}
	case either:
		for _, option := range r.parts {
			if option.first.has(c) {
				a.derive(whole(option, f.rest), c)
			}
		}
	case repeated:
		a.derive(whole(r.parts[0], a.stack(frame{r, fewer(f.least), fewer(f.most), f.rest})), c)
	}
}

// inString reports whether s is between two characters of a string that has room for more.
func (s *stack) inString() bool {
	return s != bottom && s.rule.kind == repeated && s.rule.parts[0] == character
}
