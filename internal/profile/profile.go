// Package profile finds where a decode step's time goes, and what differs between cells. A profile
// is an ordinary plan whose samples also collect an engine's timings and its CPU samples.
package profile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/prepare"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/results"
)

const (
	// autoBudget is about how long a profile takes, unless a single round of launches is longer.
	autoBudget = 15 * time.Second
	// embeddedTokens makes a sample of the embedded model long enough for the CPU profiler to see.
	embeddedTokens = 500
)

// A Report is a profile's figures.
type Report struct {
	Stamp       results.Stamp    `json:"stamp"`
	Engines     []results.Engine `json:"engines"`
	Sides       []results.Side   `json:"sides,omitempty"`
	Cells       []Cell           `json:"cells"`
	Differences []Difference     `json:"differences"`
	Folder      string           `json:"folder"`
	// CPUFile has every cell's CPU samples. It is empty if there are none.
	CPUFile string `json:"cpu_file"`
}

// Defaults returns the settings that the user's own are to be laid over.
func Defaults() configs.Config {
	config := configs.Default()
	config.Contexts, config.Drafts, config.Tokens = []int{512, 8192}, []int{0}, 0
	return config
}

// Run profiles the session's engines, or else one or two sides, and saves the files. The session's
// settings rest on [Defaults]. An interrupted run has an error, and a report if it measured anything.
func Run(ctx context.Context, session gate.Session, sides ...gate.Side) (*Report, error) {
	config := &session.Config
	if config.Resume != "" || config.DryRun || config.Shard.Of > 1 {
		return nil, errors.New("a profile is one whole run; take resume, dry_run and shard out of the config")
	}
	if config.Tokens == 0 {
		if config.Tokens = configs.Default().Tokens; config.Model == models.Embedded {
			config.Tokens = embeddedTokens
		}
	}
	return run(ctx, session, sides, autoBudget, gridOf)
}

// gridOf returns the cells that are not a comparison's probes.
func gridOf(planned []results.PlannedCell) (cells []int) {
	for i, cell := range planned {
		if !cell.Probe {
			cells = append(cells, i)
		}
	}
	return cells
}

// run profiles the cells that choose picks from the plan. With no budget or runs, it aims at a time.
func run(ctx context.Context, session gate.Session, sides []gate.Side, aim time.Duration, choose func([]results.PlannedCell) []int) (*Report, error) {
	folder, err := claimFolder(session.Config.Out)
	if err != nil {
		return nil, err
	}
	defer folder.dropIfEmpty()
	var ready []prepare.Side
	for i, side := range sides {
		if side.File != nil {
			return nil, fmt.Errorf("%s is a result file, which holds no profile; give a git revision or an engine", side.Name)
		}
		built, release, err := session.Ready(ctx, side, []string{results.Head, results.Base}[len(sides)-1-i])
		if err != nil {
			return nil, err
		}
		defer release()
		built.AsSweep = len(sides) == 1 && side.Revision == nil // it is the same as --engine
		ready = append(ready, built)
	}
	sweep, err := prepare.Resolve(ctx, session.Config, session.Notify, ready...)
	if err != nil {
		return nil, err
	}
	cells := choose(sweep.Cells())
	switch {
	case len(cells) == 0:
		return nil, errors.New("the grid has no such cell on both sides; profile them with the settings that they were compared under")
	case !slices.ContainsFunc(cells, func(cell int) bool { return !sweep.Cells()[cell].Attached }):
		return nil, errAttached
	}
	if session.Config.Runs > 0 || session.Config.Budget > 0 {
		aim = 0
	}
	sampler := newSampler(sweep.Cells())
	sweep.Sample, sweep.Undecided, sweep.Bandwidth = sampler.sample, sampler.forAbout(aim, cells), nil
	file, err := measure(ctx, session.Notify, sweep, len(cells), aim)
	if file == nil {
		return nil, err
	}
	report := newReport(file.Summarize(), sampler.tallies, cells)
	if !slices.ContainsFunc(report.Cells, func(c Cell) bool { return c.Status == results.OK }) {
		if reasons := report.Cells[0].Warnings; err == nil {
			err = errors.New("no cell was profiled. " + reasons[len(reasons)-1])
		}
		return nil, err
	}
	return report, errors.Join(err, folder.save(report))
}

// measure saves no result file: profiled samples would pass for ordinary ones in a history.
func measure(ctx context.Context, notify progress.Reporter, sweep prepare.Sweep, cells int, aim time.Duration) (*results.File, error) {
	header, err := sweep.Header(ctx)
	if err != nil {
		return nil, err
	}
	log, err := results.NewLog(nowhere{io.Discard}, header)
	if err != nil {
		return nil, err
	}
	notify.Tell("Profiling " + english.Plural(cells, "cell", ""))
	display := notify.Begin()
	defer display.Close()
	return log.File, sweep.Run(ctx, log, func(p bench.Progress) {
		if aim > 0 { // the plan's guess rests on a sweep's budget
			p.Left = aim - p.Elapsed
		}
		display.Show(fmt.Sprintf("round %d: %s", p.Round, p.Activity), p.Elapsed, p.Left)
	})
}

type nowhere struct{ io.Writer }

func (nowhere) Close() error { return nil }

func newReport(summary results.Summary, tallies []tally, chosen []int) *Report {
	r := &Report{Stamp: summary.Stamp, Engines: summary.Engines, Sides: summary.Sides}
	for _, i := range chosen {
		r.Cells = append(r.Cells, newCell(len(r.Cells)+1, summary.Cells[i], &tallies[i]))
	}
	name(r.Cells)
	r.Differences = differences(r.Cells)
	return r
}
