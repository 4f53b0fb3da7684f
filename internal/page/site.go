package page

import (
	"io"
	"time"

	"github.com/decodebench/decodebench/internal/chart"
)

// A Run is what the site's index knows of a published result.
type Run struct {
	Name     string    `json:"name"` // of its page and its file, without the ending
	Started  time.Time `json:"started,omitzero"`
	Hardware string    `json:"hardware"`
	Model    string    `json:"model"`
	Kind     string    `json:"kind,omitempty"` // a comparison's verdict, or "imported"
	Curves   []Curve   `json:"curves"`
}

// A Curve is speed against context, with every other setting the same.
type Curve struct {
	Engine string `json:"engine"`
	Label  string `json:"label"` // tells it from the run's other curves
	Plain  bool   `json:"plain"` // it is not known to draft
	// SetUp describes it in full, and Key is the same for curves that can be compared over commits.
	SetUp  string  `json:"setup"`
	Key    string  `json:"key"`
	Commit *Commit `json:"commit,omitempty"`
	// Points are a context and its tokens a second, and then the interval's ends if there is one.
	Points [][]float64 `json:"points"`
}

// A Commit is the version of the engine that a curve was measured at.
type Commit struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
}

// Site writes the index of some runs, which are newest first.
func Site(w io.Writer, runs []Run) error {
	colors, markers := chart.Styles()
	return write(w, "site.html", siteFrame(), "Published results", nil, map[string]any{"runs": runs, "colors": colors, "markers": markers})
}
