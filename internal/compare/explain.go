package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/estimate"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// negligible is a change that is written as none.
const negligible = 0.005

func percent(share float64) string {
	if share = math.Abs(share); share < 0.0995 && share > 0 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func bytes(n *float64) string { return units.Bytes(int64(*n)) }

func bySign(change float64, negative, positive string) string {
	if change < 0 {
		return negative
	}
	return positive
}

// moved writes a change as a verb and its size.
func moved(change float64) string {
	if math.Abs(change) < negligible {
		return "is unchanged"
	}
	return bySign(change, "fell ", "rose ") + percent(change)
}

func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}

func (j *judge) label(c results.Cell, from *int) string { return pairing.Label(c, from, j.varying) }

// explain gives each of a curve's tests its sentences. seconds is how long the run took.
func (j *judge) explain(c *curve, seconds *float64) {
	for _, t := range c.tests {
		finding := t.Explanation
		if t == t.needs[0].speed {
			finding = j.speedFinding(c, t.needs[0])
		} else if t.Metric != configs.Status {
			finding = otherFinding(t)
		}
		if t.Verdict == Inconclusive && t.Metric != configs.Status {
			finding = sentences(finding, j.doubt(t, seconds))
		}
		if t.Accepted != "" && t.Verdict == Regression {
			finding += " That is more than was accepted."
		} else if t.Accepted != "" && t.Verdict == Pass {
			finding += " Accepted: " + strings.TrimSuffix(t.Accepted, ".") + "."
		}
		t.Explanation = j.label(t.Cell, t.FromContext) + ": " + finding
	}
}

func (j *judge) speedFinding(c *curve, p *pair) string {
	t, change := p.speed, lessIsWorse.change(p.speed.loss.Value)
	headline := percent(change) + bySign(change, " slower", " faster")
	switch {
	case t.Verdict == Inconclusive && t.Low != nil:
		return fmt.Sprintf("perhaps %s (95%% interval %+.1f%% to %+.1f%%).", headline, 100**t.Low, 100**t.High)
	case t.Verdict == Inconclusive:
		return "perhaps " + headline + "."
	case t.Verdict == Pass && !t.Improved && (t.Accepted == "" || t.loss.Value < t.limit):
		return "no loss of speed as large as the threshold."
	}
	var plain, evidence string
	if t.Verdict == Regression {
		if t.Cause, evidence = j.causeOf(c, p); t.Cause == CPUFallback {
			c.test(configs.PeakDevice).Improved = false
		}
		if other := j.plainOf(p); other != nil && other.speed.Verdict == Pass && other.speed.loss.Value < other.speed.limit {
			plain = "Plain decoding is not affected."
		}
	}
	return sentences(headline+".", factors(c, p), plain, evidence)
}

// factors splits a change of speed into the time of a step and what a step yields.
func factors(c *curve, p *pair) string {
	t := p.speed
	if t.StepTimeChange == nil {
		return ""
	}
	step := "Step time " + moved(*t.StepTimeChange)
	if loss := p.stepTime.mean(); math.Abs(loss.Value) < min(t.limit, loss.Margin(gainChance)) && math.Abs(loss.Value) < math.Abs(t.loss.Value)/2 {
		step = "Step time is unchanged"
	}
	accepted := c.test(configs.Acceptance)
	if accepted == nil {
		return step + "."
	}
	duels := p.all
	base, head := acceptance(duels, baseOf), acceptance(duels, headOf)
	yieldMatters := math.Abs(p.yield.mean().Value) > math.Abs(t.loss.Value)/2
	switch {
	case math.Abs(head-base) >= accepted.limit && (yieldMatters || accepted.Verdict == Regression || accepted.Improved):
		return fmt.Sprintf("%s; acceptance %s from %s to %s.", step, bySign(head-base, "fell", "rose"), percent(base), percent(head))
	case yieldMatters:
		return fmt.Sprintf("%s; tokens per step %s, though acceptance is unchanged.", step, moved(*t.TokensPerStepChange))
	case accepted.Verdict == Pass:
		return step + "; acceptance is unchanged."
	default:
		return step + "; acceptance shows no clear change."
	}
}

