package bench

import (
	"fmt"
	"slices"
	"time"
)

// leastPerCell is the least that loading, prefill and sampling are taken to cost, for an engine that
// cannot foresee its own time.
const leastPerCell = 500 * time.Millisecond

// steer asks which cells the next round is to sample. With a fixed number of runs every cell gets
// them, and only the probes are left to choose.
func (r *run) steer() {
	if r.Undecided == nil {
		return
	}
	undecided := r.Undecided(r.log.File)
	for cell := range r.cells {
		r.settled[cell] = !slices.Contains(undecided, cell) && (r.Runs == 0 || r.cells[cell].Probe)
	}
}

// foreseeBudget warns, before anything is launched, of a budget that cannot be enough.
func (r *run) foreseeBudget() {
	if r.Undecided == nil || r.Budget == 0 {
		return
	}
	round := leastPerCell * time.Duration(r.gridCells())
	if foreseen := r.Estimate().RoundSeconds; foreseen != nil {
		round = time.Duration(*foreseen * float64(time.Second))
	}
	r.checkBudget(round)
}

// checkBudget warns once if a budget does not hold the rounds that a verdict needs.
func (r *run) checkBudget(round time.Duration) {
	if need := enoughLaunches * round; r.Undecided != nil && r.Warn != nil && r.Budget > 0 && r.Budget < need && !r.warnedOfBudget {
		r.warnedOfBudget = true
		r.Warn(fmt.Sprintf("a budget of %v cannot be enough: a verdict needs at least %d launches of each side, which take about %v; raise --budget, or measure fewer cells.",
			r.Budget, enoughLaunches, need.Round(time.Second/10)))
	}
}
