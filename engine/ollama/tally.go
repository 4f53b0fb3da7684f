package ollama

import (
	"slices"
	"strings"
	"time"
)

// repeatLimit is how often Ollama sends the same text, spaces apart, before it drops a stream.
const repeatLimit = 30

// A tally follows the chunks of one reply.
type tally struct {
	times   []time.Time
	last    string
	repeats int // how many chunks in a row were last
}

func (t *tally) add(text string, now time.Time) {
	if text = strings.TrimSpace(text); text != t.last {
		t.last, t.repeats = text, 0
	}
	t.times, t.repeats = append(t.times, now), t.repeats+1
}

// recount shares tokens among fewer chunks. Ollama holds back a token that is part of a character
// or of a tag, and gives only the total. Each such token goes to the chunk whose wait has most room
// for one more step. If none has, it came before the first chunk or after the last, and so goes to
// the first, where it is not timed.
func (t *tally) recount(tokens int, step time.Duration) []int {
	counts := slices.Repeat([]int{1}, len(t.times))
	for range tokens - len(counts) {
		best, room := 0, step*9/10
		for i := 1; i < len(counts); i++ {
			if each := t.times[i].Sub(t.times[i-1]) / time.Duration(counts[i]+1); each >= room {
				best, room = i, each
			}
		}
		counts[best]++
	}
	return counts
}
