package results

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/decodebench/decodebench/internal/curve"
	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/internal/units"
)

// An Anomaly is a way of being slow that a healthy engine does not have.
type Anomaly struct {
	Kind string `json:"kind"`
	Cell int    `json:"cell"`
	// Size is a factor of step time, or for GrowingMemory the bytes of each request.
	Size float64 `json:"size"`
}

// The kinds of Anomaly.
const (
	Cliff         = "cliff"             // step time jumps on the way to the cell's context
	SlowAfterLong = "after_long_prompt" // the shortest context is slower once the longest has been seen
	GrowingMemory = "memory_growth"     // memory grows with each request
)

const (
	leastJump       = 1.5
	leastSlowing    = 1.25
	leastGrowth     = 1 << 20
	leastGrowthRuns = 3 // requests
	// anomalyTail is the chance of one such warning by noise alone. Contexts are not measured at the
	// same moment, and a shared machine's speed wanders between them.
	anomalyTail = 0.002
	// The standard deviation that is granted to that, however well a few launches agree: for samples
	// that outlast the scheduler's noise, and for those that do not.
	longWander, shortWander = 0.08, 0.3
	longSample              = 100 * time.Millisecond
)

// byRounds is a cell's observations in each round.
type byRounds map[int][]Observation

func findAnomalies(cells []*cellData) []Anomaly {
	found := []Anomaly{}
	if len(cells) == 0 {
		return found
	}
	growth := cells[0].file.growth()
	for _, group := range groupBy(cells, func(c *Cell) { c.Context = 0 }) {
		var points []byRounds
		group = slices.DeleteFunc(group, func(i int) bool { return cells[i].Status != OK })
		for _, i := range group {
			rounds := byRounds{}
			for _, o := range cells[i].observations(growth) {
				rounds[o.Round] = append(rounds[o.Round], o)
			}
			points = append(points, rounds)
		}
		if len(group) > 1 {
			found = slices.Concat(found, cliffs(cells, group, points), slowAfterLong(cells, group, points))
		}
		found = append(found, growingMemory(cells, group, points)...)
	}
	return found
}

// surelyAbove returns the factor that logs come to, if it is beyond least and noise does not explain it.
func surelyAbove(least float64, logs []float64, shortest *cellData) (factor float64, ok bool) {
	mean, wander := estimate.Of(logs), longWander
	if shortest.byRound().total().time < longSample*time.Duration(len(shortest.samples)) {
		wander = shortWander
	}
	margin := estimate.NormalMargin(wander*wander/float64(max(1, mean.N)), anomalyTail)
	if mean.N > 1 { // a cliff must not go unsaid because it was not equally high in two launches
		mean.Freedom = max(mean.Freedom, 4)
		margin = max(margin, mean.Margin(anomalyTail))
	}
	return math.Exp(mean.Value), mean.Value > math.Log(least) && mean.Value > margin
}

func cliffs(cells []*cellData, group []int, points []byRounds) (found []Anomaly) {
	var contexts []int
	for _, i := range group {
		contexts = append(contexts, cells[i].Context)
	}
	logs := make([][]float64, len(group))
	for _, round := range slices.Sorted(maps.Keys(points[0])) {
		var times []float64
		for _, point := range points {
			if up := going(false, point[round]); len(up) > 0 {
				times = append(times, math.Exp(logStepTime(up)))
			}
		}
		if len(times) == len(points) {
			for i, jump := range curve.Jumps(contexts, times) {
				logs[i] = append(logs[i], math.Log(jump))
			}
		}
	}
	for i := 1; i < len(group); i++ {
		if jump, ok := surelyAbove(leastJump, logs[i], cells[group[0]]); ok {
			cells[group[i]].warn("There is a cliff between %s and %s: a step takes %.1f times what the rest of the curve predicts. Sweep finely between them to find it; a cache or a kernel's limit may be passed there.",
				units.Tokens(contexts[i-1]), units.Tokens(contexts[i]), jump)
			found = append(found, Anomaly{Cliff, group[i], jump})
		}
	}
	return found
}

func going(down bool, observations []Observation) []Observation {
	return slices.DeleteFunc(slices.Clone(observations), func(o Observation) bool { return o.Down != down })
}

func slowAfterLong(cells []*cellData, group []int, points []byRounds) []Anomaly {
	var logs []float64
	for _, round := range slices.Sorted(maps.Keys(points[len(points)-1])) {
		if up, down := going(false, points[0][round]), going(true, points[0][round]); len(up) > 0 && len(down) > 0 {
			logs = append(logs, logStepTime(down)-logStepTime(up))
		}
	}
	factor, ok := surelyAbove(leastSlowing, logs, cells[group[0]])
	if !ok {
		return nil
	}
	cells[group[0]].warn("The engine stays slow after a long prompt: this context is %.0f%% slower after one of %s than before it, and its figures mix both. Measure it alone for a fresh engine's speed.",
		100*(1-1/factor), units.Tokens(cells[group[len(group)-1]].Context))
	return []Anomaly{{SlowAfterLong, group[0], factor}}
}

// growingMemory takes the median request, so that a heap which grows now and then is not a leak.
func growingMemory(cells []*cellData, group []int, points []byRounds) []Anomaly {
	var grew []float64
	for _, point := range points {
		for _, observations := range point {
			for _, o := range observations {
				if o.Grew != nil {
					grew = append(grew, *o.Grew)
				}
			}
		}
	}
	median, _ := stats.Median(grew)
	if len(grew) < leastGrowthRuns || median < leastGrowth {
		return nil
	}
	longest := group[len(group)-1]
	cells[longest].warn("The engine's memory grows by %s with each request; look for a leak, or for a cache that has no bound.", units.Bytes(int64(median)))
	return []Anomaly{{GrowingMemory, longest, median}}
}
