package prepare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/results"
)

// A Side is a base or a head that is to be run.
type Side struct {
	results.Side
	// Engine is the side's own spec. Without one, it has the configuration's engines.
	Engine string
	// Tree is where a revision was built, and Folder the place in it that paths are relative to.
	Tree, Folder string
	// AsSweep has it sampled as a sweep is, to match a stored one.
	AsSweep bool
}

// A sidedSpec is one side's engine.
type sidedSpec struct {
	launch.Spec
	side *Side
}

func (r *resolver) parseSpecs() (specs []sidedSpec, _ error) {
	sides := r.sides
	if len(sides) == 0 {
		sides = []Side{{AsSweep: true}}
	}
	for i, side := range sides {
		texts := r.config.Engines
		if side.Engine != "" {
			texts = []string{side.Engine}
		}
		urls := 0
		for _, text := range texts {
			spec, err := side.parse(text, r.config.Env, r.config.Start)
			if err != nil {
				return nil, err
			}
			if specs = append(specs, sidedSpec{spec, &sides[i]}); spec.HasURL() {
				urls++
			}
		}
		if r.config.Start != "" && (urls > 1 || i == len(sides)-1 && !slices.ContainsFunc(specs, sidedSpec.HasURL)) {
			return nil, errors.New("--start needs exactly one engine with a URL; give one, such as --engine 'openai:http://127.0.0.1:{port}'")
		}
	}
	return specs, nil
}

func (s Side) parse(text string, env []string, start string) (launch.Spec, error) {
	if s.Folder == "" {
		return launch.Parse(text, env, start)
	}
	spec, err := launch.ParseIn(s.Folder, text, env, start)
	if err != nil {
		err = fmt.Errorf("at %s, %w", s.Name, err)
	}
	return spec, err
}

// Measure runs the sweep into log with its devices watched and its progress shown, and closes log.
func (s Sweep) Measure(ctx context.Context, log *results.Log, path string) error {
	cells := slices.DeleteFunc(slices.Clone(s.Cells()), func(c results.PlannedCell) bool { return c.Probe })
	s.notify.Tell(fmt.Sprintf("Measuring %d cells into %s", len(cells), path))
	s.Warn = func(warning string) { s.notify.Tell("warning: " + warning) }
	defer s.watch(ctx)()
	display := s.notify.Begin()
	err := s.Run(ctx, log, func(p bench.Progress) {
		display.Show(fmt.Sprintf("round %d: %s", p.Round, p.Activity), p.Elapsed, p.Left)
	})
	display.Close()
	if closeErr := log.Close(); err == nil {
		err = closeErr
	}
	return err
}
