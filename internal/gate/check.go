package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/redact"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/check"
	"github.com/decodebench/decodebench/internal/prepare"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/results"
)

// NoReference turns the default reference off.
const NoReference = "none"

// A Checking says what to check. With no Subject that is the configuration's engines.
type Checking struct {
	Subject *Side
	// Reference is an engine spec, a revision, NoReference, or empty for the built-in engine.
	Reference string
	Only      []string
}

// Check runs decodebench check over the configuration's grid.
func (s *Session) Check(ctx context.Context, c Checking) (check.Report, error) {
	c.Only = slices.Clone(c.Only)
	for i, name := range c.Only {
		if c.Only[i] = strings.ToLower(strings.TrimSpace(name)); !slices.Contains(check.Names(), c.Only[i]) {
			return check.Report{}, fmt.Errorf("there is no check %q; choose from %s", name, strings.Join(check.Names(), ", "))
		}
	}
	config := s.Config
	config.Tokens, config.Shard = check.Headroom, configs.Shard{}
	plan, release, err := s.planOf(ctx, config, c.Subject, s.Notify)
	if err != nil {
		return check.Report{}, err
	}
	defer release()
	job := check.Job{Plan: plan, Only: c.Only, Command: func(name string, launch bench.Launch, cell results.Cell) string {
		return s.checkCommand(c, plan, name, launch, cell)
	}}
	if job.Reference, release, err = s.referenceFor(ctx, c, plan); err != nil {
		return check.Report{}, err
	}
	defer release()
	display, began := s.Notify.Begin(), time.Now()
	defer display.Close()
	job.Progress = func(activity string) { display.Show(activity, time.Since(began), 0) }
	return job.Run(ctx)
}

// checkHead runs the gate's checks. It returns a comparison if they have already decided it.
func (s *Session) checkHead(ctx context.Context, head Side) (check.Report, *compare.Comparison, error) {
	found, err := s.Check(ctx, Checking{Subject: &head, Only: s.Config.Gate.Checks})
	switch {
	case err != nil:
		return found, nil, fmt.Errorf("--check: %w", err)
	case found.Status == check.Unsupported:
		return found, nil, fmt.Errorf("--check: no check could be made (%s); leave it out", found.Checks[0].Detail)
	case found.Status == check.Pass:
		return found, nil, nil
	}
	return found, &compare.Comparison{
		Verdict: compare.Regression, Method: compare.Checked, Head: &compare.Side{Side: results.Side{Role: results.Head, Name: redact.Text(head.Name)}},
		Summary: "The head's decode state is wrong, so its speed was not measured. Of the checks, " + found.Summary,
		Changes: []compare.Change{}, Budgets: []compare.Budget{}, Notes: []string{}, Checks: found.Checks, Ended: compare.Checked,
	}, nil
}

// planOf plans one side, or the configuration's engines if it is nil. release lets its build go.
func (s *Session) planOf(ctx context.Context, config configs.Config, side *Side, notify progress.Reporter) (_ *bench.Plan, release func(), _ error) {
	var sides []prepare.Side
	if release = func() {}; side != nil {
		if side.File != nil {
			return nil, nil, fmt.Errorf("%s is a stored result, and checks need an engine to run; give an engine or a git revision", side.Name)
		}
		ready, done, err := s.Ready(ctx, *side, results.Head)
		if err != nil {
			return nil, nil, err
		}
		ready.AsSweep = true
		sides, release = append(sides, ready), done
	}
	sweep, err := prepare.Resolve(ctx, config, notify, sides...)
	if err != nil {
		release()
		return nil, nil, err
	}
	return sweep.Plan, release, nil
}

// referenceFor returns nil if there is none. This build's own engine is none for itself.
func (s *Session) referenceFor(ctx context.Context, c Checking, plan *bench.Plan) (_ *check.Reference, release func(), _ error) {
	named, nothing := c.Reference != "", func() {}
	isOwn := (c.Subject == nil || c.Subject.Revision == nil) && !slices.ContainsFunc(plan.Engines, func(e bench.Engine) bool { return !strings.EqualFold(e.Name, native.Name) })
	if strings.EqualFold(c.Reference, NoReference) || !named && isOwn {
		return nil, nothing, nil
	}
	config, side := plan.Config, Side{Name: native.Name}
	config.Drafts, config.Workloads, config.Threads, config.KVTypes = []int{0}, config.Workloads[:1], config.Threads[:1], []string{"f16"}
	if named {
		var err error
		if side, err = s.Identify(ctx, c.Reference); err != nil {
			return nil, nil, fmt.Errorf("--reference: %w", err)
		}
	}
	if side.Revision == nil {
		config.Params = slices.DeleteFunc(slices.Clone(config.Params), func(p configs.Param) bool { return !strings.Contains(side.Name, "{"+p.Name+"}") })
		config.Start = ""
	}
	if strings.EqualFold(side.Name, native.Name) {
		config.Backends, config.Env = []string{"cpu"}, nil
	}
	planned, release, err := s.planOf(ctx, config, &side, progress.Reporter{Out: io.Discard})
	switch {
	case err != nil && named:
		return nil, nil, fmt.Errorf("--reference: %w", err)
	case err != nil && !errors.Is(err, context.Canceled):
		s.Notify.Tell("There is no reference, as the built-in engine cannot run this model; name one with --reference.")
		return nil, nothing, nil
	case err != nil:
		return nil, nil, err
	}
	return &check.Reference{Launch: planned.Launches()[0], Named: named}, release, nil
}
