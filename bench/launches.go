package bench

import (
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// A Launch is one way of starting an engine, for a caller that makes its own requests.
type Launch struct {
	Engine   *Engine
	Settings engine.Settings
	Workload *workloads.Workload
	// Cells differ in context alone, and ascend. Refused has why each cannot run, or nil.
	Cells   []results.PlannedCell
	Refused []error
}

// Launches returns the plan's, with plain decoding before the draft depths that go with it.
func (p *Plan) Launches() (launches []Launch) {
	first := 0
	for _, s := range p.sides {
		l := Launch{Engine: s.engine, Settings: s.settings, Workload: s.workload, Cells: p.cells[first:][:len(s.contexts)]}
		for range s.contexts {
			l.Refused, first = append(l.Refused, p.refused[first]), first+1
		}
		if !s.probe {
			launches = append(launches, l)
		}
	}
	return launches
}

// Honoured returns an unsupported error if an engine does not run with the launch's settings.
func (l Launch) Honoured(info engine.Info) error {
	return checkHonoured(l.Settings, info.Settings, labels...)
}
