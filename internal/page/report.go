package page

import (
	"html/template"
	"io"
	"strings"

	"github.com/decodebench/decodebench/internal/chart"
)

// An Article is one run or one comparison.
type Article struct {
	Title    string
	Subtitle string
	Verdict  string // of a comparison
	Facts    []string
	Lead     string // the main finding
	Tiles    []Tile
	Sections []Section
}

// A Tile is a headline figure.
type Tile struct{ Label, Value, Unit, Detail string }

// A Section has a heading, and whichever of the rest it needs.
type Section struct {
	Heading, Note string
	Folded        bool
	InColumns     bool // of its lists
	Lists         []List
	Changes       []Change
	Charts        []chart.Lines
	Maps          []Map
	Table         *Table
	Commands      []string
}

// A List is sentences under a heading, which may be empty.
type List struct {
	Heading string
	Lines   []string
}

// A Change is one test of a comparison.
type Change struct {
	Label, Values, Change, Interval, Threshold, Verdict, Tip string
	Strip                                                    template.HTML
}

// A Map is a grid of coloured figures.
type Map struct {
	Title, Corner string
	Columns       []string
	Rows          []MapRow
}

// A MapRow has a Shade for each column.
type MapRow struct {
	Label  string
	Shades []Shade
}

// A Shade is a figure whose Level is from −3, much worse, to 3, much better.
type Shade struct {
	Text, Tip string
	Level     int
}

// A Table has rows of the same length as its headings.
type Table struct {
	Headings []Entry
	Rows     [][]Entry
}

// An Entry is a table's cell. Left says that it is text rather than a number.
type Entry struct {
	Text string
	Left bool
}

// Report writes one or more articles as a page.
func Report(w io.Writer, articles []Article, links ...Link) error {
	return write(w, "report.html", reportFrame(), strings.TrimSpace(articles[0].Title+" "+articles[0].Subtitle), links, articles)
}
