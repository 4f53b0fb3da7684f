// Package bench plans a sweep's cells, interleaves the launches that measure them, and takes the
// samples. It knows engines only through the contract in package engine.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/redact"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// A Sweep is a configuration with everything that it names resolved.
type Sweep struct {
	// Config has no Auto left in its drafters or threads. Its engines, model and workloads are
	// not read: the fields below stand for them.
	Config    configs.Config
	Engines   []Engine
	Workloads []*workloads.Workload
	Memory    int64             // bytes of the host's memory that the engines may take together
	Devices   map[string]Device // by backend
	Clock     func() time.Time  // nil is the real one
	// Bandwidth, if set, measures how fast the host reads memory, in GB/s. It returns nil if it cannot.
	Bandwidth func() *float64
	// Sample, if set, makes each sample's request in place of the engine's Generate, as a profiler must.
	Sample func(ctx context.Context, cell int, e engine.Engine, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error)
	// Undecided, if set, is asked before each round which cells need more samples. The run ends when
	// none does. Without it, a run samples all cells until their intervals are tight.
	Undecided func(*results.File) (cells []int)
	// Warn, if set, is told of a budget that cannot be enough for Undecided.
	Warn func(string)
}

// An Engine is a launcher, with one value for each of the user's own parameters.
type Engine struct {
	Name   string
	Params map[string]string
	// Role is results.Base or results.Head in a run that is judged, and Folder the engine's own build.
	Role, Folder string
	engine.Launcher
	Model Model
	// Backends are what configs.AllBackends stands for.
	Backends []string
	// Fixed has the JSON names of the settings that cannot be chosen, and Found their values.
	Fixed []string
	Found engine.Settings
	// Exclusive says that two launches cannot be alive at once: they would share one server's
	// cache, or each take a whole GPU.
	Exclusive bool
	// Attached says that the engine runs already, so it needs no memory of ours.
	Attached bool
	// Broken is why the engine cannot run at all, if that is already known. All its cells fail.
	Broken error
}

// A Model is what the planner needs to know of the weights.
type Model struct {
	Name    string
	Path    string // or the engine's name for it
	Context int    // the most that it can hold, or 0 if unknown
	Bytes   int64  // of its weights
	// Footprint returns the decode state that the header implies for a cell. It may be nil.
	Footprint func(results.Cell) results.Memory
	// StepBytes returns what a step of a cell must read, or why that is unknown. It may be nil.
	StepBytes func(results.Cell) (int64, error)
}

// A Plan is a sweep's cells, arranged into launches.
type Plan struct {
	Sweep
	cells   []results.PlannedCell
	sides   []*side
	refused map[int]error // by cell: why it will not be tried
	seed    uint32
	sharers int // how many shards measure these cells
}

// A side is the cells that one launch measures: they differ in context alone.
type side struct {
	index    int
	engine   *Engine
	workload *workloads.Workload
	settings engine.Settings
	contexts []int
	partner  *side // in a comparison
	probe    bool
	cells    []int // those that can run, by ascending context
	memory   int64 // that a launch needs
	alone    bool  // it ran out of memory beside others
}

// NewPlan lays out the grid. A cell that cannot run is kept, and fails alone; if none can, that is an error.
func NewPlan(sweep Sweep) (*Plan, error) {
	p := &Plan{Sweep: sweep, refused: map[int]error{}, seed: sweep.Config.Seed}
	if p.Clock == nil {
		p.Clock = time.Now
	}
	if err := p.Config.Check(); err != nil {
		return nil, err
	}
	if need := slices.Max(p.Config.Contexts) + p.headroom(); p.Config.Allocate > 0 && p.Config.Allocate < need && p.Config.Chose("context") {
		return nil, fmt.Errorf("--allocate %d is less than the %d tokens of the longest context and its output; raise it", p.Config.Allocate, need)
	}
	var sides []*side
	for i := range p.Engines {
		some, err := p.sidesOf(&p.Engines[i])
		if err != nil {
			return nil, err
		}
		sides = append(sides, some...)
	}
	sides = p.keepShard(p.pairUp(sides))
	for _, s := range append(sides, p.probesOf(sides)...) {
		p.addSide(s)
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

// gridCells returns how many cells come before the probes.
func (p *Plan) gridCells() int {
	return len(slices.DeleteFunc(slices.Clone(p.cells), func(c results.PlannedCell) bool { return c.Probe }))
}

// judged reports whether the run is for a verdict.
func (p *Plan) judged() bool { return p.Engines[0].Role != "" }

// headroom is what a launch allocates beyond the prompt: the output and the draft window. It is
// never just the output, as llama-server takes a context that is exactly full for one that overflowed.
func (p *Plan) headroom() int { return p.Config.Tokens + max(1, slices.Max(p.Config.Drafts)) }

// allocation returns the context to allocate for prompts up to a length.
func (p *Plan) allocation(s *side, longest int) int {
	if s.probe {
		return longest + p.headroom()
	}
	return max(p.Config.Allocate, longest+p.headroom())
}

func (p *Plan) addSide(s *side) {
	contexts := s.contexts
	s.index = len(p.sides)
	p.sides = append(p.sides, s)
	first, fitting := len(p.cells), len(contexts)
	for ; fitting > 0; fitting-- {
		s.settings.Context, s.settings.Checkpoints = p.allocation(s, contexts[fitting-1]), fitting
		err := cmp.Or(s.engine.Broken, s.engine.checkFixed(s.settings))
		if err == nil {
			err = p.checkMemory(s, contexts[fitting-1])
		}
		if err == nil {
			break
		}
		p.refused[first+fitting-1] = err
	}
	for i, context := range contexts {
		if i < fitting {
			s.cells = append(s.cells, first+i)
		}
		p.cells = append(p.cells, p.cellOf(s, context, max(s.settings.Context, p.allocation(s, context))))
	}
}

func (p *Plan) cellOf(s *side, context, allocated int) results.PlannedCell {
	cell := results.PlannedCell{Probe: s.probe, Attached: s.engine.Attached, Cell: results.Cell{
		Role: s.engine.Role, Engine: s.engine.Name, Model: s.engine.Model.Name, Backend: s.settings.Backend, Workload: s.workload.Name,
		Context: context, Drafter: drafterLabel(s.settings.Drafter), Draft: results.Count(s.settings.Draft), KVType: s.settings.KVType,
		Threads: results.Count(s.settings.Threads), Temperature: p.Config.Temperature, AllocatedContext: allocated, Params: map[string]string{},
	}}
	for name, value := range s.engine.Params {
		cell.Params[name] = redact.Value(name, value)
	}
	if footprint := s.engine.Model.Footprint; footprint != nil {
		cell.Computed = footprint(cell.Cell)
	}
	if stepBytes := s.engine.Model.StepBytes; stepBytes != nil {
		if bytes, err := stepBytes(cell.Cell); err != nil {
			cell.StepBytesUnknown = err.Error()
		} else {
			cell.StepBytes = &bytes
		}
	}
	return cell
}

// drafterLabel names a draft model by its file alone.
func drafterLabel(drafter string) string {
	if path, ok := strings.CutPrefix(drafter, engine.DrafterModel); ok {
		return engine.DrafterModel + filepath.Base(path)
	}
	return drafter
}
