package chart

import (
	"html/template"
	"math"
	"strings"
)

// A Change is a difference from 0, with its interval and the threshold past which it is a loss.
// Any of them may be nil.
type Change struct {
	Value, Low, High, Threshold *float64
}

// Span returns how far each way from 0 a strip must reach to show some changes. A wild interval is
// left to run off the end.
func Span(changes []Change) float64 {
	size := func(v *float64) float64 {
		if v == nil {
			return 0
		}
		return math.Abs(*v)
	}
	estimate, bound := 0.01, 0.0
	for _, c := range changes {
		estimate, bound = max(estimate, size(c.Value), size(c.Threshold)), max(bound, size(c.Low), size(c.High))
	}
	return 1.15 * max(estimate, min(bound, 3*estimate))
}

// Strip draws the change from −span to span, for a page to colour.
func (change Change) Strip(span float64) template.HTML {
	at := func(v float64) float64 { return 50 + 50*min(1, max(-1, v/span)) }
	var c canvas
	c.add(`<svg class="strip" aria-hidden="true">`)
	if t := change.Threshold; t != nil && *t != 0 {
		edge := at(math.Copysign(span, *t))
		c.add(`<rect class="loss" x="%.1f%%" width="%.1f%%" height="100%%"/>`, min(edge, at(*t)), math.Abs(edge-at(*t)))
		c.add(`<line class="threshold" x1="%.1f%%" x2="%.1[1]f%%" y2="100%%"/>`, at(*t))
	}
	c.add(`<line class="zero" x1="50%%" x2="50%%" y2="100%%"/>`)
	if change.Low != nil && change.High != nil {
		c.add(`<line class="range" x1="%.1f%%" x2="%.1f%%" y1="50%%" y2="50%%"/>`, at(*change.Low), at(*change.High))
	}
	if change.Value != nil {
		c.add(`<circle cx="%.1f%%" cy="50%%" r="5"/>`, at(*change.Value))
	}
	c.add(`</svg>`)
	return c.html()
}

// Bar returns a terminal's bar for a share of width characters, padded to that width. It has only
// the two block characters that every console font has.
func Bar(share float64, width int) string {
	halves := max(1, int(math.Round(2*min(1, share)*float64(width))))
	return strings.Repeat("█", halves/2) + strings.Repeat("▌", halves%2) + strings.Repeat(" ", width-(halves+1)/2)
}
