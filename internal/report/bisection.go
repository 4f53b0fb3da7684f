package report

import (
	"fmt"
	"io"

	"github.com/decodebench/decodebench/internal/bisect"
)

// Bisection prints what bisect found. CSV has its steps.
func Bisection(w io.Writer, format string, r bisect.Result) error {
	switch format {
	case JSON:
		return writeJSON(w, r)
	case CSV:
		return writeCSV(w, r.Steps)
	}
	page := &document{markdown: format == Markdown}
	page.headline(r.Summary, "Between the ends, at "+r.Regression.Explanation)
	page.table([]column{
		columnOf(r.Steps, "commit", true, func(s bisect.Step) string { return fmt.Sprintf("%.10s", s.Commit.Commit) }),
		columnOf(r.Steps, "against", true, func(s bisect.Step) string { return fmt.Sprintf("%.10s", s.Against) }),
		columnOf(r.Steps, "outcome", true, func(s bisect.Step) string { return string(s.Outcome) }),
		columnOf(r.Steps, "change", false, func(s bisect.Step) string { return optional(s.Change, signed) }),
		columnOf(r.Steps, "95% interval", false, func(s bisect.Step) string { return bounds(s.Low, s.High, signed) }),
		columnOf(r.Steps, "subject", true, func(s bisect.Step) string { return s.Subject }),
	})
	var skipped, suspects []string
	for _, step := range r.Steps {
		if step.Outcome == bisect.Broken || step.Outcome == bisect.Undecided {
			skipped = append(skipped, fmt.Sprintf("%v: %s", step.Commit, step.Detail))
		}
	}
	for _, commit := range r.Suspects {
		if r.FirstBad == nil {
			suspects = append(suspects, commit.String())
		}
	}
	page.list("Suspects", suspects)
	page.list("Stepped over", skipped)
	page.list("Notes", r.Notes)
	return page.writeTo(w)
}
