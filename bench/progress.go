package bench

import (
	"fmt"
	"time"

	"github.com/decodebench/decodebench/results"

	"github.com/decodebench/decodebench/internal/units"
)

// Progress is how far a sweep has come.
type Progress struct {
	Round    int
	Context  int    // 0 while engines load
	Activity string // what is about to happen, in a few words
	Elapsed  time.Duration
	Left     time.Duration // 0 until it can be told
}

// Rough costs, in units of one prefilled token at a short context. They only shape the estimate
// of the first round; later rounds go by the clock.
const (
	decodeCost = 8
	// doublingContext is where attention has made a token twice as costly.
	doublingContext = 8 << 10
)

// A meter estimates the time left.
type meter struct {
	run     *run
	observe func(Progress)

	rounds      int           // finished in this run
	roundStart  time.Duration // elapsed when this round began
	done, total float64       // work in this round
}

func (m *meter) cost(rung int, prime bool) float64 {
	contexts := append([]int{0}, m.run.Config.Contexts...)
	tokens := decodeCost * m.run.Config.Tokens
	if prime {
		tokens = contexts[rung+1] - contexts[rung]
	}
	return float64(tokens) * (1 + float64(contexts[rung+1])/doublingContext)
}

func (m *meter) beginRound(sides []*side) {
	if m.total > 0 {
		m.rounds++
	}
	m.roundStart, m.done, m.total = m.run.elapsed(), 0, 0
	for _, s := range sides {
		for rung, cell := range s.cells {
			if m.run.isOpen(cell) {
				m.total += m.cost(rung, true) + m.cost(rung, false)*float64(m.run.wanted(m.run.taken[cell]))
			}
		}
	}
}

func (m *meter) beginTurn(s *side, b block) {
	activity := "decoding at"
	if b.prime {
		activity = "prefilling to"
	}
	context := m.run.Config.Contexts[b.rung]
	m.report(s, context, activity+" "+units.Tokens(context))
	m.done += m.cost(b.rung, b.prime)
}

func (m *meter) report(s *side, context int, activity string) {
	if m.observe == nil {
		return
	}
	p := Progress{Round: m.run.round, Context: context, Activity: fmt.Sprintf("%s, draft %v", activity, results.Count(s.settings.Draft)), Elapsed: m.run.elapsed()}
	var round time.Duration
	if m.rounds > 0 {
		round = m.roundStart / time.Duration(m.rounds)
	} else if m.done > 0 {
		round = time.Duration(float64(p.Elapsed) * max(1, m.total/m.done))
	}
	if round > 0 {
		rest := time.Duration(float64(round) * max(0, 1-m.done/m.total))
		p.Left = max(m.run.expectedTotal(round)-p.Elapsed, rest)
	}
	if m.run.Budget > 0 {
		p.Left = max(0, min(p.Left, m.run.Budget-p.Elapsed))
	}
	m.observe(p)
}
