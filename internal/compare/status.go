package compare

import (
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/results"
)

// testStatus judges a pair that cannot be timed. It adds no test for a cell that the base cannot
// run and that the head does no worse on, unless both were meant to.
func (j *judge) testStatus(p *pair) {
	add := func(verdict Verdict, cause, explanation string) *test {
		t := j.add(configs.Status, lessIsWorse, nil, p)
		t.Verdict, t.Cause, t.Explanation = verdict, cause, explanation
		return t
	}
	oneRun := j.base.file == j.head.file
	switch {
	case oneRun && (!p.base.tried || p.head != nil && !p.head.tried):
		add(Inconclusive, "", "the run ended before both sides were measured. Raise --budget.")
	case p.head == nil && j.narrowed:
		j.note("The base has cells outside the grid that was asked for, which are not compared.")
	case p.base.works() && (p.head == nil || !p.head.tried):
		add(Regression, Missing, "it worked on the base and is missing on the head.")
	case p.base.works() && p.head.works():
		add(Inconclusive, "", "no sample of the base has a partner on the head. Raise --budget.")
	case p.base.works() && p.head.stoppedDrafting():
		add(Regression, StoppedDrafting, "speculation stopped: the base drafts tokens, and the head drafts none.")
	case p.base.works():
		add(Regression, Fails, "it worked on the base and fails on the head. "+p.head.reason())
	case p.head != nil && p.head.works():
		add(Pass, "", "it works on the head, and did not on the base. "+p.base.reason()).Improved = true
	case p.head != nil && p.head.summary.Status == results.Failed:
		add(Inconclusive, Fails, "it fails on both sides. "+p.head.reason())
	default:
		j.note("Cells that neither side can run are not judged. %s", p.base.reason())
	}
}

func (c *cell) stoppedDrafting() bool { return c.Draft > 0 && !c.failed && !c.drafted }
