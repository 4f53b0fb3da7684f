package chart

import "html/template"

// Lines is a chart of curves, whose vertical axis starts at 0.
type Lines struct {
	Title          string
	XTitle, YTitle string
	XLabel, YLabel func(float64) string
	LogX           bool
	Top            float64 // the least that the vertical axis reaches, so that charts can share it
	Series         []Series
}

// A Series is one curve. Style chooses its colour and marker.
type Series struct {
	Name   string
	Style  int
	Dashed bool
	Points []Point // by ascending X
}

// A Point is an estimate, with its interval if it has one.
type Point struct {
	X, Y      float64
	Low, High *float64
	Tip       string
}

// Plot returns the axes and curves, for a page that leaves room around them for the labels and
// shows each point's data-tip.
func (l Lines) Plot() template.HTML {
	var c canvas
	c.add(`<svg class="plot" role="group" aria-label="%s">`, l.Title)
	l.draw(&c, ` tabindex="0" role="img" aria-label="%[1]s" data-tip="%[1]s">`)
	c.add(`</svg>`)
	return c.html()
}

// draw fills the current viewport. tip ends a point's opening tag.
func (l Lines) draw(c *canvas, tip string) {
	xs, ys := newXAxis(l.Series, l.LogX), ticks(max(l.Top, Reach(l.Series)))
	height := func(y float64) float64 { return 100 - 100*min(1, max(0, y/ys[len(ys)-1])) }
	c.add(`<g class="axis" fill="%s" font-size="12" text-anchor="middle">`, mutedColor)
	for _, y := range ys {
		c.add(`<line class="grid" x2="100%%" y1="%.1f%%" y2="%.1[1]f%%" stroke="%s"/>`, height(y), gridColor)
		c.add(`<text x="-8" y="%.1f%%" dy="4" text-anchor="end">%s</text>`, height(y), l.YLabel(y))
	}
	for _, x := range xs.labelled() {
		c.add(`<text x="%.1f%%" y="100%%" dy="18">%s</text>`, xs.at(x), l.XLabel(x))
	}
	c.add(`<text x="50%%" y="100%%" dy="36">%s</text><text x="-44" y="-14" text-anchor="start">%s</text></g>`, l.XTitle, l.YTitle)
	for i, s := range l.Series {
		across := func(p Point) float64 { return xs.at(p.X) + xs.dodge(i, len(l.Series)) }
		c.startSeries(s)
		c.add(`<g stroke="currentColor" stroke-width="2" stroke-linecap="round">`)
		for j, p := range s.Points {
			if j > 0 {
				c.add(`<line x1="%.1f%%" y1="%.1f%%" x2="%.1f%%" y2="%.1f%%"/>`, across(s.Points[j-1]), height(s.Points[j-1].Y), across(p), height(p.Y))
			}
			if p.Low != nil && p.High != nil {
				c.add(`<line class="interval" x1="%.1f%%" x2="%.1[1]f%%" y1="%.1f%%" y2="%.1f%%" opacity=".35"/>`, across(p), height(*p.Low), height(*p.High))
			}
		}
		c.add(`</g>`)
		for _, p := range s.Points {
			c.add(`<svg x="%.1f%%" y="%.1f%%" overflow="visible"><g class="point"`, across(p), height(p.Y))
			c.add(tip, p.Tip)
			c.add(`<circle r="9" opacity="0"/><path d="%s"/></g></svg>`, s.marker())
		}
		c.add(`</g>`)
	}
}
