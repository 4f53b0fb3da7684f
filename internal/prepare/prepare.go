// Package prepare turns a configuration into a plan, and opens the result file for it.
package prepare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/decodebench/decodebench/engine"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/backends"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// A Sweep is a plan, and what was found out on the way to it.
type Sweep struct {
	*bench.Plan
	*resolver
}

// A resolver finds what a configuration names.
type resolver struct {
	config  configs.Config
	notify  progress.Reporter
	sides   []Side
	devices []results.Device
	// bandwidth is measured once, when it is first needed.
	bandwidth func() *float64
	file      *models.Model // nil unless some engine is given one
}

// Resolve finds everything that config names, cheapest first, and plans the sweep. It tells
// notify of what it decides for the user. A comparison has sides, and a sweep has none.
func Resolve(ctx context.Context, config configs.Config, notify progress.Reporter, sides ...Side) (Sweep, error) {
	if err := config.Check(); err != nil {
		return Sweep{}, err
	}
	r := &resolver{config: config, notify: notify, sides: sides, bandwidth: sync.OnceValue(host.ReadBandwidth)}
	r.config.Threads = substitute(config.Threads, 0, host.DefaultThreads())
	r.devices, _ = backends.Devices(ctx) // a sweep that needs a faulty device says so when it comes to it
	specs, err := r.specs()
	if err != nil {
		return Sweep{}, err
	}
	sweep := bench.Sweep{Bandwidth: host.ReadBandwidth}
	if sweep.Workloads, err = loadWorkloads(config.Workloads); err != nil {
		return Sweep{}, err
	}
	if sweep.Engines, err = r.engines(ctx, specs); err != nil {
		return Sweep{}, err
	}
	sweep.Config, sweep.Memory = r.config, host.AvailableMemory()
	plan, err := bench.NewPlan(sweep)
	if err != nil {
		return Sweep{}, err
	}
	s := Sweep{plan, r}
	s.tellOfDefaults()
	return s, nil
}

func (s Sweep) tellOfDefaults() {
	longest, looksUp := 0, false
	for _, cell := range s.Cells() {
		longest, looksUp = max(longest, cell.Context), looksUp || cell.Drafter == engine.DrafterNgram
	}
	if looksUp && !s.Config.Chose("drafter") && s.file != nil {
		s.notify.Tell(s.file.Name + " has no MTP block, so drafts come from prompt lookup (--drafter ngram).")
	}
	if next := slices.Index(s.Config.Contexts, longest) + 1; next < len(s.Config.Contexts) {
		s.notify.Tell(fmt.Sprintf("There is no room for a longer prompt and its output, so contexts from %s up are left out.", units.Tokens(s.Config.Contexts[next])))
	}
}

// watch starts a monitor for each backend of the sweep that has one.
func (s Sweep) watch(ctx context.Context) (stop func()) {
	var monitors []backends.Monitor
	s.Devices = map[string]bench.Device{}
	for _, cell := range s.Cells() {
		if _, seen := s.Devices[cell.Backend]; seen {
			continue
		}
		s.Devices[cell.Backend] = bench.Device{}
		monitor, err := backends.Watch(ctx, cell.Backend)
		if err == nil {
			monitors = append(monitors, monitor)
			s.Devices[cell.Backend] = bench.Device{Monitor: monitor, Memory: backends.FreeMemory(ctx, s.devices, cell.Backend, monitor)}
		} else if cell.Backend != "cpu" && !errors.Is(err, errors.ErrUnsupported) { // few machines let a user read CPU power
			s.notify.Tell(fmt.Sprintf("warning: %s cannot be watched: %v", cell.Backend, err))
		}
	}
	return func() {
		for _, monitor := range monitors {
			_ = monitor.Close() // it holds nothing of the results
		}
	}
}

// substitute returns values with chosen in place of auto, once.
func substitute[T comparable](values []T, auto, chosen T) (replaced []T) {
	for _, v := range values {
		if v == auto {
			v = chosen
		}
		if !slices.Contains(replaced, v) {
			replaced = append(replaced, v)
		}
	}
	return replaced
}

// A nameSet is the labels that are taken.
type nameSet map[string]bool

// distinct takes name, numbering it if it is already taken.
func (taken nameSet) distinct(name string) string {
	label := name
	for n := 2; taken[label]; n++ {
		label = fmt.Sprintf("%s (%d)", name, n)
	}
	taken[label] = true
	return label
}

func loadWorkloads(sources []string) (all []*workloads.Workload, err error) {
	names := nameSet{}
	for _, source := range sources {
		w, err := workloads.Load(host.ExpandHome(source))
		if err != nil {
			return nil, err
		}
		w.Name = names.distinct(w.Name)
		all = append(all, w)
	}
	return all, nil
}
