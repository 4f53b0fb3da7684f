// Package chart draws figures as SVG, and as bars for a terminal.
//
// Positions are percentages, so that a chart fills any width while its text keeps its size. Colours
// are attributes, for viewers that know no CSS; a page or a dark scheme overrides them by class.
package chart

import (
	"encoding/xml"
	"fmt"
	"html/template"
	"strings"

	"github.com/decodebench/decodebench/internal/textfile"
)

// The series' colours follow Okabe and Ito's, which colour-blind readers can tell apart. Each
// series has a shape too, and the two lists' lengths have no common factor.
var (
	light  = []string{"#0072b2", "#d55e00", "#009e73", "#b8609a", "#b88000", "#555e6b", "#3a9bd5"}
	dark   = []string{"#56b4e9", "#ff8a47", "#2fc99b", "#e59cc6", "#f0e442", "#b9c1cc", "#8c9eff"}
	shapes = []string{"M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-3.6-3.6h7.2v7.2h-7.2z", "M0-5L4.8 3.8H-4.8z", "M0-5L5 0L0 5L-5 0z", "M0 5L4.8-3.8H-4.8z"}
)

const (
	fonts      = "system-ui,-apple-system,Segoe UI,Helvetica,Arial,sans-serif"
	mutedColor = "#59636e"
	gridColor  = "#e1e5ea"
)

// Palette returns the CSS that colours each series in a light or a dark page.
func Palette() string {
	var css strings.Builder
	for i := range light {
		fmt.Fprintf(&css, ".s%d{color:light-dark(%s,%s)}", i, light[i], dark[i])
	}
	return css.String()
}

// Styles returns the number of classes in Palette, and the markers' outlines, for a script that draws alike.
func Styles() (colors int, markers []string) { return len(light), shapes }

// A canvas is SVG being written.
type canvas struct{ strings.Builder }

// add is Fprintf, with every string written as text.
func (c *canvas) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			var escaped strings.Builder
			_ = xml.EscapeText(&escaped, []byte(textfile.Printable(text))) // memory takes every write
			args[i] = escaped.String()
		}
	}
	fmt.Fprintf(c, format, args...)
}

func (c *canvas) html() template.HTML { return template.HTML(c.String()) }

// startSeries opens a group in a series' colour and pattern.
func (c *canvas) startSeries(s Series) {
	if c.add(`<g class="s%d" color="%s" fill="currentColor"`, s.Style%len(light), light[s.Style%len(light)]); s.Dashed {
		c.add(` stroke-dasharray="4 5" fill-opacity=".5"`)
	}
	c.add(`>`)
}

func (s Series) marker() string { return shapes[s.Style%len(shapes)] }

func (c *canvas) swatch(s Series, x, y int) {
	c.startSeries(s)
	c.add(`<path d="M%d %dh22" stroke="currentColor" stroke-width="2"/><path transform="translate(%d %d)" d="%s"/></g>`, x, y, x+11, y, s.marker())
}

// Swatch returns the series' line and marker, for a legend.
func (s Series) Swatch() template.HTML {
	var c canvas
	c.add(`<svg width="22" height="12" aria-hidden="true">`)
	c.swatch(s, 0, 6)
	c.add(`</svg>`)
	return c.html()
}
