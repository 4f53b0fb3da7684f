package bench

import (
	"slices"
	"time"

	"github.com/decodebench/decodebench/results"
)

const (
	// autoBudget keeps the default sweep under a minute.
	autoBudget = 50 * time.Second
	// A launch takes few samples, since those of one launch are not independent evidence.
	mostSamplesPerLaunch = 4
	// An interval is tight once it rests on enough launches and reaches no further than tightWithin.
	enoughLaunches = 3
	tightWithin    = 0.03
)

// A verdict is held to a tighter margin than a sweep's figures, and stops as soon as it is in.
const (
	// mostPaced is the most that a launch takes of a cell, if a pacer does not stop it sooner.
	mostPaced = 32
	// With no budget given, it may have this long for each of the head's cells, or this many rounds.
	budgetPerCell = 20 * time.Second
	budgetRounds  = 8
)

// A policy decides how much to sample.
type policy struct {
	Runs   int
	Budget time.Duration
	most   int // samples of a cell in a launch
	paced  bool
	auto   time.Duration // the budget if neither of the first two is given
}

func (p *Plan) policy() policy {
	chosen := policy{Runs: ceilDivide(p.Config.Runs, p.sharers), Budget: p.Config.Budget, most: mostSamplesPerLaunch, auto: autoBudget}
	if p.judged() && chosen.Runs == 0 {
		heads := slices.DeleteFunc(slices.Clone(p.cells), func(c results.PlannedCell) bool { return c.Probe || c.Role != results.Head })
		chosen.most, chosen.paced, chosen.auto = mostPaced, true, max(autoBudget, budgetPerCell*time.Duration(len(heads)))
	}
	return chosen
}

// launches returns how many a fixed number of runs is spread over: enough for an interval.
func (p policy) launches() int {
	return max(min(p.Runs, enoughLaunches), ceilDivide(p.Runs, p.most))
}

// samplesPerLaunch returns the most that a launch takes of a cell.
func (p policy) samplesPerLaunch() int { return p.wanted(0) }

// leastPerLaunch returns the least that a launch takes of a cell.
func (p policy) leastPerLaunch() int {
	if p.paced {
		return 2 * leastPerVisit
	}
	return p.samplesPerLaunch()
}

// sampling returns how long one side of a launch takes over a cell, given the time of a sample.
func (p policy) sampling(sample time.Duration) time.Duration {
	least := sample * time.Duration(p.leastPerLaunch())
	if p.paced { // two sides share each of two visits
		return max(least, min(shortestVisit, sample*mostPaced))
	}
	return least
}

// firstTask returns the place in the order of tasks at which a round starts.
func (p policy) firstTask(round int) int {
	if p.paced { // most of its numbers may go unused, so it steps by a prime to reach every task
		return (round - 1) * 37
	}
	return (round - 1) * p.samplesPerLaunch()
}

// wanted returns how many samples the next launch should take of a cell that has some already.
func (p policy) wanted(taken int) int {
	if p.Runs == 0 {
		return p.most
	}
	if taken >= p.Runs {
		return 0
	}
	launch := taken*p.launches()/p.Runs + 1
	return ceilDivide(launch*p.Runs, p.launches()) - taken
}

// budget returns the time to stop at, or 0 for none.
func (p policy) budget() time.Duration {
	if p.Budget == 0 && p.Runs == 0 {
		return p.auto
	}
	return p.Budget
}

// expectedTotal returns how long the sweep takes if no interval becomes tight.
func (p policy) expectedTotal(round time.Duration) time.Duration {
	total := round * max(1, p.budget()/max(1, round))
	if p.Runs > 0 {
		total = round * time.Duration(p.launches())
	}
	if p.Budget > 0 {
		return min(total, p.Budget)
	}
	return total
}

func isTight(cell results.CellSummary, rounds int) bool {
	if cell.DecodeTPS == nil { // more launches cannot narrow what is not there
		return rounds >= enoughLaunches
	}
	return cell.Launches >= enoughLaunches && cell.DecodeTPSHigh != nil && *cell.DecodeTPSHigh <= *cell.DecodeTPS*(1+tightWithin)
}

func ceilDivide(a, b int) int { return (a + b - 1) / b }
