package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/results"
)

// A judge works out one Comparison.
type judge struct {
	gate       configs.Gate
	base, head *side // base may be nil
	narrowed   bool
	stored     bool
	shards     int // how many machines judge their parts of the grid as this one does

	pairs, probes []*pair
	curves        []*curve
	tests         []*test
	oneLaunch     bool     // a stored side has a single launch, so samples are the units
	varying       []string // the settings that tell the head's curves apart
	notes         []string
	undecided     []int
}

func (j *judge) conclude() Comparison {
	if j.head.isImported() || j.base != nil && j.base.isImported() {
		return j.concludeImported()
	}
	c := Comparison{Verdict: Pass, Method: Alone, Head: &j.head.Side, Ended: results.Interrupted, Changes: []Change{}}
	j.varying, j.shards = pairing.Varying(settingsOf(j.head.cells)), max(1, configs.OfResult(j.head.file.Header.Config).Shard.Of)
	if end := j.head.file.End; end != nil {
		c.Ended, c.Seconds = end.Reason, new(end.Elapsed.Seconds())
	}
	if j.base != nil {
		j.compare(c.Seconds)
		c.Base, c.Method = &j.base.Side, j.method()
	}
	for _, t := range j.tests {
		c.Changes, c.Verdict = append(c.Changes, t.Change), worse(c.Verdict, t.Verdict)
	}
	c.Budgets = j.holdToBudgets()
	for _, b := range c.Budgets {
		c.Verdict = worse(c.Verdict, b.Verdict)
	}
	if len(c.Changes)+len(c.Budgets) == 0 {
		c.Verdict = Inconclusive
	}
	j.takeNotes()
	slices.Sort(j.undecided)
	c.Notes, c.undecided, c.unusable = append([]string{}, j.notes...), slices.Compact(j.undecided), cmp.Or(j.base, j.head).checkMeasured()
	c.Summary, c.worst = j.summary(c)
	return c
}

func worse(a, b Verdict) Verdict {
	return slices.MaxFunc([]Verdict{a, b}, func(a, b Verdict) int { return cmp.Compare(a.rank(), b.rank()) })
}

func (j *judge) compare(seconds *float64) {
	j.pairs, j.probes = matchCells(j.base.cells, j.head.cells), matchCells(j.base.probes, j.head.probes)
	unitOf := byLaunch
	if j.oneLaunch = j.base.file != j.head.file && min(j.base.file.Rounds(), j.head.file.Rounds()) == 1; j.oneLaunch {
		unitOf = bySample
	}
	for _, p := range slices.Concat(j.pairs, j.probes) {
		p.join(unitOf, j.cutShort(p))
	}
	for _, pairs := range curvesOf(j.pairs, (*pair).settings) {
		j.curves = append(j.curves, j.testCurve(pairs))
	}
	j.decideAll()
	for _, c := range j.curves {
		j.explain(c, seconds)
		j.want(c)
	}
}

// cutShort returns the round that the end of the run cut into before it came back down to a pair, or
// 0. What little it has of the pair would be a poor unit.
func (j *judge) cutShort(p *pair) int {
	if end := j.head.file.End; end != nil && end.Reason == results.EndedRuns { // its last launch may just have had fewer to take
		return 0
	}
	isDown := func(o results.Observation) bool { return o.Down }
	if j.stored || p.head == nil || !slices.ContainsFunc(p.head.seen, isDown) || !slices.ContainsFunc(p.base.seen, isDown) {
		return 0
	}
	for _, c := range []*cell{p.base, p.head} {
		if last := c.seen[len(c.seen)-1]; !last.Down && last.Round == j.head.file.Rounds() {
			return last.Round
		}
	}
	return 0
}

