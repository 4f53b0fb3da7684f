package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/results"
)

const ownDefinition = "the tokens after the first step ÷ their time on decodebench's clock, on real text, with drafting and sampling"

func (s *side) isImported() bool { return s.file.Header.Import != nil }

// definitionOf returns the tool that measured a run, and what it means by speed.
func definitionOf(h results.Header) (source, definition string) {
	if h.Import == nil {
		return "decodebench", ownDefinition
	}
	return h.Import.Source, h.Import.Definition
}

// importedDifferences is Differences for what both runs are known to have. Definitions that differ
// do not stop a comparison, which says so itself, but are named beside whatever does.
func importedDifferences(a, b results.Header) []string {
	var d differences
	ifKnown := func(field, a, b string) {
		if a != "" && b != "" && a != results.Unknown && b != results.Unknown {
			d.check(field, a, b)
		}
	}
	ifKnown("cpu", a.Stamp.Host.CPU, b.Stamp.Host.CPU)
	ifKnown("devices", deviceNames(a.Stamp.Host), deviceNames(b.Stamp.Host))
	ifKnown("model", a.Stamp.Model.Name, b.Stamp.Model.Name)
	sourceA, definitionA := definitionOf(a)
	if sourceB, definitionB := definitionOf(b); len(d) > 0 && definitionA != definitionB {
		d = append(d, fmt.Sprintf("the definition of speed (%s's, against %s's)", sourceA, sourceB))
	}
	return d
}

// concludeImported judges speed alone, by each cell's figures, since a side has no samples to pair.
func (j *judge) concludeImported() Comparison {
	c := Comparison{Verdict: Inconclusive, Method: Stored, Head: &j.head.Side, Ended: results.EndedImported, Changes: []Change{}, Budgets: []Budget{}}
	if j.base == nil || len(j.gate.Budgets) > 0 {
		c.unusable = errors.New("budgets are held against samples, and an imported result has none; leave out the budgets, and give a base")
		return c
	}
	j.stored, j.oneLaunch, j.varying, c.Base = true, true, pairing.Varying(settingsOf(j.head.cells)), &j.base.Side
	j.pairs = slices.DeleteFunc(matchCells(timed(j.base.cells), timed(j.head.cells)), func(p *pair) bool { return p.head == nil })
	baseSource, baseDefinition := definitionOf(j.base.file.Header)
	headSource, headDefinition := definitionOf(j.head.file.Header)
	definitions := fmt.Sprintf("On both sides, speed is %s.", baseDefinition)
	if baseDefinition != headDefinition {
		definitions = fmt.Sprintf("The definitions of speed differ. In the base's %s it is %s; in the head's %s it is %s.", baseSource, baseDefinition, headSource, headDefinition)
	}
	if len(j.pairs) == 0 {
		c.unusable = errors.New("the two sides have no measured cell with the same context, draft depth and settings; measure them alike. " + definitions)
		return c
	}
	c.Verdict = Pass
	for _, p := range j.pairs {
		t := j.testFigures(p, baseDefinition == headDefinition)
		c.Changes, c.Verdict = append(c.Changes, t.Change), worse(c.Verdict, t.Verdict)
	}
	if c.Summary, c.worst = j.summary(c); baseDefinition != headDefinition {
		c.Summary = fmt.Sprintf("%s and %s have different definitions of speed, so the changes are shown without a verdict.", baseSource, headSource)
	}
	j.note("%s", definitions)
	j.noteImported()
	c.Notes = j.notes
	return c
}

func timed(cells []*cell) []*cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c *cell) bool { return c.summary.DecodeTPS == nil })
}

func (j *judge) testFigures(p *pair, oneDefinition bool) *test {
	const manyDegrees = 1000 // the intervals have allowed for their own few
	base, head := p.base.summary, p.head.summary
	t := j.add(configs.Speed, lessIsWorse, nil, p)
	p.speed, t.Base, t.Head = t, base.DecodeTPS, head.DecodeTPS
	t.loss = estimate.Mean{Value: math.Log(*t.Base / *t.Head), N: 1, Drift: j.leastDrift() * j.leastDrift()}
	if base.DecodeTPSLow != nil && head.DecodeTPSLow != nil {
		t.loss.Variance, t.loss.Freedom = logVariance(base)+logVariance(head), manyDegrees
	}
	j.allow(t)
	t.least, t.alarm = 1, alarmChance/float64(len(j.pairs))
	t.decide()
	finding := percent(*t.Change.Change) + bySign(*t.Change.Change, " slower", " faster")
	if math.Abs(*t.Change.Change) < negligible {
		finding = "the same"
	}
	switch {
	case !oneDefinition:
		t.Verdict, t.Improved, t.Detectable = Inconclusive, false, nil
		finding = "reads " + finding + ", by another definition of speed."
	case t.Low == nil:
		finding = "reads " + finding + ". A side does not list its repetitions, so there is no interval; import the tool's JSON if it has them."
	case t.Verdict == Inconclusive:
		finding = fmt.Sprintf("perhaps %s (95%% interval %+.1f%% to %+.1f%%).", finding, 100**t.Low, 100**t.High)
	case t.Verdict == Pass && !t.Improved && t.loss.Value < t.limit:
		finding = "no loss of speed as large as the threshold."
	default:
		finding += "."
	}
	t.Explanation = j.label(t.Cell, nil) + ": " + finding
	return t
}

// logVariance reads a cell's interval as that of a normal distribution.
func logVariance(c *results.CellSummary) float64 {
	return math.Pow(math.Log(*c.DecodeTPSHigh / *c.DecodeTPSLow)/(2*estimate.NormalMargin(1, estimate.Tail)), 2)
}

func (j *judge) noteImported() {
	j.note("An imported result has no samples, so only speed is compared, and the model is known by name alone.")
	j.note("The sides were measured at different times, so intervals of speed allow for a drift of %s; see --drift.", percent(j.leastDrift()))
	for _, s := range []*side{j.base, j.head} {
		if s.Stamp.Host.CPU == "" {
			j.note("The %s does not name its machine, so the hardware may differ.", s.Role)
		}
		if extra := len(s.cells) - len(j.pairs); extra > 0 {
			j.note("%d of the %s's cells have no partner, and are not compared.", extra, s.Role)
		}
	}
	if j.base.isImported() && j.head.isImported() {
		j.noteEnginePair(j.base.Engines[0], j.head.Engines[0])
	}
}
