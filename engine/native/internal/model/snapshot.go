package model

// A Snapshot is what a sequence needs to return to an earlier length: the recurrent state, and
// the hidden state that the MTP block continues from. Keys and values, the MTP block's too, stay
// in their caches, so a snapshot is valid until the sequence goes back to before it.
type Snapshot struct {
	length int
	state  []float32
}

// Len returns the number of tokens that the snapshot holds.
func (s Snapshot) Len() int { return s.length }

// eachState visits every part of the state that is not stored by position.
func (s *Sequence) eachState(visit func([]float32)) {
	s.settle()
	visit(s.lastHidden)
	for _, r := range s.recurrent {
		for vector := range s.ConvChannels() / s.StateSize {
			visit(r.inputs.Row(vector)[:(s.ConvKernel-1)*s.StateSize])
		}
		visit(r.states.Data)
	}
}

// Snapshot copies the current state.
func (s *Sequence) Snapshot() Snapshot {
	state := make([]float32, 0, s.RecurrentBytes()/4+int64(s.Width))
	s.eachState(func(part []float32) { state = append(state, part...) })
	return Snapshot{s.length, state}
}

// Restore returns to a snapshot. The zero Snapshot is the empty sequence.
func (s *Sequence) Restore(snapshot Snapshot) {
	s.length, s.kept = snapshot.length, 0
	s.eachState(func(part []float32) {
		clear(part)
		snapshot.state = snapshot.state[copy(part, snapshot.state):]
	})
}

// Truncate goes back to n tokens without a snapshot, and reports whether the model allows that.
func (s *Sequence) Truncate(n int) bool {
	if n < s.length && s.Hybrid() {
		return false
	}
	s.length = n
	return true
}
