package tokenizer

import (
	"container/heap"
	"unicode/utf8"
)

// merge starts from the characters of text and joins neighbours, the cheapest pair first and
// the leftmost among equals, until cost allows no more. cost gets a pair and where it is joined.
func merge(text string, cost func(pair string, joint int) (float32, bool)) []string {
	// A piece is known by its first byte. end is 0 for a byte that starts none.
	end, before := make([]int, len(text)), make([]int, len(text))
	var queue candidates
	consider := func(start int) {
		if start < 0 || end[start] == len(text) {
			return
		}
		joint := end[start]
		if c, ok := cost(text[start:end[joint]], joint-start); ok {
			heap.Push(&queue, candidate{c, start, joint, end[joint]})
		}
	}
	for start, previous := 0, -1; start < len(text); start, previous = end[start], start {
		_, size := utf8.DecodeRuneInString(text[start:])
		end[start], before[start] = start+size, previous
		consider(previous)
	}
	for len(queue) > 0 {
		c := heap.Pop(&queue).(candidate)
		if end[c.start] != c.joint || end[c.joint] != c.end {
			continue // one side has since joined something else
		}
		end[c.start], end[c.joint] = c.end, 0
		if c.end < len(text) {
			before[c.end] = c.start
		}
		consider(before[c.start])
		consider(c.start)
	}
	var pieces []string
	for start := 0; start < len(text); start = end[start] {
		pieces = append(pieces, text[start:end[start]])
	}
	return pieces
}

type candidate struct {
	cost              float32
	start, joint, end int
}

type candidates []candidate

func (q candidates) Len() int      { return len(q) }
func (q candidates) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *candidates) Push(c any)   { *q = append(*q, c.(candidate)) }

func (q candidates) Less(i, j int) bool {
	return q[i].cost < q[j].cost || q[i].cost == q[j].cost && q[i].start < q[j].start
}

func (q *candidates) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
