// Package bisect finds the commit at which a regression came in.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/revision"
)

// A Result is what a bisection found.
type Result struct {
	// FirstBad is nil unless one commit is to blame. Suspects are those that may be, oldest first.
	FirstBad *Commit  `json:"first_bad"`
	Suspects []Commit `json:"suspects"`
	Summary  string   `json:"summary"`
	// Regression is what was looked for: the worst between the two ends.
	Regression compare.Change `json:"regression"`
	Steps      []Step         `json:"steps"`
	Notes      []string       `json:"notes"`
}

// A Commit is a revision, for a report.
type Commit struct {
	Commit   string `json:"commit"`
	Subject  string `json:"subject"`
	Modified bool   `json:"modified"` // it is the working tree
}

func (c Commit) String() string { return fmt.Sprintf("%.10s (%s)", c.Commit, c.Subject) }

func commitOf(r revision.Revision) Commit { return Commit{r.Commit, r.Subject, r.Modified} }

// A Step is one comparison.
type Step struct {
	Commit
	Against string   `json:"against"` // the base's commit
	Outcome Outcome  `json:"outcome"`
	Change  *float64 `json:"change"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
	Detail  string   `json:"detail"`
	File    string   `json:"file"` // that has its samples
}

type bisection struct {
	*gate.Session
	Result
}

// Run bisects between two revisions. Each commit is paired with good in a run of its own, so that
// nothing rests on speeds from different times. Once a regression has been seen there is a result,
// even beside an error.
func Run(ctx context.Context, session *gate.Session, goodName, badName string) (*Result, error) {
	good, line, err := commitsOf(ctx, session, goodName, badName)
	if err != nil {
		return nil, err
	}
	b := &bisection{session, Result{Notes: []string{}}}
	if err := b.findRegression(ctx, good, line[len(line)-1]); err != nil {
		return nil, err
	}
	first, last, err := search(len(line), func(i int) (Outcome, error) {
		step, err := b.step(ctx, good, line[i])
		return step.Outcome, err
	})
	b.suspect(line[first : last+1])
	if err != nil || first < last {
		return &b.Result, err
	}
	b.FirstBad, b.Summary = &b.Suspects[0], fmt.Sprintf("The first bad commit is %v.", b.Suspects[0])
	if parents := line[last].Parents; len(parents) > 1 {
		b.Notes = append(b.Notes, fmt.Sprintf("It is a merge. To look inside it, run: decodebench bisect %.10s...%.10s %.10[2]s", parents[0], parents[1]))
	}
	if last > 0 {
		err = b.confirm(ctx, line, last)
	}
	return &b.Result, err
}

func commitsOf(ctx context.Context, session *gate.Session, goodName, badName string) (good revision.Revision, line []revision.Revision, err error) {
	repository, err := session.Repository(ctx)
	if err != nil {
		return good, nil, err
	}
	if good, err = repository.Resolve(ctx, goodName); err != nil {
		return good, nil, err
	}
	bad, err := repository.Resolve(ctx, badName)
	if err != nil {
		return good, nil, err
	}
	line, err = repository.Between(ctx, good, bad)
	return good, line, err
}

func (b *bisection) suspect(commits []revision.Revision) {
	b.Suspects = nil
	for _, commit := range commits {
		b.Suspects = append(b.Suspects, commitOf(commit))
	}
	b.Summary = fmt.Sprintf("The first bad commit is one of %d, from %v to %v.", len(commits), b.Suspects[0], b.Suspects[len(commits)-1])
}

func (b *bisection) judge(ctx context.Context, base, head revision.Revision) (gate.Outcome, error) {
	return b.Judge(ctx, &gate.Side{Name: base.Name, Revision: &base}, gate.Side{Name: head.Name, Revision: &head})
}

// findRegression compares the ends over the whole grid, and narrows the session to the worst that it finds.
func (b *bisection) findRegression(ctx context.Context, good, bad revision.Revision) error {
	b.Config.Gate.Budgets = nil
	b.Undecided = func(c compare.Comparison) []int {
		if c.Verdict == compare.Regression {
			return nil
		}
		return c.Undecided()
	}
	o, err := b.judge(ctx, good, bad)
	if err != nil {
		return err
	}
	c := *o.Comparison
	if c.Verdict != compare.Regression {
		return fmt.Errorf("no regression is seen from %s to %s (%s) Check the ends and the grid, or raise --budget", good.Name, bad.Name, c.Summary)
	}
	b.Regression = c.Worst()
	b.record(Step{Commit: commitOf(bad), Against: good.Commit, Outcome: Bad, File: o.Path}, b.Regression)
	b.Config = narrow(b.Config, c, b.Regression)
	b.Undecided = func(c compare.Comparison) []int {
		if found, ok := find(c, b.Regression); ok && outcomeOf(found, b.Regression) != Undecided {
			return nil
		} else if ok && found.Metric == b.Regression.Metric {
			return found.Cells()
		}
		return c.Undecided()
	}
	return nil
}

func (b *bisection) step(ctx context.Context, base, head revision.Revision) (Step, error) {
	o, err := b.judge(ctx, base, head)
	step := Step{Commit: commitOf(head), Against: base.Commit, Outcome: Undecided, File: o.Path}
	if errors.Is(err, revision.ErrBuild) || errors.Is(err, launch.ErrNoProgram) {
		step.Outcome = Broken
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return b.record(step, compare.Change{Explanation: cause}), nil
	}
	if o.Comparison == nil || ctx.Err() != nil || err != nil && o.Comparison.Err() == nil {
		return step, err
	}
	found, ok := find(*o.Comparison, b.Regression)
	if ok {
		step.Outcome = outcomeOf(found, b.Regression)
	} else {
		found.Explanation = o.Comparison.Summary
	}
	return b.record(step, found), nil
}

func (b *bisection) record(step Step, c compare.Change) Step {
	step.Change, step.Low, step.High, step.Detail = c.Change, c.Low, c.High, c.Explanation
	b.Steps = append(b.Steps, step)
	b.Notify.Tell(fmt.Sprintf("%v is %s. %s", step.Commit, step.Outcome, step.Detail))
	return step
}

// mostOfIt is the share of a regression that one commit must have, to be all that is worth finding.
const mostOfIt = 0.6

// confirm compares the culprit with its parent. The search alone would also end at one commit if the
// loss had built up over many, or if one of its steps had been wrong.
func (b *bisection) confirm(ctx context.Context, line []revision.Revision, culprit int) error {
	step, err := b.step(ctx, line[culprit-1], line[culprit])
	switch whole := b.Regression.Change; {
	case err != nil:
		return err
	case step.Outcome == Good:
		b.Notes = append(b.Notes, fmt.Sprintf("Half of the loss is reached at %v, which has little of it itself: it builds up over several commits.", step.Commit))
		b.FirstBad = nil
		b.suspect(line)
	case step.Outcome != Bad:
		b.Notes = append(b.Notes, "A comparison with its parent did not confirm that; raise --budget to be sure.")
	case whole != nil && step.Change != nil && math.Abs(*step.Change) < mostOfIt*math.Abs(*whole):
		b.Notes = append(b.Notes, "It has only part of the loss; bisect the commits before and after it for the rest.")
	}
	return nil
}
