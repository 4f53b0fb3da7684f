package bench

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/binaries"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/results"
)

var errBudgetSpent = errors.New("the budget ran out before this cell was measured; raise --budget, or go on with --resume")

// A run is one execution of a plan.
type run struct {
	*Plan
	policy
	log      *results.Log
	progress meter
	start    time.Time
	deadline time.Time // of the round in progress; zero for none

	round     int
	taken     []int  // by cell: its samples, those of earlier runs too
	retired   []bool // by cell: whether it has failed in this run
	settled   []bool // by cell: whether the next round can do without it
	prompters map[promptKey]*prompter

	hashes         binaries.Hashes
	identified     map[*side]bool
	warnedOfBudget bool
}

// Run measures the plan, adding to what log already holds, and tells observe how far it is
// between requests. A cell that fails is recorded and the sweep goes on: an error means that ctx
// ended or that the log could not be written. No engine is left running.
func (p *Plan) Run(ctx context.Context, log *results.Log, observe func(Progress)) error {
	if len(log.File.Header.Cells) != len(p.cells) {
		return errors.New("the result file holds another grid; start a new one")
	}
	r := &run{
		Plan: p, policy: p.policy(), log: log, start: p.Clock(), round: log.File.Rounds(),
		taken: make([]int, len(p.cells)), retired: make([]bool, len(p.cells)), settled: make([]bool, len(p.cells)),
		prompters: map[promptKey]*prompter{}, hashes: binaries.Hashes{}, identified: map[*side]bool{},
	}
	r.progress = meter{run: r, observe: observe}
	for _, sample := range log.File.Samples {
		if !sample.Prime && !sample.Retaken {
			r.taken[sample.Cell]++
		}
	}
	for cell := range p.cells {
		if cause := p.refused[cell]; cause != nil {
			if err := r.retire(cause, cell); err != nil {
				return err
			}
		}
	}
	r.foreseeBudget()
	reason, err := r.sampleInRounds(ctx)
	if err != nil {
		return err
	}
	if !r.judged() { // a verdict would take this for a cell that fails
		if err := r.retire(errBudgetSpent, r.unmeasured()...); err != nil {
			return err
		}
	}
	return log.AddEnd(results.End{Reason: reason, Elapsed: r.elapsed()})
}

func (r *run) elapsed() time.Duration { return r.Clock().Sub(r.start) }

// sampleInRounds returns why it stopped.
func (r *run) sampleInRounds(ctx context.Context) (string, error) {
	var nextRound time.Duration
	for {
		r.steer()
		sides := slices.DeleteFunc(slices.Clone(r.sides), func(s *side) bool { return !slices.ContainsFunc(s.cells, r.isOpen) })
		// Only a budget that the user set may leave a cell with no sample.
		binding := r.Budget > 0 || r.budget() > 0 && len(r.unmeasured()) == 0
		switch {
		case len(sides) == 0 && r.Undecided != nil && r.Runs == 0:
			return results.EndedDecided, nil
		case len(sides) == 0:
			return results.EndedRuns, nil
		case r.Runs == 0 && r.Undecided == nil && r.allTight():
			return results.EndedTight, nil
		case binding && len(r.unmeasured()) == 0 && r.elapsed()+nextRound > r.budget():
			return results.EndedBudget, nil
		case binding:
			r.deadline = r.start.Add(r.budget())
		}
		began := r.elapsed()
		if err := r.runRound(ctx, sides); errors.Is(err, errBudgetSpent) {
			return results.EndedBudget, nil
		} else if err != nil {
			return "", err
		}
		if nextRound = r.elapsed() - began; r.Undecided != nil {
			if r.progress.rounds == 0 {
				r.auto = max(r.auto, budgetRounds*nextRound)
			}
			nextRound = nextRound * time.Duration(min(2, len(sides))) / time.Duration(len(sides)) // one more pair is of use
		}
	}
}

func (r *run) runRound(ctx context.Context, sides []*side) error {
	if !r.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.deadline.Sub(r.Clock()), errBudgetSpent)
		defer cancel()
	}
	r.round++
	r.progress.beginRound(sides)
	groups := r.groups(sides)
	if r.round%2 == 0 { // so that groups, which cannot take turns, run in ABBA order too
		slices.Reverse(groups)
	}
	launched := 0
	for _, group := range groups {
		if err := r.runGroup(ctx, group); err != nil {
			return err
		}
		if launched += len(group); r.progress.rounds == 0 {
			r.checkBudget(r.elapsed() * time.Duration(len(sides)) / time.Duration(launched))
		}
	}
	return nil
}

// stopped returns the reason that no further request may start, if there is one.
func (r *run) stopped(ctx context.Context) error {
	if ctx.Err() == nil && !r.deadline.IsZero() && !r.Clock().Before(r.deadline) {
		return errBudgetSpent
	}
	return context.Cause(ctx)
}

// isOpen reports whether a cell is due more samples.
func (r *run) isOpen(cell int) bool {
	return !r.retired[cell] && !r.settled[cell] && r.wanted(r.taken[cell]) > 0
}

func (r *run) unmeasured() (cells []int) {
	for cell, taken := range r.taken {
		if taken == 0 && r.isOpen(cell) {
			cells = append(cells, cell)
		}
	}
	return cells
}

func (r *run) allTight() bool {
	for i, cell := range r.log.File.Summarize().Cells {
		if !r.retired[i] && (r.taken[i] == 0 || !isTight(cell, r.round)) {
			return false
		}
	}
	return true
}

// retire records that cells have failed. Its error is the log's.
func (r *run) retire(cause error, cells ...int) error {
	for _, cell := range cells {
		r.retired[cell] = true
		failure := results.Failure{Cell: cell, Round: r.round, Status: statusOf(cause), Reason: sentence(cause), TooLarge: errors.Is(cause, engine.ErrTooLarge)}
		if err := r.log.AddFailure(failure); err != nil {
			return err
		}
	}
	return nil
}

func statusOf(cause error) results.Status {
	if errors.Is(cause, errors.ErrUnsupported) {
		return results.Unsupported
	}
	return results.Failed
}

// sentence writes an error as a warning that can be published.
func sentence(cause error) string {
	text := strings.Join(strings.Fields(redact.Text(cause.Error())), " ")
	if first, _, _ := strings.Cut(text, " "); first != "" && !strings.ContainsFunc(first, func(r rune) bool { return r < 'a' || r > 'z' }) {
		text = string(unicode.ToUpper(rune(text[0]))) + text[1:] // a word, and not a file's name
	}
	return strings.TrimSuffix(text, ".") + "."
}
