// Package bench plans a sweep's cells, interleaves the launches that measure them, and takes the
// samples. It knows engines only through the contract in package engine.
package bench

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// A Sweep is a configuration with everything that it names resolved.
type Sweep struct {
	// Config has no Auto left in its drafters or threads. Its engines, model and workloads are
	// not read: the fields below stand for them.
	Config    configs.Config
	Engines   []Engine
	Model     Model
	Workloads []*workloads.Workload
	Memory    int64            // bytes that the engines may take together
	Clock     func() time.Time // nil is the real one
}

// An Engine is a launcher and its name in the results.
type Engine struct {
	Name string
	engine.Launcher
}

// A Model is what the planner needs to know of the weights.
type Model struct {
	Name    string
	Path    string
	Context int   // the most that it can hold, or 0 if unknown
	Bytes   int64 // of its weights
	// Footprint returns the decode state that the header implies for a cell. It may be nil.
	Footprint func(results.Cell) results.Memory
}

// A Plan is a sweep's cells, arranged into launches.
type Plan struct {
	Sweep
	cells   []results.PlannedCell
	sides   []*side
	refused map[int]error // by cell: why it will not be tried
}

// A side is the cells that one launch measures: they differ in context alone.
type side struct {
	index    int
	engine   Engine
	workload *workloads.Workload
	settings engine.Settings
	cells    []int // those that can run, by ascending context
	memory   int64 // that a launch needs
}

// NewPlan lays out the grid. A cell that cannot run is kept, and fails alone; if none can, that is an error.
func NewPlan(sweep Sweep) (*Plan, error) {
	p := &Plan{Sweep: sweep, refused: map[int]error{}}
	if p.Clock == nil {
		p.Clock = time.Now
	}
	if err := p.Config.Check(); err != nil {
		return nil, err
	}
	if err := p.fitContexts(); err != nil {
		return nil, err
	}
	for _, e := range p.Engines {
		for _, backend := range p.Config.Backends {
			for _, workload := range p.Workloads {
				for _, kvType := range p.Config.KVTypes {
					for _, threads := range p.Config.Threads {
						p.addDepths(e, workload, engine.Settings{Model: p.Model.Path, Backend: backend, KVType: kvType, Threads: threads})
					}
				}
			}
		}
	}
	if len(p.cells) == 0 {
		return nil, errors.New("the sweep has no engine or no workload; give one of each")
	}
	if len(p.refused) == len(p.cells) {
		return nil, p.refused[0]
	}
	return p, nil
}

// Cells returns the grid, in the order that a result file refers to it by.
func (p *Plan) Cells() []results.PlannedCell { return p.cells }

// headroom is what a launch allocates beyond the prompt: the output and the draft window.
func (p *Plan) headroom() int { return p.Config.Tokens + slices.Max(p.Config.Drafts) }

func (p *Plan) fitContexts() error {
	c := &p.Config
	if p.Model.Context == 0 {
		return nil
	}
	longest := p.Model.Context - p.headroom()
	tooLong := slices.IndexFunc(c.Contexts, func(context int) bool { return context > longest })
	switch {
	case tooLong < 0:
	case tooLong > 0 && c.PresetContexts:
		c.Contexts = c.Contexts[:tooLong]
	case longest < 1:
		return fmt.Errorf("%d tokens of output and draft do not fit in %s, which holds %d; lower --tokens", p.headroom(), p.Model.Name, p.Model.Context)
	default:
		return fmt.Errorf("context %s, with %d tokens for output and draft, is beyond the %d that %s holds; use --context %d or less",
			units.Tokens(c.Contexts[tooLong]), p.headroom(), p.Model.Context, p.Model.Name, longest)
	}
	return nil
}

// addDepths adds a side for each way of drafting. They are neighbours, so that they run together.
func (p *Plan) addDepths(e Engine, workload *workloads.Workload, settings engine.Settings) {
	if slices.Contains(p.Config.Drafts, 0) {
		settings.Drafter = engine.DrafterNone
		p.addSide(&side{engine: e, workload: workload, settings: settings})
	}
	for _, settings.Drafter = range p.Config.Drafters {
		for _, settings.Draft = range p.Config.Drafts {
			if settings.Draft > 0 {
				p.addSide(&side{engine: e, workload: workload, settings: settings})
			}
		}
	}
}

func (p *Plan) addSide(s *side) {
	s.index = len(p.sides)
	p.sides = append(p.sides, s)
	first, contexts := len(p.cells), p.Config.Contexts
	allocated := make([]int, len(contexts))
	fitting := len(contexts)
	for ; fitting > 0; fitting-- {
		s.settings.Context, s.settings.Checkpoints = contexts[fitting-1]+p.headroom(), fitting
		allocated[fitting-1] = s.settings.Context
		err := p.checkMemory(s)
		if err == nil {
			break
		}
		p.refused[first+fitting-1] = err
	}
	for i, context := range contexts {
		if i < fitting {
			s.cells, allocated[i] = append(s.cells, first+i), s.settings.Context
		}
		p.cells = append(p.cells, p.cellOf(s, context, allocated[i]))
	}
}

func (p *Plan) cellOf(s *side, context, allocated int) results.PlannedCell {
	cell := results.PlannedCell{Cell: results.Cell{
		Engine: s.engine.Name, Model: p.Model.Name, Backend: s.settings.Backend, Workload: s.workload.Name,
		Context: context, Drafter: s.settings.Drafter, Draft: s.settings.Draft, KVType: s.settings.KVType,
		Threads: s.settings.Threads, Temperature: p.Config.Temperature, AllocatedContext: allocated, Params: map[string]string{},
	}}
	if p.Model.Footprint != nil {
		cell.Computed = p.Model.Footprint(cell.Cell)
	}
	return cell
}
