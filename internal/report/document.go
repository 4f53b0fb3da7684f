// Package report prints results for people and for programs, in each of the formats.
package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/decodebench/decodebench/internal/textfile"
)

// The formats.
const (
	Table    = "table"
	Markdown = "md"
	JSON     = "json"
	CSV      = "csv"
	JUnit    = "junit" // for a verdict alone
	HTML     = "html"
	SVG      = "svg"
	GoBench  = "gobench" // for results alone
)

// A document is a page for people, in plain text or in Markdown. Everything that is added to it
// stays text: it cannot move a terminal's cursor, or become a link or a tag.
type document struct {
	strings.Builder
	markdown bool
}

var markdownSyntax = regexp.MustCompile("[\\\\`*\\[\\]<>|&~#$@!]|\\b_|_\\b|://|www\\.")

func (d *document) escape(text string) string {
	if text = textfile.Printable(text); !d.markdown {
		return text
	}
	return markdownSyntax.ReplaceAllStringFunc(text, func(syntax string) string {
		if syntax == "www." {
			return `www\.`
		}
		return `\` + syntax
	})
}

// startBlock leaves a blank line after what came before.
func (d *document) startBlock() {
	if d.Len() > 0 {
		d.WriteString("\n")
	}
}

// headline adds a title, and a sentence under it.
func (d *document) headline(title, sentence string) {
	if d.startBlock(); d.markdown {
		fmt.Fprintf(d, "### %s\n\n%s\n", d.escape(title), d.escape(sentence))
	} else {
		fmt.Fprintf(d, "%s\n%s\n", d.escape(title), d.escape(sentence))
	}
}

// list adds lines under a heading, which may be empty. With no lines it adds nothing.
func (d *document) list(heading string, lines []string) {
	if len(lines) == 0 {
		return
	}
	d.startBlock()
	marker := ""
	switch {
	case d.markdown && heading != "":
		fmt.Fprintf(d, "**%s**\n\n", d.escape(heading))
		fallthrough
	case d.markdown:
		marker = "- "
	case heading != "":
		fmt.Fprintf(d, "%s\n", d.escape(heading))
		marker = "  "
	}
	for _, line := range lines {
		fmt.Fprintf(d, "%s%s\n", marker, d.escape(line))
	}
}

// A column is a heading and a value for each row.
type column struct {
	heading string
	left    bool // aligned as text rather than as a number
	values  []string
}

func columnOf[Row any](rows []Row, heading string, left bool, value func(Row) string) column {
	c := column{heading: heading, left: left}
	for _, row := range rows {
		c.values = append(c.values, value(row))
	}
	return c
}

func (d *document) table(columns []column) {
	d.startBlock()
	rows := make([][]string, 1+len(columns[0].values))
	var rule []string
	for _, c := range columns {
		texts, width := append([]string{c.heading}, c.values...), 3
		for i := range texts {
			texts[i] = d.escape(texts[i])
			width = max(width, runewidth.StringWidth(texts[i]))
		}
		pad, edge := runewidth.FillLeft, ":"
		if c.left {
			pad, edge = runewidth.FillRight, "-"
		}
		for i, text := range texts {
			rows[i] = append(rows[i], pad(text, width))
		}
		rule = append(rule, strings.Repeat("-", width-1)+edge)
	}
	for i, row := range rows {
		if !d.markdown {
			fmt.Fprintf(d, "%s\n", strings.TrimRight(strings.Join(row, "  "), " "))
			continue
		}
		if fmt.Fprintf(d, "| %s |\n", strings.Join(row, " | ")); i == 0 {
			fmt.Fprintf(d, "| %s |\n", strings.Join(rule, " | "))
		}
	}
}

func (d *document) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, d.String())
	return err
}
