package model

import (
	"math"

	"github.com/decodebench/decodebench/engine/native/internal/meter"

	"github.com/decodebench/decodebench/engine/native/internal/kernel"
)

// deltaNet is a Gated DeltaNet layer: a short causal convolution, then a recurrent state. The
// convolution's channels are vectors of StateSize: each key head's query, their keys, and each
// value head's value.
type deltaNet struct {
	index                          int // among the sequence's recurrent layers
	qkv, gate, alpha, beta, output *kernel.Matrix
	taps                           kernel.Rows // for each vector, ConvKernel × StateSize, the oldest input's first
	rate, stepBias                 []float32   // ValueHeads
	norm                           []float32   // StateSize
}

type deltaNetScratch struct {
	projected   kernel.Rows  // ConvChannels: queries, keys, values
	gate        kernel.Rows  // ValueHeads × StateSize
	decay, beta kernel.Rows  // ValueHeads
	mixed       kernel.Input // ValueHeads × StateSize
	workers     []headScratch
}

// headScratch has a row of StateSize for each token, but for the last two.
type headScratch struct {
	inputs                kernel.Rows // of the convolution, after its past
	queries, keys, values kernel.Rows
	panel                 []float32 // of a state that is only tried
	unused                []float32 // one panel's outputs
}

func newDeltaNetScratch(s *Sequence) deltaNetScratch {
	rows := func(size int) kernel.Rows { return kernel.NewRows(BatchSize, size) }
	t := deltaNetScratch{
		projected: rows(s.ConvChannels()), gate: rows(s.ValueHeads * s.StateSize),
		decay: rows(s.ValueHeads), beta: rows(s.ValueHeads), mixed: s.newInput(s.ValueHeads * s.StateSize),
	}
	for range s.pool.Size() {
		t.workers = append(t.workers, headScratch{
			kernel.NewRows(s.ConvKernel+BatchSize, s.StateSize), rows(s.StateSize), rows(s.StateSize), rows(s.StateSize),
			kernel.AllocateRows(s.StateSize, kernel.Width).Data, make([]float32, kernel.Width),
		})
	}
	return t
}

func (l *loader) deltaNet() *deltaNet {
	size, taps := l.shape.StateSize, l.shape.ConvKernel
	d := &deltaNet{
		index: l.deltaNets,
		qkv:   l.matrix("attn_qkv.weight"), gate: l.matrix("attn_gate.weight"),
		alpha: l.matrix("ssm_alpha.weight"), beta: l.matrix("ssm_beta.weight"), output: l.matrix("ssm_out.weight"),
		taps: kernel.NewRows(l.shape.ConvChannels()/size, taps*size),
		rate: l.vector("ssm_a"), stepBias: l.vector("ssm_dt.bias"), norm: l.vector("ssm_norm.weight"),
	}
	for i, weight := range l.vector("ssm_conv1d.weight") {
		channel := i / taps
		d.taps.Row(channel / size)[i%taps*size+channel%size] = weight
	}
	l.deltaNets++
	return d
}

func (*deltaNet) operation() meter.Operation { return meter.DeltaNet }

func (d *deltaNet) forward(s *Sequence) {
	t := &s.deltaNet
	s.multiply(&s.normed, product{d.qkv, t.projected}, product{d.gate, t.gate}, product{d.alpha, t.decay}, product{d.beta, t.beta})
	s.heads = headJob{s, d, s.recurrent[d.index]}
	s.pool.Run(s.KeyHeads, &s.heads)
	s.eachRow(d)
	s.multiply(&t.mixed, product{d.output, s.update})
}

func (*deltaNet) doRow(s *Sequence, row int) { s.kernels.Seal(&s.deltaNet.mixed, row) }

// A headJob is all that lies between the layer's products. A task is a key head and its value heads.
type headJob struct {
	s *Sequence
	*deltaNet
	r *recurrent
}

func (j *headJob) Do(keyHead, worker int) {
	s, t := j.s, &j.s.deltaNet
	w := &t.workers[worker]
	j.convolve(w.queries, keyHead, w)
	j.convolve(w.keys, s.KeyHeads+keyHead, w)
	for row := range s.tokens {
		j.toUnit(w.queries.Row(row), float32(s.StateSize)) // a query is also scaled, as in attention
		j.toUnit(w.keys.Row(row), 1)
	}
	// GGUF tiles the key heads, where the original checkpoints group them.
	for head := keyHead; head < s.ValueHeads; head += s.KeyHeads {
		j.convolve(w.values, 2*s.KeyHeads+head, w)
		var steps [BatchSize]step
		for row := range s.tokens {
			decay := math.Exp(float64(j.rate[head]) * softplus(float64(t.decay.Row(row)[head]+j.stepBias[head])))
			steps[row] = step{float32(decay), float32(1 / (1 + math.Exp(float64(-t.beta.Row(row)[head]))))}
		}
		j.r.advance(s, head, steps[:len(s.tokens)], w)
		for row := range s.tokens {
			mixed, gate := t.mixed.Row(row)[head*s.StateSize:][:s.StateSize], t.gate.Row(row)[head*s.StateSize:][:s.StateSize]
			s.kernels.RMSNorm(mixed, mixed, j.norm, s.Epsilon)
			s.kernels.Gate(gate, gate, gate)
			s.kernels.Mul(mixed, mixed, gate, 1)
		}
	}
}

// convolve sets out to one vector of every token, convolved and through SiLU.
func (j *headJob) convolve(out kernel.Rows, vector int, w *headScratch) {
	s, size, past := j.s, j.s.StateSize, j.s.ConvKernel-1
	saved, taps := j.r.inputs.Row(vector), j.taps.Row(vector)
	copy(w.inputs.Data, saved[s.kept*size:][:past*size])
	for row := range s.tokens {
		copy(w.inputs.Row(past+row), s.deltaNet.projected.Row(row)[vector*size:])
	}
	for row := range s.tokens {
		s.kernels.Mul(out.Row(row), w.inputs.Row(row), taps, 1)
		for tap := 1; tap <= past; tap++ {
			s.kernels.MulAdd(out.Row(row), w.inputs.Row(row+tap), taps[tap*size:])
		}
	}
	all, inputs := out.Data[:len(s.tokens)*size], w.inputs.Data[:(past+len(s.tokens))*size]
	s.kernels.Gate(all, all, all)
	if !s.tentative {
		inputs = inputs[len(all):]
	}
	copy(saved, inputs)
}

// toUnit divides x by its length, and by the root of also.
func (j *headJob) toUnit(x []float32, also float32) {
	j.s.kernels.Scale(x, float32(1/math.Sqrt(float64((j.s.kernels.SumSquares(x)+j.s.Epsilon)*also))))
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