// add starts a test whose loss has a value for each unit.
func (j *judge) add(metric string, s scale, loss series, needs ...*pair) *test {
	last := needs[len(needs)-1]
	t := &test{Change: Change{Cell: last.settings(), Metric: metric, Launches: len(loss)}, scale: s, loss: loss.mean(), needs: needs}
	for _, p := range needs {
		if t.cells = append(t.cells, p.base.index); p.head != nil {
			t.cells = append(t.cells, p.head.index)
		}
	}
	if t.limit = s.loss(j.gate.Threshold(t.ThresholdName())); len(needs) > 1 {
		t.FromContext = &needs[0].base.Context
	}
	if j.oneLaunch {
		t.Launches = 1
	}
	j.tests = append(j.tests, t)
	return t
}

func (j *judge) decideAll() {
	peers, cells := map[string][]*estimate.Mean{}, 0
	for _, t := range j.tests {
		if t.Metric != configs.ContextCost && t.Metric != configs.Status {
			peers[t.Metric] = append(peers[t.Metric], &t.loss)
		}
		if t == t.needs[0].speed {
			cells++
		}
	}
	for _, means := range peers {
		estimate.Pool(means)
	}
	least := leastLaunches
	if j.base.file != j.head.file { // there will be no more
		least = 2
	}
	for _, t := range j.tests {
		if j.allow(t); t.Metric != configs.Status {
			t.loss.Drift, t.least, t.alarm = j.drift(t), least, alarmChance/float64(max(1, cells)*j.shards)
			if t.decide(); t.Verdict == Pass && t.loss.Value <= t.limit/2 { // there is no loss to accept
				t.Accepted = ""
			}
		} else if t.Accepted != "" {
			t.Verdict = Pass
		}
	}
	for _, c := range j.curves {
		j.keepWorstCliff(c)
	}
}

// allow applies the last of the accepted losses that fits a test. An accepted loss of speed also
// excuses the shape that it gives the curve, which has no terms in common with it.
func (j *judge) allow(t *test) {
	isShape := slices.Contains([]string{configs.ContextCost, configs.Cliff, configs.SpeedKept}, t.Metric)
	for _, a := range j.gate.Accepted {
		if !a.Where.Picks(pairing.Settings(t.Cell)) || a.Metric != t.ThresholdName() && (!isShape || a.Metric != configs.Speed) {
			continue
		}
		if t.Accepted, t.allowed = a.Reason, math.Inf(1); a.Loss > 0 && a.Metric == t.ThresholdName() && t.Metric != configs.Status {
			t.allowed = t.scale.loss(a.Loss)
		}
	}
}

// want asks for the samples that a curve's tests lack. Once one of its cells has regressed, another
// test of it is worth more time only if it may name the cause.
func (j *judge) want(c *curve) {
	regressed := slices.ContainsFunc(c.pairs, func(p *pair) bool { return p.speed != nil && p.speed.Verdict == Regression })
	for _, t := range c.tests {
		if t.Verdict == Inconclusive && (!regressed || t == t.needs[0].speed || t.Metric == configs.Status || t.loss.Value > t.limit) {
			j.wantPairs(t.needs...)
		}
	}
	if probe := j.probeOf(c); probe != nil && c.worthProbing(probe) {
		j.wantPairs(probe)
	}
}

func (j *judge) wantPairs(pairs ...*pair) {
	for _, p := range pairs {
		if p.head == nil {
			j.undecided = append(j.undecided, p.base.index)
		} else if !p.isBroken() {
			j.undecided = append(j.undecided, p.base.index, p.head.index)
		}
	}
}

// isBroken reports whether both sides have been tried, and one does not work.
func (p *pair) isBroken() bool {
	return p.base.tried && p.head.tried && (!p.base.works() || !p.head.works())
}

func (j *judge) method() string {
	if j.base.file != j.head.file {
		return Stored
	}
	for _, p := range j.pairs {
		if slices.ContainsFunc(p.all, func(d duel) bool { return d.base.Group != d.head.Group }) {
			return Alternated
		}
	}
	return Interleaved
}
