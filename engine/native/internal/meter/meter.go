// Package meter says where a decode step's time goes. It keeps wall time by phase and operation on
// the thread that leads the step, and labels every thread's CPU samples with the same names.
package meter

import (
	"context"
	"runtime/pprof"
	"time"

	"github.com/decodebench/decodebench/engine"
)

// A Phase is a part of a step.
type Phase int

// The phases.
const (
	Draft Phase = iota
	Verify
	Sample
	Rollback
	phaseCount
)

// An Operation is a kind of work, in whichever phase.
type Operation int

// The operations. A layer's includes its norm and its projections.
const (
	Other Operation = iota
	Attention
	DeltaNet
	FeedForward
	OutputHead
	Sampling
	Barrier
	operationCount
)

var (
	phaseNames     = [phaseCount]string{"draft", "verify", "sample", "rollback"}
	operationNames = [operationCount]string{"other", "attention", "deltanet", "feed-forward", "output head", "sampling", "barrier"}
)

// A Meter belongs to the goroutine that leads the step. A nil Meter does nothing.
type Meter struct {
	phase     Phase
	operation Operation
	began     time.Time
	charged   time.Duration // of the time since began
	spent     [phaseCount][operationCount]time.Duration
	labels    [phaseCount][operationCount]context.Context
}

// New returns a meter whose clock starts with Start.
func New() *Meter {
	m := &Meter{}
	for phase, phaseName := range phaseNames {
		for operation, name := range operationNames {
			m.labels[phase][operation] = pprof.WithLabels(context.Background(), pprof.Labels("phase", phaseName, "operation", name))
		}
	}
	return m
}

// Start starts the clock.
func (m *Meter) Start() { m.began = time.Now() }

// Begin enters a phase, and an operation in it.
func (m *Meter) Begin(phase Phase, operation Operation) {
	if m != nil {
		m.switchTo(phase, operation)
	}
}

// Enter moves to another operation of the same phase, and returns the one that it leaves.
func (m *Meter) Enter(operation Operation) (left Operation) {
	if m != nil {
		left = m.operation
		m.switchTo(m.phase, operation)
	}
	return left
}

func (m *Meter) switchTo(phase Phase, operation Operation) {
	now := time.Since(m.began)
	m.spent[m.phase][m.operation] += now - m.charged
	m.phase, m.operation, m.charged = phase, operation, now
	pprof.SetGoroutineLabels(m.labels[phase][operation])
}

// Labels returns those of a goroutine that helps with the current operation, and then waits.
func (m *Meter) Labels() (working, waiting context.Context) {
	if m == nil {
		return nil, nil
	}
	return m.labels[m.phase][m.operation], m.labels[m.phase][Barrier]
}

// Stop returns the time of everything that took any.
func (m *Meter) Stop() (timings []engine.Timing) {
	m.Enter(Other)
	pprof.SetGoroutineLabels(context.Background())
	for phase := range m.spent {
		for operation, spent := range m.spent[phase] {
			if spent > 0 {
				timings = append(timings, engine.Timing{Phase: phaseNames[phase], Operation: operationNames[operation], Time: spent})
			}
		}
	}
	return timings
}