func otherFinding(t *test) string {
	if t.loss.N == 0 || t.Metric != configs.AfterLongPrompt && (t.Base == nil || t.Head == nil) {
		return t.Metric + " has not been measured."
	}
	change := t.change(t.loss.Value)
	switch t.Metric {
	case configs.Acceptance:
		return fmt.Sprintf("acceptance went from %s to %s (%+.1f points).", percent(*t.Base), percent(*t.Head), 100*(*t.Head-*t.Base))
	case configs.ContextCost:
		return fmt.Sprintf("each 1k of context adds %.3g ms to a step, against %.3g ms on the base.", *t.Head*units.K/1000, *t.Base*units.K/1000)
	case configs.SpeedKept:
		return fmt.Sprintf("%s of the short-context speed is kept, against %s on the base.", percent(*t.Head), percent(*t.Base))
	case configs.Cliff:
		return fmt.Sprintf("a step takes %.1f times what the rest of the curve predicts, against %.1f on the base.", *t.Head, *t.Base)
	case configs.AfterLongPrompt:
		return fmt.Sprintf("after a long prompt, a short one is %s %s than before it, beyond what the base shows.", percent(change), bySign(change, "slower", "faster"))
	case configs.MemoryGrowth:
		return fmt.Sprintf("memory grows by %s with each request, against %s on the base.", bytes(t.Head), bytes(t.Base))
	case TokensPerStep:
		return fmt.Sprintf("tokens per step went from %.2f to %.2f.", *t.Base, *t.Head)
	}
	name := map[string]string{configs.KVAllocated: "allocated KV", configs.PeakRSS: "peak memory", configs.PeakDevice: "peak device memory"}[t.Metric]
	if math.Abs(change) < negligible {
		return fmt.Sprintf("%s is unchanged at %s.", name, bytes(t.Head))
	}
	return fmt.Sprintf("%s %s, from %s to %s.", name, moved(change), bytes(t.Base), bytes(t.Head))
}

// hopeless is a margin so wide, a factor of 100, that the detectable loss is not worth its digits.
const hopeless = 2 * math.Ln10

// doubt says what an inconclusive test could have seen, and what it would take.
func (j *judge) doubt(t *test, seconds *float64) string {
	var seen string
	if t.Detectable != nil && t.margin(t.loss, t.alarm) > hopeless {
		seen = "This run was too short to show any likely loss."
	} else if t.Detectable != nil {
		seen = fmt.Sprintf("The smallest loss that this run could have shown is %s.", percent(*t.Detectable))
	}
	if j.stored {
		return sentences(seen, "Stored runs cannot tell more; measure both sides in one run.")
	} else if seconds == nil {
		return seen
	}
	needed := t.launchesNeeded()
	if needed == 0 {
		return sentences(seen, "The estimate is too near the threshold for more time to decide it.")
	}
	t.SecondsNeeded = new(math.Ceil(*seconds * float64(needed) / float64(max(1, t.loss.N))))
	return sentences(seen, fmt.Sprintf("A verdict would need about %v in all, for %d launches of each side.", time.Duration(*t.SecondsNeeded)*time.Second, needed))
}

// summary is the explanation of the worst finding.
func (j *judge) summary(c Comparison) (_ string, worst Change) {
	var findings []string
	tests := slices.Clone(j.tests)
	slices.SortStableFunc(tests, func(a, b *test) int { return slices.Compare(b.weight(), a.weight()) })
	for _, t := range tests {
		if t.Verdict == c.Verdict && (t.Verdict != Pass || t.Improved || t.Accepted != "" && t.loss.Value >= t.limit) {
			if findings = append(findings, t.Explanation); len(findings) == 1 {
				worst = t.Change
			}
		}
	}
	for _, b := range c.Budgets {
		if b.Verdict == c.Verdict && b.Verdict != Pass {
			findings = append(findings, b.Explanation)
		}
	}
	switch {
	case len(c.Changes)+len(c.Budgets) == 0:
		return "Nothing could be judged.", worst
	case c.Verdict != Pass:
		return findings[0], worst
	case j.base == nil:
		return "Every budget is kept.", worst
	case len(findings) > 0:
		return "No regression. " + findings[0], worst
	}
	return fmt.Sprintf("No regression: a loss of %s or more in speed is ruled out in every cell that was compared.", percent(j.gate.Threshold(configs.Speed))), worst
}

// weight orders findings: a cell that no longer works, then changes of speed by size, then the rest.
func (t *test) weight() []float64 {
	switch {
	case t.Metric == configs.Status:
		return []float64{2}
	case t == t.needs[0].speed && t.Verdict == Inconclusive: // by the loss that is not ruled out
		return []float64{1, t.loss.Value + t.loss.Margin(estimate.Tail), t.loss.Value}
	case t == t.needs[0].speed:
		return []float64{1, math.Abs(t.loss.Value)}
	default:
		return []float64{0}
	}
}
