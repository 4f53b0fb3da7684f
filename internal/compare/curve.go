package compare

import (
	"math"
	"slices"

	"github.com/decodebench/decodebench/configs"
	shape "github.com/decodebench/decodebench/internal/curve"
	"github.com/decodebench/decodebench/results"
)

// leastCostShare is the share of a step that context must cost for a change in that to be a ratio.
const leastCostShare = 0.02

// A curve is the pairs that differ in context alone.
type curve struct {
	pairs []*pair // those that were timed, by ascending context
	tests []*test
	// lostLongest says that one side gave up its longest context, and allocated less from then on.
	lostLongest bool
}

func (c *curve) shortest() *pair { return c.pairs[0] }
func (c *curve) longest() *pair  { return c.pairs[len(c.pairs)-1] }

// test returns the curve's test of a metric, or nil.
func (c *curve) test(metric string) *test {
	if i := slices.IndexFunc(c.tests, func(t *test) bool { return t.Metric == metric }); i >= 0 {
		return c.tests[i]
	}
	return nil
}

func (j *judge) testCurve(pairs []*pair) *curve {
	c, first := &curve{}, len(j.tests)
	if last := pairs[len(pairs)-1]; last.head != nil {
		c.lostLongest = last.base.failed != last.head.failed
	}
	for _, p := range pairs {
		if len(p.stepTime) == 0 {
			j.testStatus(p)
			continue
		}
		c.pairs = append(c.pairs, p)
		j.testSpeed(p)
	}
	if len(c.pairs) > 0 {
		j.testAcceptance(c)
		j.testMemory(c)
	}
	if len(c.pairs) > 1 {
		j.testContextCost(c)
		j.testCliffs(c)
		j.testAfterLongPrompt(c)
	}
	c.tests = slices.Clone(j.tests[first:])
	return c
}

func (j *judge) testSpeed(p *pair) {
	if p.base.summary.DecodeTPS == nil || p.head.summary.DecodeTPS == nil { // random weights leave only step time
		p.speed = j.add(StepTime, scale{lessIsWorse.loss, moreIsWorse.change}, p.stepTime, p)
		p.speed.Base, p.speed.Head = p.base.summary.StepMS, p.head.summary.StepMS
		return
	}
	p.speed = j.add(configs.Speed, lessIsWorse, p.speedLoss(), p)
	p.speed.Base, p.speed.Head = p.base.summary.DecodeTPS, p.head.summary.DecodeTPS
	if !p.countsSteps() {
		return
	}
	p.speed.StepTimeChange, p.speed.TokensPerStepChange = known(math.Expm1(p.stepTime.mean().Value)), known(math.Expm1(-p.yield.mean().Value))
	if j.stored && p.head.Draft != 0 {
		t := j.add(TokensPerStep, lessIsWorse, p.yield, p)
		t.Base, t.Head = p.base.summary.TokensPerStep, p.head.summary.TokensPerStep
	}
}

// duels returns those of every context.
func (c *curve) duels() map[unit][]duel {
	all := map[unit][]duel{}
	for _, p := range c.pairs {
		for u, duels := range p.duels {
			all[u] = append(all[u], duels...)
		}
	}
	return all
}

func (c *curve) allDuels() (all []duel) {
	for _, p := range c.pairs {
		all = append(all, p.all...)
	}
	return all
}

func acceptance(duels []duel, of func(duel) results.Observation) float64 {
	return sum(duels, func(d duel) float64 { return float64(of(d).Accepted) }) / sum(duels, func(d duel) float64 { return float64(of(d).Drafted) })
}

// testAcceptance goes by points and pools the contexts, since sides that write different text differ
// by much in any one.
func (j *judge) testAcceptance(c *curve) {
	if c.shortest().base.summary.AcceptanceRate == nil || c.shortest().head.summary.AcceptanceRate == nil {
		return
	}
	all := c.allDuels()
	loss := reduce(c.duels(), func(duels []duel) float64 { return acceptance(duels, baseOf) - acceptance(duels, headOf) })
	t := j.add(configs.Acceptance, difference(-1/acceptance(all, baseOf)), loss, c.pairs...)
	t.Base, t.Head = known(acceptance(all, baseOf)), known(acceptance(all, headOf))
}

