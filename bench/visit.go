package bench

import "time"

const (
	// leastPerVisit makes one ABBA block.
	leastPerVisit = 2
	// shortestVisit outlasts the scheduler's noise, which can double a sample of a few milliseconds.
	shortestVisit = 500 * time.Millisecond
)

// A pacer ends a visit to a context once it has been sampled for long enough, so that a launch spends
// about as long on samples as on loading and prefill. It goes by both sides' time together, and so
// favours neither.
type pacer struct {
	visits   int           // in the launch
	overhead time.Duration // so far

	current block // the first of the visit
	samples int
	spent   time.Duration
}

// wants reports whether a block is to be run.
func (p *pacer) wants(b block) bool {
	if b.rung != p.current.rung || b.down != p.current.down {
		p.current, p.samples, p.spent = b, 0, 0
	}
	return b.prime || p.samples%leastPerVisit != 0 || p.spent < max(shortestVisit, p.overhead/time.Duration(p.visits))
}

func (p *pacer) ran(b block, took time.Duration) {
	if b.prime {
		p.overhead += took
	} else {
		p.samples, p.spent = p.samples+1, p.spent+took
	}
}
