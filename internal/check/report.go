package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
)

// A Status is what a check came to.
type Status string

// The statuses. Unsupported is also that of a check which ran but exercised nothing.
const (
	Pass        Status = "pass"
	Fail        Status = "fail"
	Unsupported Status = "unsupported"
)

// A Report is every check of a run.
type Report struct {
	Status  Status   `json:"status"`
	Summary string   `json:"summary"`
	Engines []string `json:"engines"` // each one's name and version
	Checks  []Result `json:"checks"`
}

// A Result is one check in one cell.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	results.Cell
	// A failure has the command that reproduces it, and its Divergence if two outputs parted.
	Divergence
	Command string `json:"command"`
}

// A Divergence is the first place at which an output is not what it should be.
type Divergence struct {
	Position *int          `json:"position"` // in the context, counting from 0
	Expected *engine.Token `json:"expected_token"`
	Got      *engine.Token `json:"got_token"`
	// Difference is in log-probability, and Tolerance is what rounding could explain.
	Difference *float64 `json:"difference"`
	Tolerance  *float64 `json:"tolerance"`
}

// Failures returns the checks that failed.
func (r Report) Failures() []Result {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Result) bool { return c.Status != Fail })
}

func (r *Report) conclude() {
	counts := map[Status]int{}
	var failed []string
	for _, c := range r.Checks {
		if counts[c.Status]++; c.Status == Fail && !slices.Contains(failed, c.Name) {
			failed = append(failed, c.Name)
		}
	}
	r.Summary = fmt.Sprintf("%d passed, %d failed and %d are unsupported.", counts[Pass], counts[Fail], counts[Unsupported])
	switch {
	case len(failed) > 0:
		r.Status, r.Summary = Fail, fmt.Sprintf("%s Failed: %s.", r.Summary, strings.Join(failed, ", "))
	case counts[Pass] > 0:
		r.Status = Pass
	default:
		r.Status = Unsupported
	}
}

// A fault is the error of a check that found something wrong, as opposed to an engine that broke.
type fault struct {
	detail string
	Divergence
	// certain says that rounding cannot be behind it, so that it need not be seen twice.
	certain bool
}

func (f *fault) Error() string { return f.detail }

func certainly(format string, args ...any) error {
	return &fault{detail: fmt.Sprintf(format, args...), certain: true}
}

// sentence gives text a capital and a full stop.
func sentence(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if first, _, _ := strings.Cut(text, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz,") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
