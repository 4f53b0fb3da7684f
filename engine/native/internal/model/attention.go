package model

import (
	"math"

	"github.com/decodebench/decodebench/engine/native/internal/meter"

	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/kvcache"
	"github.com/decodebench/decodebench/internal/shape"
)

// attention is grouped-query attention with RoPE. In a hybrid model its output is gated.
type attention struct {
	cache                         int // index among the sequence's caches
	query, key, value, output     *kernel.Matrix
	queryBias, keyBias, valueBias []float32 // qwen2 only
	queryNorm, keyNorm            []float32 // qwen3 and qwen35 only
}

type attentionScratch struct {
	projected    kernel.Rows  // Heads × QueryStride
	queries      kernel.Rows  // Heads × HeadSize
	keys, values kernel.Rows  // KVHeads × HeadSize
	mixed        kernel.Input // Heads × HeadSize
	writers      []*kvcache.Writer
}

func newAttentionScratch(s *Sequence) attentionScratch {
	t := attentionScratch{
		projected: kernel.NewRows(BatchSize, s.Heads*s.QueryStride()),
		queries:   kernel.NewRows(BatchSize, s.Heads*s.HeadSize),
		keys:      kernel.NewRows(BatchSize, s.KVHeads*s.HeadSize),
		values:    kernel.NewRows(BatchSize, s.KVHeads*s.HeadSize),
		mixed:     s.newInput(s.Heads * s.HeadSize),
	}
	for i := 0; i < BatchSize && len(s.caches) > 0; i++ {
		t.writers = append(t.writers, kvcache.NewWriter(s.kernels, s.caches[0]))
	}
	return t
}

func (l *loader) attention() *attention {
	l.caches++
	return &attention{
		cache: l.caches - 1,
		query: l.matrix("attn_q.weight"), key: l.matrix("attn_k.weight"), value: l.matrix("attn_v.weight"),
		output:    l.matrix("attn_output.weight"),
		queryBias: l.vector("attn_q.bias"), keyBias: l.vector("attn_k.bias"), valueBias: l.vector("attn_v.bias"),
		queryNorm: l.vector("attn_q_norm.weight"), keyNorm: l.vector("attn_k_norm.weight"),
	}
}

func (*attention) operation() meter.Operation { return meter.Attention }

func (a *attention) forward(s *Sequence) {
	t := &s.attention
	s.multiply(&s.normed, product{a.query, t.projected}, product{a.key, t.keys}, product{a.value, t.values})
	s.eachRow((*prepareHeads)(a))
	s.attender.Attend(t.mixed.Rows, t.queries, s.caches[a.cache], s.position, len(s.tokens))
	s.eachRow(gateAttention{})
	s.multiply(&t.mixed, product{a.output, s.update})
}

// store caches the batch's keys and values, and computes nothing else.
func (a *attention) store(s *Sequence) {
	s.multiply(&s.normed, product{a.key, s.attention.keys}, product{a.value, s.attention.values})
	s.eachRow((*storeKV)(a))
}

type storeKV attention

func (a *storeKV) doRow(s *Sequence, row int) {
	keys, values := s.attention.keys.Row(row), s.attention.values.Row(row)
	if a.keyBias != nil {
		s.kernels.Add(keys, a.keyBias)
		s.kernels.Add(values, a.valueBias)
	}
	for head := range s.KVHeads {
		s.place(keys[head*s.HeadSize:][:s.HeadSize], a.keyNorm, row)
	}
	s.attention.writers[row].Store(s.caches[a.cache], s.position+row, keys, values)
}

// prepareHeads stores a row's keys and values, and readies its queries.
type prepareHeads attention

func (a *prepareHeads) doRow(s *Sequence, row int) {
	(*storeKV)(a).doRow(s, row)
	projected, queries := s.attention.projected.Row(row), s.attention.queries.Row(row)
	if a.queryBias != nil {
		s.kernels.Add(projected, a.queryBias)
	}
	for head := range s.Heads {
		query := queries[head*s.HeadSize:][:s.HeadSize]
		copy(query, projected[head*s.QueryStride():])
		s.place(query, a.queryNorm, row)
	}
	s.kernels.Scale(queries, float32(1/math.Sqrt(float64(s.HeadSize))))
}

// place norms one head, where the model does, and turns it to its row's position.
func (s *Sequence) place(head, norm []float32, row int) {
	if norm != nil {
		s.kernels.RMSNorm(head, head, norm, s.Epsilon)
	}
	// llama files pair neighbouring dimensions; the others pair the two halves.
	step, partner := 1, s.Rotary/2
	if s.Architecture == shape.Llama {
		step, partner = 2, 1
	}
	angles := s.angles.Row(row)
	for pair := range s.Rotary / 2 {
		cos, sin := angles[2*pair], angles[2*pair+1]
		x, y := head[pair*step], head[pair*step+partner]
		head[pair*step], head[pair*step+partner] = x*cos-y*sin, x*sin+y*cos
	}
}

type gateAttention struct{}

func (gateAttention) doRow(s *Sequence, row int) {
	t := &s.attention
	if s.Hybrid() {
		for head := range s.Heads {
			mixed := t.mixed.Row(row)[head*s.HeadSize:][:s.HeadSize]
			s.kernels.Gate(mixed, mixed, t.projected.Row(row)[head*s.QueryStride()+s.HeadSize:])
		}
	}
	s.kernels.Seal(&t.mixed, row)
}
