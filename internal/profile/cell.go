package profile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/internal/perf"
	"github.com/decodebench/decodebench/results"
)

const (
	// mostFunctions is how many a report lists. The files have them all.
	mostFunctions = 30
	// Fewer CPU samples than this leave a function with a tenth of the time uncertain by two thirds.
	leastCPUSamples = 100
	// timingTolerance is how far an engine's timings may be from the step without a warning.
	timingTolerance = 0.05
)

// Where a CPU profile comes from.
const (
	FromEngine = "engine"
	FromPerf   = "perf"
)

// A Cell is where the time of one cell's steps goes. A nil figure is unknown, and Unknown has the reason.
type Cell struct {
	Number int `json:"cell"` // counting from 1
	results.Cell
	RequestedContext int            `json:"requested_context"`
	Label            string         `json:"label"`
	Status           results.Status `json:"status"`
	Warnings         []string       `json:"warnings"`
	Samples          int            `json:"samples"`

	Per           string   `json:"per"`
	StepMS        *float64 `json:"step_ms"` // on the runner's clock
	TokensPerStep *float64 `json:"tokens_per_step"`
	// Operations and Phases each divide up the step, on the engine's clock.
	Operations []Time `json:"operations"`
	Phases     []Time `json:"phases"`
	// CPUMS and Functions are CPU time on all threads. A function's is without that of its callees.
	CPUMS      *float64 `json:"cpu_ms"`
	Functions  []Time   `json:"functions"`
	CPUSamples *int64   `json:"cpu_samples"`
	CPUSource  string   `json:"cpu_source"`
	HeapFile   string   `json:"heap_file"`

	Unknown map[string]string `json:"unknown"`

	tally *tally
}

// Planned returns the cell's settings, with the context that was asked for.
func (c Cell) Planned() results.Cell {
	c.Context = c.RequestedContext
	return c.Cell
}

func newCell(number int, summary results.CellSummary, t *tally) Cell {
	c := Cell{
		Number: number, Cell: summary.Cell, RequestedContext: summary.RequestedContext, Status: summary.Status,
		Warnings: []string{}, Per: PerStep, Unknown: map[string]string{}, tally: t,
	}
	for _, warning := range summary.Warnings { // a profile has no --resume
		c.Warnings = append(c.Warnings, strings.NewReplacer(", or go on with --resume", "", "go on with --resume", "run it again").Replace(warning))
	}
	if c.Status == results.OK && len(t.takes) == 0 {
		c.Status, c.Warnings = results.Failed, append(c.Warnings, "No reply had two deliveries; raise --tokens.")
	}
	if c.Status != results.OK {
		c.unknown("the cell was not profiled", "step_ms", "tokens_per_step", "operations", "phases", "cpu_ms", "functions", "cpu_samples")
		return c
	}
	c.Samples, c.Warnings = len(t.takes), append(c.Warnings, t.warnings...)
	if slices.ContainsFunc(t.takes, func(taken take) bool { return taken.steps == 0 }) {
		c.Per = PerToken
		c.unknown("the engine does not report its steps", "tokens_per_step")
		c.warn("The engine does not report its steps, so these times are per token.")
	} else {
		c.TokensPerStep = new(t.series(PerToken, wallOf).units() / t.series(PerStep, wallOf).units())
	}
	c.StepMS = new(Total(t.series(c.Per, wallOf).times()))
	c.measureOperations()
	c.measureFunctions()
	return c
}

// Total adds up times.
func Total(times []Time) (ms float64) {
	for _, t := range times {
		ms += t.MS
	}
	return ms
}

func (c *Cell) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func (c *Cell) unknown(reason string, fields ...string) {
	for _, field := range fields {
		c.Unknown[field] = reason
	}
}

func (c *Cell) measureOperations() {
	c.Operations, c.Phases = c.tally.series(c.Per, operationsOf).times(), c.tally.series(c.Per, phasesOf).times()
	if c.Operations == nil {
		c.unknown("the engine sends no timings", "operations", "phases")
	} else if share := Total(c.Operations) / *c.StepMS; math.Abs(share-1) > timingTolerance {
		c.warn("The engine's timings add up to %.0f%% of the step; see that the machine is idle, and that they cover each step once.", 100*share)
	}
}

func (c *Cell) measureFunctions() {
	if c.tally.cpu == nil {
		c.unknown("there is no CPU profile", "cpu_ms", "functions", "cpu_samples")
		return
	}
	c.CPUSamples, c.CPUSource = new(countSamples(c.tally.cpu)), c.tally.source
	if *c.CPUSamples < leastCPUSamples {
		c.warn("There are under %d CPU samples, so times by function are rough; raise --tokens or --runs.", leastCPUSamples)
	}
	all := c.tally.series(c.Per, functionsOf).times()
	if all == nil {
		c.unknown("no CPU sample fell in the decoding", "cpu_ms", "functions")
		return
	}
	c.CPUMS, c.Functions = new(Total(all)), all[:min(len(all), mostFunctions)]
	if named := slices.DeleteFunc(slices.Clone(all), func(t Time) bool { return perf.IsUnnamed(t.Name) }); Total(named) < *c.CPUMS/2 {
		c.warn("Most of the time is in code with no symbols, which is named after its file; use a build that is not stripped.")
	}
	if c.Backend != "cpu" && c.Backend != results.Unknown {
		c.warn("The functions are the host's, which mostly waits for the GPU; use the GPU maker's profiler for its kernels.")
	}
}

// name labels each cell by what tells it from the others.
func name(cells []Cell) {
	var planned []results.Cell
	for _, c := range cells {
		planned = append(planned, c.Planned())
	}
	varying, sided := pairing.Varying(planned), len(sidePairs(planned)) > 0
	if sided && len(pairing.Varying(slices.DeleteFunc(slices.Clone(planned), func(c results.Cell) bool { return c.Role != results.Head }))) == 0 {
		varying = nil // the side says it all
	}
	for i, c := range planned {
		if cells[i].Label = pairing.Label(c, nil, varying); sided {
			cells[i].Label = c.Role + ", " + cells[i].Label
		}
	}
}
