package model

import (
	"math"
	"slices"

	"github.com/decodebench/decodebench/engine/native/internal/meter"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
)

const (
	// Handing a task to another thread takes about as long as row-wise work on so many values of
	// the residual stream, or as multiplying a row by so many bytes of weights.
	valuesPerTask, bytesPerTask = 1024, 16 << 10
)

// jobs holds the arguments of the parallel loop in progress, so that starting one does not allocate.
type jobs struct {
	rows     rowJob
	products productJob
	norm     norm
	refine   refine
	heads    headJob
}

// A rowStage is work that is done on each row of a batch alone.
type rowStage interface {
	doRow(s *Sequence, row int)
}

type rowJob struct {
	s     *Sequence
	stage rowStage
	tasks int
}

func (s *Sequence) eachRow(stage rowStage) {
	s.rows = rowJob{s, stage, min(len(s.tokens), max(1, len(s.tokens)*s.Width/valuesPerTask))}
	s.pool.Run(s.rows.tasks, &s.rows)
}

func (j *rowJob) Do(task, _ int) {
	rows := len(j.s.tokens)
	for row := task * rows / j.tasks; row < (task+1)*rows/j.tasks; row++ {
		j.stage.doRow(j.s, row)
	}
}

// begin starts a batch, and works out the RoPE angles that all its layers share.
func (s *Sequence) begin(tokens []engine.Token, position int) {
	s.batch = batch{tokens: tokens, position: position}
	for row := range tokens {
		angles := s.angles.Row(row)
		for pair, frequency := range s.frequencies {
			sin, cos := math.Sincos(float64(position+row) * frequency)
			angles[2*pair], angles[2*pair+1] = float32(cos), float32(sin)
		}
	}
}

// embed starts the residual stream.
type embed struct{}

func (embed) doRow(s *Sequence, row int) { s.embedding.lookUp(s.residual.Row(row), s.tokens[row]) }

type norm struct {
	dst     *kernel.Input
	weight  []float32
	pending bool
}

// normalize writes the normed residual to dst, first adding the update to it if one is pending.
func (s *Sequence) normalize(dst *kernel.Input, weight []float32, pending bool) {
	s.norm = norm{dst, weight, pending}
	s.eachRow(&s.norm)
}

func (n *norm) doRow(s *Sequence, row int) {
	if n.pending {
		s.kernels.Add(s.residual.Row(row), s.update.Row(row))
	}
	s.kernels.RMSNorm(n.dst.Row(row), s.residual.Row(row), n.weight, s.Epsilon)
	s.kernels.Seal(n.dst, row)
}

// A product is a matrix and where its outputs go.
type product struct {
	matrix *kernel.Matrix
	out    kernel.Rows
}

// A productJob multiplies one input by several matrices, whose parts it numbers consecutively.
type productJob struct {
	s            *Sequence
	in           *kernel.Input
	refined      bool // whether the sequence has a refined copy of the input
	first, rows  int
	products     []product
	parts, tasks int
}

func (s *Sequence) multiply(in *kernel.Input, products ...product) {
	refined := slices.ContainsFunc(products, func(p product) bool { return p.matrix.WantsRefined() })
	if refined {
		s.refine = refine{in}
		s.eachRow(&s.refine)
	}
	s.multiplyRows(in, 0, len(s.tokens), refined, products...)
}

type refine struct{ in *kernel.Input }

func (r *refine) doRow(s *Sequence, row int) { s.kernels.Refine(s.refined, r.in, row) }

func (s *Sequence) multiplyRows(in *kernel.Input, first, rows int, refined bool, products ...product) {
	j := &s.products
	*j = productJob{s: s, in: in, first: first, rows: rows, refined: refined, products: append(j.products[:0], products...)}
	bytes := 0
	for _, p := range products {
		j.parts += s.kernels.Parts(p.matrix, rows, s.pool.Size())
		bytes += p.matrix.Panels() * p.matrix.PanelBytes()
	}
	j.tasks = min(j.parts, max(1, rows*bytes/bytesPerTask))
	s.pool.Run(j.tasks, j)
}

func (j *productJob) Do(task, worker int) {
	from, to := task*j.parts/j.tasks, (task+1)*j.parts/j.tasks
	for _, p := range j.products {
		parts := j.s.kernels.Parts(p.matrix, j.rows, j.s.pool.Size())
		for part := max(from, 0); part < min(to, parts); part++ {
			if j.refined && p.matrix.WantsRefined() {
				j.s.kernels.MulRefined(p.out, j.s.refined, j.rows, p.matrix, part, parts, worker)
			} else {
				j.s.kernels.MulMatrix(p.out, j.in, j.first, j.rows, p.matrix, part, parts)
			}
		}
		from, to = from-parts, to-parts
	}
}

// score multiplies hidden rows by the parts of an output matrix, which make so many logits in all.
// No later layer magnifies their error, so the input is never refined.
func (s *Sequence) score(first, rows, outputs int, parts ...product) kernel.Rows {
	defer s.pool.Meter.Enter(s.pool.Meter.Enter(meter.OutputHead))
	s.multiplyRows(&s.hidden, first, rows, false, parts...)
	for row := range rows {
		padding := s.logits.Row(row)[outputs:kernel.Padded(outputs)]
		for i := range padding {
			padding[i] = float32(math.Inf(-1))
		}
	}
	return s.logits
}
