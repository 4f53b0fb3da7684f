package chart

import "github.com/mattn/go-runewidth"

const (
	imageWidth  = 760
	imageMargin = 24
	plotHeight  = 250
	lineHeight  = 20
	// letterWidth is generous for text of 13 pixels, since the reader's font is not known.
	letterWidth = 7
	lineLetters = (imageWidth - 2*imageMargin) / letterWidth
)

// Image returns the chart as a file of its own, with captions under the title. It follows the
// reader's light or dark scheme.
func (l Lines) Image(captions ...string) string {
	var body canvas
	y := 34
	body.add(`<text class="ink" x="%d" y="%d" font-size="17" font-weight="600">%s</text>`, imageMargin, y, runewidth.Truncate(l.Title, lineLetters*3/4, "…"))
	for _, caption := range captions {
		y += lineHeight
		body.add(`<text class="axis" x="%d" y="%d" fill="%s">%s</text>`, imageMargin, y, mutedColor, runewidth.Truncate(caption, lineLetters+10, "…"))
	}
	y += 42
	body.add(`<svg x="%d" y="%d" width="%d" height="%d" overflow="visible">`, imageMargin+44, y, imageWidth-2*imageMargin-44, plotHeight)
	l.draw(&body, `><title>%s</title>`)
	body.add(`</svg>`)
	y = l.legend(&body, y+plotHeight+62) + lineHeight

	var c canvas
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="%s" font-size="13" fill="#1f2328">`, imageWidth, y, fonts)
	c.add(`<title>%s</title><style>@media(prefers-color-scheme:dark){.paper{fill:#151b23;stroke:#30363d}.ink{fill:#e6edf3}.axis{fill:#9aa4b0}.grid{stroke:#2a313b}`, l.Title)
	for i, color := range dark {
		c.add(`.s%d{color:%s}`, i, color)
	}
	c.add(`}</style><rect class="paper" x=".5" y=".5" width="%d" height="%d" rx="10" fill="#fff" stroke="%s"/>`, imageWidth-1, y-1, gridColor)
	return c.String() + body.String() + "</svg>\n"
}

// legend names the series in rows from y down, and returns the place of the last row.
func (l Lines) legend(c *canvas, y int) int {
	x := imageMargin
	for _, s := range l.Series {
		name := runewidth.Truncate(s.Name, lineLetters, "…")
		width := 44 + letterWidth*runewidth.StringWidth(name)
		if x > imageMargin && x+width > imageWidth {
			x, y = imageMargin, y+lineHeight
		}
		c.swatch(s, x, y-4)
		c.add(`<text class="ink" x="%d" y="%d">%s</text>`, x+28, y, name)
		x += width
	}
	return y
}

// Badge returns a label and a value side by side, as a README shows them. title is its tooltip.
func Badge(label, value, title string) string {
	const padding, mostLetters = 4, 40
	label = runewidth.Truncate(label, mostLetters, "…")
	left, right := letterWidth*runewidth.StringWidth(label), letterWidth*runewidth.StringWidth(value)
	var c canvas
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="20" role="img"><title>%s</title>`, left+right+4*padding, title)
	c.add(`<rect width="100%%" height="20" rx="3" fill="%s"/><path d="M3 0H%dV20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#444c56"/>`, light[0], left+2*padding)
	c.add(`<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">`)
	c.add(`<text x="%d" y="14">%s</text>`, padding+left/2, label)
	c.add(`<text x="%d" y="14">%s</text></g></svg>`+"\n", left+3*padding+right/2, value)
	return c.String()
}
