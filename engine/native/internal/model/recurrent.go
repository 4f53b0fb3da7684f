package model

import (
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/internal/shape"
)

// recurrent is one DeltaNet layer's part of a sequence.
//
// A tentative pass advances the states by its first token only, which is always kept. For the
// others it works on a scrap of state that stays in cache, and notes what they would change. The
// next pass, which must read the states anyway, first replays those that were kept. So rolling back
// moves no memory, and a layer has one state whatever the draft depth.
type recurrent struct {
	// inputs has a row for each vector of the convolution: its past, and then the tokens tried.
	inputs kernel.Rows
	states kernel.Rows // for each value head, StateSize × StateSize
	tried  kernel.Rows // for each value head and token of the window, a key and a value
	steps  []step      // likewise
}

// A step is how much a token keeps of a state, and how strongly it writes to it.
type step struct{ decay, beta float32 }

func newRecurrent(s shape.Shape, window int) *recurrent {
	return &recurrent{
		inputs: kernel.NewRows(s.ConvChannels()/s.StateSize, (s.ConvKernel-1+window)*s.StateSize),
		states: kernel.AllocateRows(s.ValueHeads, s.StateSize*s.StateSize),
		tried:  kernel.NewRows(s.ValueHeads*window, 2*s.StateSize),
		steps:  make([]step, s.ValueHeads*window),
	}
}

// advance runs the delta rule over the batch for one head. It takes a panel of the state through
// every token, since a panel fits in the nearest cache.
func (r *recurrent) advance(s *Sequence, head int, steps []step, w *headScratch) {
	size := s.StateSize
	for first := 0; first < size; first += kernel.Width {
		state := r.catchUp(s, head, first, w)
		for row, step := range steps {
			next := state
			if s.tentative && row > 0 {
				next = w.panel
			}
			s.kernels.DeltaStep(next, state, s.deltaNet.mixed.Row(row)[head*size+first:],
				w.queries.Row(row), w.keys.Row(row), w.values.Row(row)[first:][:kernel.Width], step.decay, step.beta)
			state = next
		}
	}
	for row := 1; s.tentative && row < len(steps); row++ {
		at := head*s.options.Window + row
		copy(r.tried.Row(at), w.keys.Row(row))
		copy(r.tried.Row(at)[size:], w.values.Row(row))
		r.steps[at] = steps[row]
	}
}

// catchUp replays the kept tokens on the panel of a head's state that starts at first, and returns it.
func (r *recurrent) catchUp(s *Sequence, head, first int, w *headScratch) []float32 {
	size := s.StateSize
	state := r.states.Row(head)[first*size:]
	for row := 1; row < s.kept; row++ {
		at := head*s.options.Window + row
		key, value := r.tried.Row(at)[:size], r.tried.Row(at)[size+first:][:kernel.Width]
		s.kernels.DeltaStep(state, state, w.unused, key, key, value, r.steps[at].decay, r.steps[at].beta)
	}
	return state
}

// settle brings every layer up to date without waiting for the next pass.
func (s *Sequence) settle() {
	for _, r := range s.recurrent {
		for vector := range s.ConvChannels() / s.StateSize {
			copy(r.inputs.Row(vector), r.inputs.Row(vector)[s.kept*s.StateSize:])
		}
		for head := range s.ValueHeads {
			for first := 0; first < s.StateSize; first += kernel.Width {
				r.catchUp(s, head, first, &s.deltaNet.workers[0])
			}
		}
	}
	s.kept = 0
}
