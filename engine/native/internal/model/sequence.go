package model

import (
	"fmt"

	"github.com/decodebench/decodebench/engine/native/internal/meter"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/kvcache"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
	"github.com/decodebench/decodebench/internal/gguf"
)

// BatchSize is the most tokens that one pass takes.
const BatchSize = 128

// Options size a sequence.
type Options struct {
	Positions int // to make room for
	// Window is the most tokens that a pass can try and score: the draft depth plus one.
	Window int
	KVType gguf.Type
}

// A Sequence is the state of a model after some tokens. None of its methods allocates but Snapshot.
type Sequence struct {
	*Model
	options  Options
	kernels  *kernel.Set
	pool     *pool.Pool
	attender *kvcache.Attender

	// length is the number of tokens held. The caches, the recurrent state and lastHidden all
	// stand after exactly that many.
	length     int
	caches     []*kvcache.Cache // one for each attention layer, then the MTP block's
	recurrent  []*recurrent
	kept       int        // tokens of a tentative pass that the recurrent layers have yet to catch up with
	shortlist  *shortlist // nil without an MTP block
	lastHidden []float32  // the trunk's normed output for the last token; zeros before the first

	batch
	scratch
	jobs
}

// A batch is the pass in progress.
type batch struct {
	tokens    []engine.Token
	position  int  // of the first token
	tentative bool // whether tokens after the first may be dropped
}

// scratch has a row for each token of a batch, of the width noted.
type scratch struct {
	residual, update kernel.Rows     // Width
	normed           kernel.Input    // Width: the input of the next products
	hidden           kernel.Input    // Width: the trunk's normed output
	gate             kernel.Rows     // FeedForward
	activation       kernel.Input    // FeedForward
	angles           kernel.Rows     // Rotary: a cosine and a sine for each pair
	logits           kernel.Rows     // Vocabulary, for Window rows only
	refined          *kernel.Refined // any product's input
	attention        attentionScratch
	deltaNet         deltaNetScratch
	joined           kernel.Input // 2·Width: the MTP block's input
}

// NewSequence returns an empty sequence. Every buffer is sized from m and options.
func NewSequence(m *Model, kernels *kernel.Set, p *pool.Pool, options Options) *Sequence {
	s := &Sequence{Model: m, options: options, kernels: kernels, pool: p, lastHidden: make([]float32, m.Width)}
	s.attender = kvcache.NewAttender(kernels, p, m.Heads, m.KVHeads, m.HeadSize, options.Positions, options.Window)
	caches := m.AttentionLayers()
	if m.mtp != nil {
		caches++
		s.joined = s.newInput(2 * m.Width)
		s.DraftFrom(LikelyTokens, SeenTokens)
	}
	for range caches {
		s.caches = append(s.caches, kvcache.New(options.KVType, m.KVHeads, m.HeadSize, options.Positions))
	}
	for range m.Layers - m.AttentionLayers() {
		s.recurrent = append(s.recurrent, newRecurrent(m.Shape, options.Window))
	}
	s.residual, s.update = kernel.NewRows(BatchSize, m.Width), kernel.NewRows(BatchSize, m.Width)
	s.normed, s.hidden = s.newInput(m.Width), s.newInput(m.Width)
	s.gate, s.activation = kernel.NewRows(BatchSize, m.FeedForward), s.newInput(m.FeedForward)
	s.angles, s.logits = kernel.NewRows(BatchSize, m.Rotary), kernel.NewRows(options.Window, m.Vocabulary)
	s.refined = kernel.NewRefined(BatchSize, widestInput(m.Shape), p.Size())
	s.attention, s.deltaNet = newAttentionScratch(s), newDeltaNetScratch(s)
	return s
}

func (s *Sequence) newInput(size int) kernel.Input {
	return kernel.NewInput(BatchSize, size, s.roundings)
}

// Len returns the number of tokens held.
func (s *Sequence) Len() int { return s.length }

// Room returns an error unless the sequence can hold n tokens in all.
func (s *Sequence) Room(n int) error {
	if n > s.options.Positions {
		return fmt.Errorf("%d tokens do not fit in the allocated context of %d", n, s.options.Positions)
	}
	return nil
}

// Append adds up to BatchSize tokens.
func (s *Sequence) Append(tokens []engine.Token) error {
	if err := s.forward(tokens, false); err != nil {
		return err
	}
	s.Keep(len(tokens))
	return nil
}

// Try runs up to Window tokens without adding them. Keep must follow.
func (s *Sequence) Try(tokens []engine.Token) error { return s.forward(tokens, len(tokens) > 1) }

func (s *Sequence) forward(tokens []engine.Token, tentative bool) error {
	if err := s.Room(s.length + len(tokens)); err != nil {
		return err
	}
	s.begin(tokens, s.length)
	s.tentative = tentative
	s.eachRow(embed{})
	for i := range s.blocks {
		s.blocks[i].forward(s, i > 0)
	}
	s.pool.Meter.Enter(meter.Other)
	s.normalize(&s.hidden, s.head.norm, true)
	return nil
}

// Keep adds the first n tokens of the last pass, at least one, and forgets the rest.
func (s *Sequence) Keep(n int) {
	s.pool.Meter.Begin(meter.Rollback, meter.Other)
	if s.kept = 0; s.tentative {
		s.kept = n
	}
	if s.mtp != nil {
		s.pool.Meter.Begin(meter.Draft, meter.Attention)
		s.tokens = s.tokens[:n]
		s.shortlist.see(s.tokens, s.length)
		s.mtp.absorb(s)
	}
	copy(s.lastHidden, s.hidden.Row(n-1))
	s.length += n
}

// Logits scores up to Window rows of the last pass. The result lasts until the next Logits or
// Draft, and its rows are padded with −Inf.
func (s *Sequence) Logits(first, rows int) kernel.Rows {
	return s.score(first, rows, s.Vocabulary, product{s.head.output, s.logits})
}

// NextLogits scores the token after those held, as Logits does. It needs the last of them to have
// been appended or restored: after Truncate its hidden state is gone.
func (s *Sequence) NextLogits() []float32 {
	copy(s.hidden.Row(0), s.lastHidden)
	s.kernels.Seal(&s.hidden, 0)
	return s.Logits(0, 1).Row(0)
}

// KVAllocated returns the bytes reserved for the trunk's keys and values.
func (s *Sequence) KVAllocated() (bytes int64) {
	for _, c := range s.caches[:s.AttentionLayers()] {
		bytes += c.Bytes()
	}
	return bytes
}
