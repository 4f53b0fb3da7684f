package model

import (
	"math"

	"github.com/decodebench/decodebench/engine/native/internal/meter"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
)

const (
	// rowsPerTask keeps the row-wise work of a decode step on one thread.
	rowsPerTask = 8
	// tasksPerThread leaves tasks for the others to take when one thread is held up.
	tasksPerThread = 4
)

// jobs holds the arguments of the parallel loop in progress, so that starting one does not allocate.
type jobs struct {
	rows     rowJob
	products productJob
	norm     norm
	heads    headJob
}

// A rowStage is work that is done on each row of a batch alone.
type rowStage interface {
	doRow(s *Sequence, row int)
}

type rowJob struct {
	s     *Sequence
	stage rowStage
}

func (s *Sequence) eachRow(stage rowStage) {
	s.rows = rowJob{s, stage}
	s.pool.Run((len(s.tokens)+rowsPerTask-1)/rowsPerTask, &s.rows)
}

func (j *rowJob) Do(task, _ int) {
	for row := task * rowsPerTask; row < min((task+1)*rowsPerTask, len(j.s.tokens)); row++ {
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

func (embed) doRow(s *Sequence, row int) { lookUp(s.residual.Row(row), &s.embedding, s.tokens[row]) }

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

// A productJob multiplies one input by several matrices, whose panels it numbers consecutively.
type productJob struct {
	s             *Sequence
	in            *kernel.Input
	first, rows   int
	products      []product
	panels, tasks int
}

func (s *Sequence) multiply(in *kernel.Input, products ...product) {
	s.multiplyRows(in, 0, len(s.tokens), products...)
}

func (s *Sequence) multiplyRows(in *kernel.Input, first, rows int, products ...product) {
	j := &s.products
	*j = productJob{s: s, in: in, first: first, rows: rows, products: append(j.products[:0], products...)}
	for _, p := range products {
		j.panels += p.matrix.Panels()
	}
	j.tasks = min(j.panels, tasksPerThread*s.pool.Size())
	s.pool.Run(j.tasks, j)
}

func (j *productJob) Do(task, worker int) {
	from, to := task*j.panels/j.tasks, (task+1)*j.panels/j.tasks
	for _, p := range j.products {
		for panel := max(from, 0); panel < min(to, p.matrix.Panels()); panel++ {
			j.s.kernels.MulMatrix(p.out, j.in, j.first, j.rows, p.matrix, panel, j.s.panels[worker])
		}
		from, to = from-p.matrix.Panels(), to-p.matrix.Panels()
	}
}

func (s *Sequence) score(output *kernel.Matrix, in *kernel.Input, first, rows int) kernel.Rows {
	defer s.pool.Meter.Enter(s.pool.Meter.Enter(meter.OutputHead))
	s.multiplyRows(in, first, rows, product{output, s.logits})
	for row := range rows {
		padding := s.logits.Row(row)[s.Vocabulary:]
		for i := range padding {
			padding[i] = float32(math.Inf(-1))
		}
	}
	return s.logits
}
