// Package model runs the llama, qwen2, qwen3 and qwen35 architectures.
//
// A [Model] is weights, and is never written after loading. A [Sequence] is everything that
// changes: the caches of one run of tokens, and the scratch space to extend it.
package model

import (
	"fmt"
	"math"

	"github.com/decodebench/decodebench/engine/native/internal/meter"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
)

// A Model is a loaded network. It reads from its file, which must stay open.
type Model struct {
	shape.Shape

	embedding   table
	roundings   kernel.Rounding // that the matrices need of their inputs
	blocks      []block
	head        head
	mtp         *mtp      // nil unless asked for
	frequencies []float64 // of RoPE, in radians per position
}

// A head turns hidden states into logits.
type head struct {
	norm   []float32
	output *kernel.Matrix
}

// A block is a token mixer and a feed-forward network, each added to the residual stream.
type block struct {
	mixerNorm, feedForwardNorm []float32
	mixer                      mixer
	gate, up, down             *kernel.Matrix
}

// A mixer reads the normed rows of a sequence's batch and writes its update rows.
type mixer interface {
	forward(s *Sequence)
	operation() meter.Operation
}

// Load prepares the weights of a file that has passed [Check], with its MTP block if withMTP.
func Load(file *gguf.File, s shape.Shape, withMTP bool) *Model {
	l := &loader{file: file, shape: s}
	m := &Model{Shape: s, embedding: table{mapped: l.tensor("token_embd.weight")}}
	m.head = head{l.vector("output_norm.weight"), l.matrix("output.weight")}
	if m.head.output == nil { // tied to the embedding
		m.head.output = l.matrix("token_embd.weight")
		m.embedding = table{packed: m.head.output}
	}
	for layer := range s.Layers {
		m.blocks = append(m.blocks, l.block(layer))
	}
	if withMTP {
		m.mtp = l.mtp(m)
	}
	m.roundings = l.packer.Pack(file.Evict) // or the weights would be resident twice
	l.prefix = ""
	divisors := l.vector("rope_freqs.weight")
	for pair := range s.Rotary / 2 {
		frequency := math.Pow(float64(s.RopeBase), -2*float64(pair)/float64(s.Rotary))
		if divisors != nil {
			frequency /= float64(divisors[pair])
		}
		m.frequencies = append(m.frequencies, frequency)
	}
	return m
}

// A loader finds tensors under a prefix. Those that the file lacks are optional, and come as nil.
type loader struct {
	file              *gguf.File
	shape             shape.Shape
	prefix            string
	packer            kernel.Packer
	caches, deltaNets int // layers of each kind so far
}

func (l *loader) tensor(name string) gguf.Tensor {
	t, _ := l.file.Tensor(l.prefix + name)
	return t
}

func (l *loader) vector(name string) []float32 {
	t := l.tensor(name)
	if t.Data == nil {
		return nil
	}
	values := make([]float32, t.Values())
	t.Type.Decode(values, t.Data)
	return values
}

func (l *loader) matrix(name string) *kernel.Matrix {
	t := l.tensor(name)
	if t.Data == nil {
		return nil
	}
	return l.packer.Add(t)
}

func (l *loader) block(layer int) block {
	l.prefix = fmt.Sprintf("blk.%d.", layer)
	b := block{
		mixerNorm: l.vector("attn_norm.weight"), feedForwardNorm: l.vector(l.shape.FeedForwardNorm()),
		gate: l.matrix("ffn_gate.weight"), up: l.matrix("ffn_up.weight"), down: l.matrix("ffn_down.weight"),
	}
	if l.shape.IsAttention(layer) {
		b.mixer = l.attention()
	} else {
		b.mixer = l.deltaNet()
	}
	return b
}

// forward runs the block on the batch. Its last update is left pending, for the next norm to add
// to the residual in the same sweep; pending says that the block before left one. The meter is
// left at the feed-forward.
func (b *block) forward(s *Sequence, pending bool) {
	s.pool.Meter.Enter(b.mixer.operation())
	s.normalize(&s.normed, b.mixerNorm, pending)
	b.mixer.forward(s)
	s.pool.Meter.Enter(meter.FeedForward)
	s.normalize(&s.normed, b.feedForwardNorm, true)
	s.multiply(&s.normed, product{b.gate, s.gate}, product{b.up, s.activation.Rows})
	s.eachRow(b)
	s.multiply(&s.activation, product{b.down, s.update})
}

// doRow is the activation, SwiGLU.
func (b *block) doRow(s *Sequence, row int) {
	gate, up := s.gate.Row(row), s.activation.Row(row)
	s.kernels.Gate(gate, gate, gate)
	s.kernels.Mul(up, up, gate, 1)
	s.kernels.Seal(&s.activation, row)
}

// A table is an embedding. One that is also the output matrix is read from there, so that the file's
// copy need not be resident.
type table struct {
	mapped gguf.Tensor
	packed *kernel.Matrix
}

func (t *table) lookUp(dst []float32, token engine.Token) {
	if t.packed != nil {
		t.packed.Row(dst, int(token))
		return
	}
	t.mapped.Type.Decode(dst, t.mapped.Data[int(token)*t.mapped.Type.Bytes(len(dst)):])
}
