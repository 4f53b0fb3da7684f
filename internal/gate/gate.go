// Package gate gets a verdict on two sides: it finds, builds and runs them, or reads what is stored.
package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/internal/check"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/prepare"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/revision"
	"github.com/decodebench/decodebench/results"
)

// A Session judges sides under one configuration.
type Session struct {
	Config configs.Config
	Notify progress.Reporter
	// Undecided, if set, chooses the cells to sample in place of the comparison's own choice.
	Undecided func(compare.Comparison) []int

	repository *revision.Repository
}

// An Outcome is a verdict, or with DryRun an estimate. Neither is there if nothing was run.
type Outcome struct {
	Comparison *compare.Comparison
	Estimate   *bench.Estimate
	Path       string // of the samples that were taken
}

// Judge compares head with base, which is nil for none. An interrupted run has an outcome and an error.
func (s *Session) Judge(ctx context.Context, base *Side, head Side) (o Outcome, err error) {
	var checked check.Report
	if s.Config.Gate.Check && !s.Config.DryRun {
		if checked, o.Comparison, err = s.checkHead(ctx, head); err != nil || o.Comparison != nil {
			return o, err
		}
	}
	if o, err = s.measure(ctx, base, head); o.Comparison != nil && checked.Checks != nil {
		o.Comparison.Checks, o.Comparison.Notes = checked.Checks, append(o.Comparison.Notes, "Of the checks on the head, "+checked.Summary)
	}
	return o, err
}

func (s *Session) measure(ctx context.Context, base *Side, head Side) (o Outcome, err error) {
	switch {
	case base == nil && len(s.Config.Gate.Budgets) == 0 && (head.File == nil || !compare.HasBase(head.File)):
		return o, fmt.Errorf("there is nothing to hold %s against; give a base before it, or budgets in --config or --budgets", head.Name)
	case base == nil && head.File != nil:
		o.Comparison, err = new(compare.Within(head.File, s.Config.Gate)), s.checkBudgets(head.File.Header)
	case base == nil:
		o, err = s.runTogether(ctx, head)
	case base.File == nil && head.File == nil:
		o, err = s.runTogether(ctx, *base, head)
	default:
		o, err = s.judgeApart(ctx, *base, head)
	}
	if err == nil && o.Comparison != nil {
		err = o.Comparison.Err()
	} else if o.Path == "" {
		o.Comparison = nil
	}
	return o, err
}

func (s *Session) checkBudgets(head results.Header) error {
	if configs.OfResult(head.Config).Shard.Of > 1 { // another shard may have the cell
		return nil
	}
	return compare.CheckBudgets(head.Cells, s.Config.Gate.Budgets)
}

// runTogether runs a head, after its base if it has one, until the verdict is in.
func (s *Session) runTogether(ctx context.Context, sides ...Side) (Outcome, error) {
	var ready []prepare.Side
	for i, side := range sides {
		built, release, err := s.Ready(ctx, side, []string{results.Head, results.Base}[len(sides)-1-i])
		if err != nil {
			return Outcome{}, err
		}
		defer release()
		ready = append(ready, built)
	}
	o, file, err := s.run(ctx, ready, s.checkBudgets, func(f *results.File) []int {
		c := compare.Within(f, s.Config.Gate)
		if s.Undecided != nil {
			return s.Undecided(c)
		}
		return c.Undecided()
	})
	if file != nil {
		o.Comparison = new(compare.Within(file, s.Config.Gate))
	}
	return o, err
}

// run measures sides, if their header passes check.
func (s *Session) run(ctx context.Context, sides []prepare.Side, check func(results.Header) error, undecided func(*results.File) []int) (Outcome, *results.File, error) {
	if s.Config.Resume != "" {
		return Outcome{}, nil, errors.New("a comparison cannot be resumed; take resume out of the config")
	}
	sweep, err := prepare.Resolve(ctx, s.Config, s.Notify, sides...)
	if err != nil {
		return Outcome{}, nil, err
	}
	header, err := sweep.Header(ctx)
	if err == nil {
		err = check(header)
	}
	if err != nil {
		return Outcome{}, nil, err
	}
	if s.Config.DryRun {
		return Outcome{Estimate: new(sweep.Estimate())}, nil, nil
	}
	log, path, err := sweep.Create(ctx)
	if err != nil {
		return Outcome{}, nil, err
	}
	sweep.Undecided = undecided
	return Outcome{Path: path}, log.File, sweep.Measure(ctx, log, path)
}

// judgeApart compares sides of which one or both are stored.
func (s *Session) judgeApart(ctx context.Context, base, head Side) (o Outcome, err error) {
	var forced []string
	narrowed := head.File == nil && slices.ContainsFunc([]string{"context", "draft", "drafter", "backend", "workload", "kv_type", "threads"}, s.Config.Chose)
	check := func(base, head results.Header) error {
		if forced = compare.Differences(base, head); len(forced) > 0 && !s.Config.Gate.Force {
			return refusal("the two sides", forced)
		}
		return s.checkBudgets(head)
	}
	switch {
	case head.File == nil:
		o, head.File, err = s.runLike(ctx, head, base.File, func(h results.Header) error { return check(base.File.Header, h) })
	case base.File == nil:
		o, base.File, err = s.runLike(ctx, base, head.File, func(h results.Header) error { return check(h, head.File.Header) })
	default:
		err = check(base.File.Header, head.File.Header)
	}
	if base.File == nil || head.File == nil {
		return o, err
	}
	c := compare.Between(base.File, head.File, s.Config.Gate, narrowed)
	c.Base.Name, c.Head.Name = label(base), label(head)
	if len(forced) > 0 {
		c.Notes = slices.Insert(c.Notes, 0, forcedNote("The sides", forced))
	}
	o.Comparison = &c
	return o, err
}

// runLike runs one side for as many rounds as a stored one has, so that the two write the same texts.
func (s *Session) runLike(ctx context.Context, side Side, stored *results.File, check func(results.Header) error) (Outcome, *results.File, error) {
	ready, release, err := s.Ready(ctx, side, results.Head)
	if err != nil {
		return Outcome{}, nil, err
	}
	defer release()
	ready.AsSweep = !slices.ContainsFunc(stored.Header.Cells, func(c results.PlannedCell) bool { return c.Role != "" })
	return s.run(ctx, []prepare.Side{ready}, check, func(f *results.File) (cells []int) {
		for cell := range f.Header.Cells {
			if f.Rounds() < stored.Rounds() {
				cells = append(cells, cell)
			}
		}
		return cells
	})
}
