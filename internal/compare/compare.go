// Package compare turns samples into a verdict. It does no I/O; docs/gating.md has the method.
package compare

import (
	"slices"

	"github.com/decodebench/decodebench/internal/check"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/results"
)

// A Verdict is the outcome of one test, or the worst of several.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Inconclusive Verdict = "inconclusive"
	Regression   Verdict = "regression"
)

func (v Verdict) rank() int { return slices.Index([]Verdict{Pass, Inconclusive, Regression}, v) }

// The methods, by how the two sides' samples were taken.
const (
	Interleaved = "interleaved" // both alive, taking turns
	Alternated  = "alternated"  // some or all launches one after the other
	Stored      = "stored"      // in separate runs
	Alone       = "alone"       // there is no base
	Checked     = "checked"     // none were, as the head failed a check
)

// A Comparison is a verdict and all that it rests on.
type Comparison struct {
	Verdict Verdict  `json:"verdict"`
	Summary string   `json:"summary"`
	Method  string   `json:"method"`
	Base    *Side    `json:"base"`
	Head    *Side    `json:"head"`
	Changes []Change `json:"changes"`
	Budgets []Budget `json:"budgets"`
	Notes   []string `json:"notes"`
	// Checks are those of gate --check.
	Checks []check.Result `json:"checks,omitempty"`
	// Profile is that of gate --profile: a difference as the profile command gives it.
	Profile any `json:"profile,omitempty"`
	// Ended is why the head's run stopped, and Seconds how long it took, or nil if it was interrupted.
	Ended   string   `json:"ended"`
	Seconds *float64 `json:"seconds"`

	undecided []int
	worst     Change
	unusable  error
}

// A Side is what was measured as the base or the head.
type Side struct {
	results.Side
	Stamp   results.Stamp    `json:"stamp"`
	Engines []results.Engine `json:"engines"`
}

// A Change is one test of the head against the base. A nil figure is unknown or does not apply.
type Change struct {
	results.Cell
	// FromContext is where the range starts, for a test of the curve that ends at Context.
	FromContext *int     `json:"from_context"`
	Metric      string   `json:"metric"`
	Base        *float64 `json:"base"`
	Head        *float64 `json:"head"`
	// Change is head ÷ base − 1, with a 95% interval, and Threshold the change that counts as a loss.
	Change    *float64 `json:"change"`
	Low       *float64 `json:"low"`
	High      *float64 `json:"high"`
	Threshold *float64 `json:"threshold"`
	Verdict   Verdict  `json:"verdict"`
	Improved  bool     `json:"improved"`
	Accepted  string   `json:"accepted"` // the reason for which a loss is allowed
	Launches  int      `json:"launches"` // of each side
	// These are the factors of a change in speed.
	StepTimeChange      *float64 `json:"step_ms_change"`
	TokensPerStepChange *float64 `json:"tokens_per_step_change"`
	// An inconclusive test has the smallest loss that it could have shown, and the time for a verdict.
	Detectable    *float64 `json:"smallest_detectable"`
	SecondsNeeded *float64 `json:"seconds_needed"`
	Cause         string   `json:"cause"`
	Explanation   string   `json:"explanation"`

	cells []int
}

// Cells returns those that the test rests on, by their index in a live run's file.
func (c Change) Cells() []int { return c.cells }

// ThresholdName returns the metric whose threshold and accepted losses apply.
func (c Change) ThresholdName() string {
	if c.Metric == StepTime || c.Metric == TokensPerStep {
		return configs.Speed
	}
	return c.Metric
}

// The metrics that are judged by another's threshold.
const (
	StepTime      = "step_ms"         // in place of speed, where weights are random
	TokensPerStep = "tokens_per_step" // of stored results, since drift leaves it alone
)

// The causes of a loss of speed, and of a change of status.
const (
	SlowerSteps        = "step_time"
	Steeper            = "steeper"
	SteeperWhenDrafted = "steeper_with_speculation"
	Cliff              = "cliff"
	AllocatedContext   = "allocated_context"
	AfterLongPrompt    = "after_long_prompt"
	LowerAcceptance    = "acceptance"
	DraftsDiscarded    = "drafts_discarded"
	FewerDrafts        = "fewer_drafts"
	CPUFallback        = "cpu_fallback"

	Fails           = "failed"
	Missing         = "missing"
	StoppedDrafting = "stopped_drafting"
)

// Undecided returns the cells of a live run that need more samples, by their index in its file.
func (c Comparison) Undecided() []int { return c.undecided }

// Worst returns the change that the summary tells of.
func (c Comparison) Worst() Change { return c.worst }

// Err returns an error if no cell was measured on the base, or on a head that has none.
func (c Comparison) Err() error { return c.unusable }

// HasBase reports whether a file holds both sides of a comparison.
func HasBase(f *results.File) bool {
	return slices.ContainsFunc(f.Header.Cells, func(c results.PlannedCell) bool { return c.Role == results.Base })
}

// Within judges one file: its head against its base if it has one, and against the budgets.
func Within(f *results.File, gate configs.Gate) Comparison {
	all := readCells(f)
	j := &judge{gate: gate, head: newSide(f, all, results.Head)}
	if HasBase(f) {
		j.base = newSide(f, all, results.Base)
	}
	return j.conclude()
}

// Between judges two runs. Of a file that is itself a comparison, it takes the head. If
// narrowed, the head's grid is the user's choice, and a cell that it lacks is not missing.
func Between(base, head *results.File, gate configs.Gate, narrowed bool) Comparison {
	j := &judge{gate: gate, narrowed: narrowed, base: newSide(base, readCells(base), results.Head), head: newSide(head, readCells(head), results.Head)}
	j.base.Role = results.Base
	j.stored = !sameSamples(base, head)
	return j.conclude()
}

// sameSamples reports whether two files are copies, between which nothing can have drifted.
func sameSamples(a, b *results.File) bool {
	return slices.EqualFunc(a.Samples, b.Samples, func(a, b results.Sample) bool { return slices.Equal(a.Deliveries, b.Deliveries) })
}
