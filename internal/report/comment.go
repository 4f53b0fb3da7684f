package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/internal/textfile"
)

const (
	// mostCommentBytes is under the 65,536 characters that GitHub takes in a comment.
	mostCommentBytes = 65000
	// mostOpenRows is the longest table that a comment shows unfolded.
	mostOpenRows = 30
)

// comment adds a run as a pull request wants it: the findings first, and the stamp folded away.
func (d *document) comment(r Run) {
	g := gridOf(r.Summary)
	columns, notes := sweepTable(r.Summary, g)
	d.headline(title(r.Stamp), lead(curvesOf(r.Summary)))
	d.lists(findings(r.Summary, g))
	d.longTable(columns)
	d.list("Notes", slices.Concat(notes, remarks(r.Summary)))
	d.fold("How it was measured", func() {
		d.list("", stampLines(r.Summary, g))
		d.code(r.repeatCommands())
	})
}

func (d *document) lists(lists []page.List) {
	for _, l := range lists {
		d.list(l.Heading, l.Lines)
	}
}

// fold puts what add adds behind a summary, in Markdown. The summary is not escaped.
func (d *document) fold(summary string, add func()) {
	if !d.markdown {
		add()
		return
	}
	d.startBlock()
	fmt.Fprintf(d, "<details><summary>%s</summary>\n", summary)
	add()
	d.WriteString("\n</details>\n")
}

func (d *document) longTable(columns []column) {
	if rows := len(columns[0].values); rows > mostOpenRows {
		d.fold(fmt.Sprintf("All %d cells", rows), func() { d.table(columns) })
	} else {
		d.table(columns)
	}
}

// code adds lines as an indented block, which nothing in them can end.
func (d *document) code(lines []string) {
	if len(lines) > 0 {
		d.WriteString("\nTo repeat it:\n\n")
	}
	for _, line := range lines {
		fmt.Fprintf(d, "    %s\n", textfile.Printable(line))
	}
}

// writeComment is writeTo, but Markdown that is too long for a comment loses the ends of its
// longest tables and lists, and says so.
func (d *document) writeComment(w io.Writer) error {
	if !d.markdown || d.Len() <= mostCommentBytes {
		return d.writeTo(w)
	}
	blocks := strings.Split(d.String(), "\n\n")
	text := d.String()
	for most := mostCommentBytes; len(text) > mostCommentBytes && most > 1000; most = most * 9 / 10 {
		var cut []string
		for _, block := range blocks {
			if end := strings.LastIndexByte(block[:min(most, len(block))], '\n'); len(block) > most && end > 0 {
				block = fmt.Sprintf("%s\n\n%d more lines are left out to fit a comment; `--format html` has them all.", block[:end], strings.Count(block[end:], "\n"))
			}
			cut = append(cut, block)
		}
		text = strings.Join(cut, "\n\n")
	}
	_, err := io.WriteString(w, text)
	return err
}
