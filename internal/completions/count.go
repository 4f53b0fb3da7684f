package completions

import (
	"errors"
	"fmt"

	"github.com/decodebench/decodebench/engine"
)

// ErrNoCount is a whole stream that did not say how many tokens it took or made.
var ErrNoCount = errors.New("the server gives no token counts, and chunks are not tokens; make it send usage in its streams")

// A counter turns chunks into deliveries. A chunk that comes without a count is delivered as one
// token for the time being, and put right by recount.
type counter struct {
	deliver   func(engine.Delivery)
	pieces    []piece
	delivered int    // tokens, provisional ones included
	total     int    // the server's latest count
	running   bool   // whether the server counts as it goes
	held      string // text of tokens that were already delivered
}

// A piece is the record of a delivery.
type piece struct {
	length int // of its text
	total  int // the server's count with it, or 0
}

// add takes a chunk's content, and the server's count of all tokens so far, or 0.
func (c *counter) add(d engine.Delivery, total int) {
	if total == 0 && len(d.IDs) > 0 {
		total = c.delivered + len(d.IDs)
	}
	c.total = max(c.total, total)
	hasContent := d.Text != "" || len(d.IDs) > 0
	c.running = c.running || hasContent && total > 0
	switch {
	case c.running && total > c.delivered: // even with no text: not every token spells something
		d.Tokens = total - c.delivered
	case c.running:
		c.held += d.Text
		return
	case hasContent:
		d.Tokens = 1
	default:
		return
	}
	if len(d.IDs) != d.Tokens {
		d.IDs = nil
	}
	d.Text, c.held = c.held+d.Text, ""
	c.deliver(d)
	c.delivered += d.Tokens
	c.pieces = append(c.pieces, piece{len(d.Text), total})
}

// recount returns the tokens of each delivery, or nil if none was provisional.
func (c *counter) recount() (counts []int, err error) {
	switch {
	case c.total == 0:
		return nil, ErrNoCount
	case len(c.pieces) == 0:
		return nil, engine.Mark(fmt.Errorf("the server showed none of its %d tokens; have it stream reasoning and tool calls as text", c.total), engine.ErrSpoiled)
	case c.total < c.delivered:
		return nil, engine.Mark(fmt.Errorf("the server sent %d chunks for %d tokens, so they cannot be timed; have it send whole tokens", len(c.pieces), c.total), engine.ErrSpoiled)
	case c.pieces[0].total > 0:
		return nil, nil
	}
	c.pieces[len(c.pieces)-1].total = c.total
	before := 0
	for i, p := range c.pieces {
		if p.total > 0 {
			counts, before = append(counts, apportion(p.total-before, c.pieces[len(counts):i+1])...), p.total
		}
	}
	return counts, nil
}

// apportion shares tokens among no more pieces than that, by length, and at least one each.
func apportion(tokens int, pieces []piece) []int {
	whole := 0
	for _, p := range pieces {
		whole += max(1, p.length)
	}
	counts, length, given := make([]int, len(pieces)), 0, 0
	for i, p := range pieces {
		length += max(1, p.length)
		due := (tokens*length + whole/2) / whole
		counts[i] = min(max(due, given+1), tokens-(len(pieces)-1-i)) - given
		given += counts[i]
	}
	return counts
}
