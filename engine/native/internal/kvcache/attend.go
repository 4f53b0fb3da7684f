package kvcache

import (
	"math"

	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
)

// blockRows is about how many query rows share one reading of a segment. Every tile divides it.
const blockRows = 48

// An Attender computes causal attention over any cache of one shape. It owns the scratch space.
//
// A query row is one head of one token. The rows that share a KV head are taken in blocks. Each
// segment gives a block a partial softmax, and the partials are merged in order of position.
type Attender struct {
	kernels         *kernel.Set
	pool            *pool.Pool
	group, headSize int // query heads per KV head, and their size
	blockTokens     int
	workers         []workspace
	// partials has one for each segment and KV head. A single block is too few tasks to share
	// out, so there the segments are computed in parallel and merged afterwards.
	partials []partial

	call
}

// A call is the arguments of the Attend in progress.
type call struct {
	cache        *Cache
	out, queries kernel.Rows
	position     int // of the first token
	tokens       int
}

// A partial is softmax attention over some positions, for each row of a block, not yet divided.
type partial struct {
	values    kernel.Rows // the sum of weight × value
	peak, sum []float32   // the largest score, to which weights are relative; the sum of weights
}

type workspace struct {
	queries, scores kernel.Rows
	next, merged    partial
}

// NewAttender returns an Attender for caches of up to so many positions. Batches of up to
// decodeTokens tokens are spread over threads by segment.
func NewAttender(kernels *kernel.Set, p *pool.Pool, heads, kvHeads, headSize, positions, decodeTokens int) *Attender {
	a := &Attender{kernels: kernels, pool: p, group: heads / kvHeads, headSize: headSize}
	a.blockTokens = max(decodeTokens, blockRows/a.group)
	newPartial := func(rows int) partial {
		return partial{kernel.NewRows(rows, headSize), make([]float32, rows), make([]float32, rows)}
	}
	rows := a.blockTokens * a.group
	for range p.Size() {
		a.workers = append(a.workers, workspace{
			kernel.NewRows(rows, headSize), kernel.NewRows(rows, Segment), newPartial(rows), newPartial(rows),
		})
	}
	for range kvHeads * Capacity(positions) / Segment {
		a.partials = append(a.partials, newPartial(decodeTokens*a.group))
	}
	return a
}

// Attend writes to out the attention of tokens rows of queries, the first of which is at position.
// A row holds every head, one after another. The queries are already scaled, and the cache
// already holds these tokens.
func (a *Attender) Attend(out, queries kernel.Rows, cache *Cache, position, tokens int) {
	a.call = call{cache, out, queries, position, tokens}
	if tokens*a.group > len(a.partials[0].sum) {
		a.pool.Run(cache.heads*a.blocks(), (*byBlock)(a))
		return
	}
	a.pool.Run(cache.heads*a.block(0, 0).segments(), (*bySegment)(a))
	a.pool.Run(cache.heads, (*mergeSegments)(a))
}

// A block is the query rows of some consecutive tokens for one KV head.
type block struct {
	head, token, tokens int
	position            int // of its first token
}

func (a *Attender) blocks() int { return (a.tokens + a.blockTokens - 1) / a.blockTokens }

func (a *Attender) block(head, index int) block {
	token := index * a.blockTokens
	return block{head, token, min(a.blockTokens, a.tokens-token), a.position + token}
}

func (b block) segments() int { return Capacity(b.position+b.tokens) / Segment }

// row returns row r of block b within the queries or the output.
func (a *Attender) row(all kernel.Rows, b block, r int) []float32 {
	return all.Row(b.token + r/a.group)[(b.head*a.group+r%a.group)*a.headSize:][:a.headSize]
}

type byBlock Attender

func (job *byBlock) Do(task, worker int) {
	a, w := (*Attender)(job), &job.workers[worker]
	b := a.block(task/a.blocks(), task%a.blocks())
	a.gather(w, b)
	a.attendSegment(&w.merged, w, b, 0)
	for segment := 1; segment < b.segments(); segment++ {
		a.attendSegment(&w.next, w, b, segment)
		a.merge(&w.merged, &w.next, b)
	}
	a.finish(&w.merged, b)
}

type bySegment Attender

func (job *bySegment) Do(task, worker int) {
	a, w := (*Attender)(job), &job.workers[worker]
	b := a.block(task%a.cache.heads, 0)
	a.gather(w, b)
	a.attendSegment(&a.partials[task], w, b, task/a.cache.heads)
}

type mergeSegments Attender

func (job *mergeSegments) Do(head, _ int) {
	a := (*Attender)(job)
	b := a.block(head, 0)
	for segment := 1; segment < b.segments(); segment++ {
		a.merge(&a.partials[head], &a.partials[segment*a.cache.heads+head], b)
	}
	a.finish(&a.partials[head], b)
}

func (a *Attender) gather(w *workspace, b block) {
	for r := range b.tokens * a.group {
		copy(w.queries.Row(r), a.row(a.queries, b, r))
	}
}

// attendSegment sets p to b's attention over one segment. A position that a row may not see gets
// a weight of exactly 0, so it changes no bit of the result.
func (a *Attender) attendSegment(p *partial, w *workspace, b block, segment int) {
	rows := b.tokens * a.group
	keys, values := a.cache.segment(b.head, segment)
	filled := min(Segment, b.position+b.tokens-segment*Segment)
	keys.Count, values.Depth = kernel.Padded(filled)/kernel.Width, filled
	a.kernels.MulPanels(w.scores, w.queries, rows, keys)
	for r := range rows {
		scores := w.scores.Row(r)[:kernel.Padded(filled)]
		visible := b.position + r/a.group + 1 - segment*Segment
		if visible <= 0 {
			p.sum[r] = 0
			continue
		}
		for i := visible; i < len(scores); i++ {
			scores[i] = float32(math.Inf(-1))
		}
		p.peak[r] = a.kernels.Largest(scores)
		p.sum[r] = a.kernels.Exp(scores, p.peak[r], 1)
	}
	a.kernels.MulPanels(p.values, w.scores, rows, values)
}

// merge adds next to into, relative to the larger of their peaks.
func (a *Attender) merge(into, next *partial, b block) {
	for r := range b.tokens * a.group {
		if next.sum[r] == 0 {
			continue
		}
		keep, add := float32(1), float32(math.Exp(-math.Abs(float64(into.peak[r]-next.peak[r]))))
		if next.peak[r] > into.peak[r] {
			keep, add, into.peak[r] = add, keep, next.peak[r]
		}
		into.sum[r] = keep*into.sum[r] + add*next.sum[r]
		a.kernels.Blend(into.values.Row(r), next.values.Row(r), keep, add)
	}
}

func (a *Attender) finish(p *partial, b block) {
	for r := range b.tokens * a.group {
		a.kernels.Scale(p.values.Row(r), 1/p.sum[r])
		copy(a.row(a.out, b, r), p.values.Row(r))
	}
}
