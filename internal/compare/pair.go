package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/results"
)

// A duel is the two sides' answers to one prompt and seed.
type duel struct{ base, head *results.Observation }

// stepTimeLoss is the logarithm of the head's step time over the base's. Unless both count their
// steps, a token stands for a step.
func (d duel) stepTimeLoss() float64 {
	return math.Log(d.head.Time.Seconds()/float64(d.head.Tokens)*float64(d.base.Tokens)/d.base.Time.Seconds()) - d.yieldLoss()
}

// yieldLoss is the logarithm of the base's tokens per step over the head's.
func (d duel) yieldLoss() float64 {
	if !d.countsSteps() {
		return 0
	}
	return math.Log(float64(d.base.Tokens) / d.base.Steps * d.head.Steps / float64(d.head.Tokens))
}

func (d duel) countsSteps() bool { return d.base.Steps > 0 && d.head.Steps > 0 }

// baseStep is the seconds of the base's step, as stepTimeLoss counts steps.
func (d duel) baseStep() float64 {
	if !d.countsSteps() {
		return d.base.Time.Seconds() / float64(d.base.Tokens)
	}
	return d.base.StepTime()
}

// A pair is a cell as both sides ran it.
type pair struct {
	base, head *cell // head is nil if it is missing
	all        []duel
	baseStep   float64 // in seconds
	duels      map[unit][]duel
	// stepTime is trimmed, since the machine's noise has outliers. yield is not: text has none.
	stepTime, yield series
	speed           *test
}

func matchCells(base, head []*cell) (pairs []*pair) {
	for i, partner := range pairing.Match(settingsOf(base), settingsOf(head)) {
		if pairs = append(pairs, &pair{base: base[i]}); partner >= 0 {
			pairs[i].head = head[partner]
		}
	}
	return pairs
}

// settings are the head's, where it has the cell.
func (p *pair) settings() results.Cell {
	settings := p.base.Cell
	if p.head != nil {
		settings = p.head.Cell
	}
	if settings.Role = ""; settings.Params == nil {
		settings.Params = map[string]string{}
	}
	return settings
}

func curveKey(c results.Cell) string {
	c.Context, c.AllocatedContext = 0, 0
	return fmt.Sprintf("%#v", c)
}

// join matches the sides' samples, but for those of one round.
func (p *pair) join(unitOf unitOf, butRound int) {
	p.all, p.duels = nil, map[unit][]duel{}
	if p.head == nil {
		return
	}
	bases := map[[2]int]*results.Observation{}
	for i, o := range p.base.seen {
		bases[[2]int{o.Round, o.Number}] = &p.base.seen[i]
	}
	for i, o := range p.head.seen {
		if base, ok := bases[[2]int{o.Round, o.Number}]; ok && o.Round != butRound {
			d := duel{base, &p.head.seen[i]}
			p.all, p.duels[unitOf(o)] = append(p.all, d), append(p.duels[unitOf(o)], d)
		}
	}
	p.stepTime = reduce(p.duels, stepTimeLoss)
	p.yield = reduce(p.duels, func(duels []duel) float64 { return sum(duels, duel.yieldLoss) / float64(len(duels)) })
	if len(p.all) > 0 {
		p.baseStep = estimate.TrimmedMean(each(p.all, duel.baseStep))
	}
}

func stepTimeLoss(duels []duel) float64 {
	if len(duels) == 0 {
		return math.NaN()
	}
	return estimate.TrimmedMean(each(duels, duel.stepTimeLoss))
}

// speedLoss is the logarithm of the base's speed over the head's.
func (p *pair) speedLoss() series {
	return combine(func(v []float64) float64 { return v[0] + v[1] }, p.stepTime, p.yield)
}

func (p *pair) countsSteps() bool {
	return !slices.ContainsFunc(p.all, func(d duel) bool { return !d.countsSteps() })
}

func going(down bool, duels []duel) []duel {
	return slices.DeleteFunc(slices.Clone(duels), func(d duel) bool { return d.head.Down != down })
}

func baseOf(d duel) results.Observation { return *d.base }
func headOf(d duel) results.Observation { return *d.head }