// testContextCost judges the step time that each token of context adds. The head's curve is taken to
// be the base's times the paired ratios, which leaves out what the machine did between contexts.
func (j *judge) testContextCost(c *curve) {
	first, last := c.shortest(), c.longest()
	short, long := first.baseStep, last.baseStep
	if j.stored { // drift scales the whole curve, and leaves only its shape to be judged
		t := j.add(configs.SpeedKept, lessIsWorse, c.steepening(), first, last)
		t.Base, t.Head = known(short/long), known(short/long*math.Exp(-t.loss.Value))
		return
	}
	loss := combine(func(v []float64) float64 { return math.Expm1(v[1]) - math.Expm1(v[0])*short/long }, first.stepTime, last.stepTime)
	share, perLoss := 1-short/long, math.NaN()
	if share >= leastCostShare {
		perLoss = 1 / share
	}
	s := difference(perLoss)
	s.loss = func(amount float64) float64 { return amount * max(0, share) }
	t := j.add(configs.ContextCost, s, loss, first, last)
	// On a flat curve any rise is a large share of nothing, so it must also be a large one of the step.
	t.limit = max(t.limit, 2*j.gate.Threshold(configs.Speed))
	microsecondsPerToken := 1e6 * long / float64(last.base.Context-first.base.Context)
	t.Base, t.Head = known(share*microsecondsPerToken), known((share+t.loss.Value)*microsecondsPerToken)
}

// steepening is how much more step time was lost at the longest context than at the shortest.
func (c *curve) steepening() series {
	return combine(func(v []float64) float64 { return v[1] - v[0] }, c.shortest().stepTime, c.longest().stepTime)
}

// testCliffs adds a test for each interval between contexts, of which keepWorstCliff leaves one.
func (j *judge) testCliffs(c *curve) {
	for i := 1; i < len(c.pairs); i++ {
		from := max(0, i-2)
		near := c.pairs[from:min(len(c.pairs), from+3)]
		var contexts []int
		var losses []series
		for _, p := range near {
			contexts, losses = append(contexts, p.base.Context), append(losses, p.stepTime)
		}
		steps := each(near, func(p *pair) float64 { return p.baseStep })
		// A jump under 1 is a curve that flattens, and losing that is no cliff.
		baseJump := max(1, shape.Jumps(contexts, steps)[i-from])
		t := j.add(configs.Cliff, moreIsWorse, combine(func(v []float64) float64 {
			for k := range v {
				v[k] = steps[k] * math.Exp(v[k])
			}
			return math.Log(max(1, shape.Jumps(contexts, v)[i-from]) / baseJump)
		}, losses...), near...)
		t.Cell, t.FromContext = c.pairs[i].settings(), &c.pairs[i-1].base.Context
		t.Base, t.Head = &baseJump, known(baseJump*math.Exp(t.loss.Value))
	}
}

func (j *judge) keepWorstCliff(c *curve) {
	worst := c.test(configs.Cliff)
	for _, t := range c.tests {
		if t.Metric == configs.Cliff && (t.Verdict.rank() > worst.Verdict.rank() || t.Verdict == worst.Verdict && t.loss.Value > worst.loss.Value) {
			worst = t
		}
	}
	lesser := func(t *test) bool {
		return t.Metric == configs.Cliff && t != worst && slices.Contains(c.pairs, t.needs[0])
	}
	j.tests, c.tests = slices.DeleteFunc(j.tests, lesser), slices.DeleteFunc(c.tests, lesser)
}

// testAfterLongPrompt judges the shortest context's speed on the way down against that on the way up.
func (j *judge) testAfterLongPrompt(c *curve) {
	slowing := reduce(c.shortest().duels, func(duels []duel) float64 {
		return stepTimeLoss(going(true, duels)) - stepTimeLoss(going(false, duels))
	})
	if loss := combine(func(v []float64) float64 { return v[0] }, slowing, c.longest().stepTime); len(loss) > 0 {
		j.add(configs.AfterLongPrompt, lessIsWorse, loss, c.shortest(), c.longest())
	}
}
