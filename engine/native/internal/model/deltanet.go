package model

import (
	"math"

	"github.com/decodebench/decodebench/engine/native/internal/meter"

	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/internal/shape"
)

// deltaNet is a Gated DeltaNet layer: a short causal convolution, then a recurrent state.
type deltaNet struct {
	index                          int // among the sequence's recurrent layers
	qkv, gate, alpha, beta, output *kernel.Matrix
	taps                           kernel.Rows // ConvKernel × ConvChannels, the oldest input's first
	rate, stepBias                 []float32   // ValueHeads
	norm                           []float32   // StateSize
}

// recurrent is one DeltaNet layer's part of a sequence.
type recurrent struct {
	// inputs has the convolution's past rows, and after them the rows of the batch.
	inputs kernel.Rows
	past   int
	// states has Window slots of ValueHeads × StateSize × StateSize. A tentative pass leaves the
	// state after each token in the next slot round, so rolling back is choosing one.
	states kernel.Rows
}

func newRecurrent(s shape.Shape, window int) *recurrent {
	return &recurrent{
		inputs: kernel.NewRows(s.ConvKernel-1+BatchSize, s.ConvChannels()),
		past:   s.ConvKernel - 1,
		states: kernel.NewRows(window, s.ValueHeads*s.StateSize*s.StateSize),
	}
}

func (r *recurrent) history() []float32 { return r.inputs.Data[:r.past*r.inputs.Stride] }

// keep makes the first n rows of the batch part of the convolution's past.
func (r *recurrent) keep(n int) { copy(r.history(), r.inputs.From(n, 0).Data) }

type deltaNetScratch struct {
	convolved   kernel.Rows  // ConvChannels: queries, keys, values
	gate        kernel.Rows  // ValueHeads × StateSize
	decay, beta kernel.Rows  // ValueHeads
	mixed       kernel.Input // ValueHeads × StateSize
}

func newDeltaNetScratch(s shape.Shape) deltaNetScratch {
	return deltaNetScratch{
		convolved: kernel.NewRows(BatchSize, s.ConvChannels()),
		gate:      kernel.NewRows(BatchSize, s.ValueHeads*s.StateSize),
		decay:     kernel.NewRows(BatchSize, s.ValueHeads),
		beta:      kernel.NewRows(BatchSize, s.ValueHeads),
		mixed:     kernel.NewInput(BatchSize, s.ValueHeads*s.StateSize),
	}
}

func (l *loader) deltaNet() *deltaNet {
	d := &deltaNet{
		index: l.deltaNets,
		qkv:   l.matrix("attn_qkv.weight"), gate: l.matrix("attn_gate.weight"),
		alpha: l.matrix("ssm_alpha.weight"), beta: l.matrix("ssm_beta.weight"), output: l.matrix("ssm_out.weight"),
		taps: kernel.NewRows(l.shape.ConvKernel, l.shape.ConvChannels()),
		rate: l.vector("ssm_a"), stepBias: l.vector("ssm_dt.bias"), norm: l.vector("ssm_norm.weight"),
	}
	for i, weight := range l.vector("ssm_conv1d.weight") {
		d.taps.Row(i % l.shape.ConvKernel)[i/l.shape.ConvKernel] = weight
	}
	l.deltaNets++
	return d
}

func (*deltaNet) operation() meter.Operation { return meter.DeltaNet }

func (d *deltaNet) forward(s *Sequence) {
	t, r := &s.deltaNet, s.recurrent[d.index]
	s.multiply(&s.normed, product{d.qkv, r.inputs.From(r.past, 0)}, product{d.gate, t.gate},
		product{d.alpha, t.decay}, product{d.beta, t.beta})
	s.eachRow((*convolve)(d))
	s.heads = headJob{s, r}
	s.pool.Run(s.ValueHeads, &s.heads)
	s.eachRow((*gateDeltaNet)(d))
	s.multiply(&t.mixed, product{d.output, s.update})
}

// convolve readies a row for the delta rule: unit queries and keys, values, decay and beta.
type convolve deltaNet

func (d *convolve) doRow(s *Sequence, row int) {
	t, inputs := &s.deltaNet, s.recurrent[d.index].inputs
	out := t.convolved.Row(row)
	s.kernels.Mul(out, inputs.Row(row), d.taps.Row(0), 1)
	for tap := 1; tap < s.ConvKernel; tap++ {
		s.kernels.MulAdd(out, inputs.Row(row+tap), d.taps.Row(tap))
	}
	s.kernels.Gate(out, out, out)
	for head := range 2 * s.KeyHeads {
		vector := out[head*s.StateSize:][:s.StateSize]
		squares := s.kernels.SumSquares(vector) + s.Epsilon
		if head < s.KeyHeads {
			squares *= float32(s.StateSize) // a query is also scaled, as in attention
		}
		s.kernels.Scale(vector, float32(1/math.Sqrt(float64(squares))))
	}
	decay, beta := t.decay.Row(row), t.beta.Row(row)
	for head, rate := range d.rate {
		decay[head] = float32(math.Exp(float64(rate) * softplus(float64(decay[head]+d.stepBias[head]))))
		beta[head] = float32(1 / (1 + math.Exp(float64(-beta[head]))))
	}
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// A headJob runs the delta rule over the batch, a value head to a task.
type headJob struct {
	s *Sequence
	r *recurrent
}

func (j *headJob) Do(head, _ int) {
	s, t, size := j.s, &j.s.deltaNet, j.s.StateSize
	keyHead := head % s.KeyHeads // GGUF tiles the key heads, where the original checkpoints group them
	state := j.r.states.Row(s.slot)[head*size*size:]
	for row := range s.tokens {
		next := state
		if s.tentative {
			next = j.r.states.Row((s.slot + row) % s.options.Window)[head*size*size:]
		}
		qkv := t.convolved.Row(row)
		s.kernels.DeltaStep(next, state, t.mixed.Row(row)[head*size:],
			qkv[keyHead*size:], qkv[(s.KeyHeads+keyHead)*size:][:size], qkv[(2*s.KeyHeads+head)*size:][:size],
			t.decay.Row(row)[head], t.beta.Row(row)[head])
		state = next
	}
}

type gateDeltaNet deltaNet

func (d *gateDeltaNet) doRow(s *Sequence, row int) {
	mixed, gate := s.deltaNet.mixed.Row(row), s.deltaNet.gate.Row(row)
	for head := range s.ValueHeads {
		vector := mixed[head*s.StateSize:][:s.StateSize]
		s.kernels.RMSNorm(vector, vector, d.norm, s.Epsilon)
	}
	s.kernels.Gate(gate, gate, gate)
	s.kernels.Mul(mixed, mixed, gate, 1)
	s.kernels.Seal(&s.deltaNet.mixed, row)
}
