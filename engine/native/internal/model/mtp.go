package model

import (
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/meter"
)

// mtp is the multi-token prediction block. At each position it takes that token and the normed
// hidden state from the position before, and predicts the next token.
type mtp struct {
	embedding             table
	tokenNorm, hiddenNorm []float32
	join                  *kernel.Matrix
	block                 block
	attention             *attention
	head                  head
	special               []engine.Token
}

func (l *loader) mtp(trunk *Model) *mtp {
	m := &mtp{block: l.block(l.shape.Layers), embedding: trunk.embedding, head: trunk.head, special: specialTokens(l.file.Metadata)}
	m.attention = m.block.mixer.(*attention)
	m.tokenNorm, m.hiddenNorm = l.vector("nextn.enorm.weight"), l.vector("nextn.hnorm.weight")
	m.join = l.matrix("nextn.eh_proj.weight")
	if own := l.tensor("nextn.embed_tokens.weight"); own.Data != nil {
		m.embedding = table{mapped: own}
	}
	if own := l.vector("nextn.shared_head_norm.weight"); own != nil {
		m.head.norm = own
	}
	if own := l.matrix("nextn.shared_head_head.weight"); own != nil {
		m.head.output = own
	}
	return m
}

// absorb caches the batch's keys and values from the trunk's true hidden states, over whatever
// drafting left at those positions.
func (m *mtp) absorb(s *Sequence) {
	s.eachRow(m)
	s.multiply(&s.joined, product{m.join, s.residual})
	s.normalize(&s.normed, m.block.mixerNorm, false)
	m.attention.store(s)
}

func (m *mtp) doRow(s *Sequence, row int) {
	before := s.lastHidden
	if row > 0 {
		before = s.hidden.Row(row - 1)
	}
	m.joinRow(s, row, before)
}

func (m *mtp) joinRow(s *Sequence, row int, before []float32) {
	token, hidden := s.joined.Row(row)[:s.Width], s.joined.Row(row)[s.Width:]
	m.embedding.lookUp(token, s.tokens[row])
	s.kernels.RMSNorm(token, token, m.tokenNorm, s.Epsilon)
	s.kernels.RMSNorm(hidden, before, m.hiddenNorm, s.Epsilon)
	s.kernels.Seal(&s.joined, row)
}

// Draft fills window[1:] with the MTP block's greedy guesses at what follows window[0], the next
// token of the sequence. What the sequence holds does not change.
func (s *Sequence) Draft(window []engine.Token) error {
	if err := s.Room(s.length + len(window)); err != nil {
		return err
	}
	m, before := s.mtp, s.lastHidden
	s.shortlist.see(window[:1], s.length)
	for i := range len(window) - 1 {
		s.begin(window[i:i+1], s.length+i)
		m.joinRow(s, 0, before)
		s.multiply(&s.joined, product{m.join, s.residual})
		m.block.forward(s, false)
		s.pool.Meter.Enter(meter.Other)
		s.normalize(&s.hidden, m.head.norm, true)
		window[i+1] = s.shortlist.likeliest(s)
		before = s.hidden.Row(0)
	}
	return nil
}
