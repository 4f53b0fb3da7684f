package bench

import (
	"fmt"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// unknownEngineBytes is allowed for the buffers of an engine that cannot say what it needs.
const unknownEngineBytes = 256 << 20

// checkMemory sets what the side's launch needs, and returns an error if it cannot have that. A
// GPU engine is left to find that out itself, as it may keep part of the model on the host.
func (p *Plan) checkMemory(s *side, context int) (err error) {
	if s.memory, err = p.memoryNeeded(s, s.settings); err == nil && s.memory > p.Memory && !s.onDevice() {
		err = engine.Mark(fmt.Errorf("context %s needs %s of memory and %s is available; use a shorter context, a smaller model or --kv-type q8_0",
			units.Tokens(context), units.Bytes(s.memory), units.Bytes(p.Memory)), engine.ErrTooLarge)
	}
	return err
}

func (p *Plan) memoryNeeded(s *side, settings engine.Settings) (int64, error) {
	if estimator, ok := s.engine.Launcher.(engine.Estimator); ok {
		return estimator.MemoryNeeded(settings)
	}
	if s.engine.Attached {
		return 0, nil
	}
	bytes, state := s.engine.Model.Bytes+unknownEngineBytes, p.cellOf(s, settings.Context, settings.Context).Computed
	for _, part := range []*int64{state.KV, state.Recurrent, state.DraftKV} {
		if part != nil {
			bytes += *part
		}
	}
	return bytes, nil
}

// An Estimate is what a sweep is expected to take. A nil figure is one that the engine cannot foresee.
type Estimate struct {
	Cells []CellEstimate `json:"cells"`
	// MemoryBytes is the most that launches will hold together.
	MemoryBytes  int64    `json:"memory_bytes"`
	RoundSeconds *float64 `json:"round_seconds"` // to launch every side once
	TotalSeconds *float64 `json:"total_seconds"`
}

// A CellEstimate is one cell's part of an Estimate.
type CellEstimate struct {
	results.Cell
	Status   results.Status `json:"status"`
	Warnings []string       `json:"warnings"`
	KVBytes  *int64         `json:"kv_bytes"`
	// MemoryBytes is what a launch for this context alone would hold.
	MemoryBytes *int64 `json:"memory_bytes"`
	// Seconds is the cell's share of a round, if no draft is accepted.
	Seconds *float64 `json:"seconds"`
}

// Estimate forecasts the sweep without launching an engine.
func (p *Plan) Estimate() Estimate {
	var e Estimate
	for i, cell := range p.cells[:p.gridCells()] {
		estimate := CellEstimate{Cell: cell.Cell, Status: results.OK, Warnings: []string{}, KVBytes: cell.Computed.KV}
		if err := p.refused[i]; err != nil {
			estimate.Status, estimate.Warnings = statusOf(err), []string{sentence(err)}
		}
		e.Cells = append(e.Cells, estimate)
	}
	var runnable []*side
	round, foreseen := time.Duration(0), true
	for _, s := range p.sides {
		if len(s.cells) > 0 && !s.probe {
			took, ok := p.estimateSide(s, e.Cells)
			runnable, round, foreseen = append(runnable, s), round+took, foreseen && ok
		}
	}
	for _, group := range p.groups(runnable) {
		e.MemoryBytes = max(e.MemoryBytes, memoryOf(group))
	}
	if foreseen {
		e.RoundSeconds, e.TotalSeconds = new(round.Seconds()), new(p.policy().expectedTotal(round).Seconds())
	}
	return e
}

// estimateSide fills in the side's cells, and returns the time of one launch if it can be foreseen.
func (p *Plan) estimateSide(s *side, cells []CellEstimate) (total time.Duration, ok bool) {
	var contexts []int
	for _, cell := range s.cells {
		contexts = append(contexts, p.cells[cell].Context)
		alone := s.settings
		alone.Context, alone.Checkpoints = p.allocation(s, p.cells[cell].Context), 1
		if bytes, err := p.memoryNeeded(s, alone); err == nil && bytes > 0 {
			cells[cell].MemoryBytes = &bytes
		}
	}
	estimator, ok := s.engine.Launcher.(engine.Estimator)
	if !ok {
		return 0, false
	}
	forecasts, err := estimator.Forecast(s.settings, contexts)
	if err != nil {
		return 0, false
	}
	var resident time.Duration // the cost of what the context before left in the cache
	for i, f := range forecasts {
		took := max(0, f.Prefill-resident) + p.policy().sampling(f.Step*time.Duration(p.Config.Tokens))
		cells[s.cells[i]].Seconds = new(took.Seconds())
		resident, total = f.Prefill, total+took
	}
	return total + forecasts[0].Load, true
}
