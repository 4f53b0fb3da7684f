package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

const (
	// mostProbeLaunches bounds the time that goes to an explanation.
	mostProbeLaunches = 6
	// A fallback to the CPU frees at least this share of device memory, and costs this share of speed.
	leastFreed, leastFallbackLoss = 0.10, 0.20
	// mostKeptIfDiscarded is the share of accepted drafts, against the base's, under which they are being thrown away.
	mostKeptIfDiscarded = 0.8
)

// causeOf names the shape of a loss of speed, most particular first, and says what shows it.
func (j *judge) causeOf(c *curve, p *pair) (cause, evidence string) {
	regressed := func(metric string) *test {
		if t := c.test(metric); t != nil && t.Verdict == Regression {
			return t
		}
		return nil
	}
	if p.speed.Metric == configs.Speed && p.yield.mean().Value > p.stepTime.mean().Value {
		return causeOfLowerYield(p)
	}
	if t := c.test(configs.PeakDevice); t != nil && surelyBelow(t, leastFreed) && p.speed.loss.Value > lessIsWorse.loss(leastFallbackLoss) {
		return CPUFallback, fmt.Sprintf("Device memory fell from %s to %s, so part of the model probably runs on the CPU.", bytes(t.Base), bytes(t.Head))
	}
	if regressed(configs.AfterLongPrompt) != nil {
		return AfterLongPrompt, "The engine stays slow after a long prompt."
	}
	if t := regressed(configs.Cliff); t != nil && p.base.Context >= t.Context {
		return Cliff, fmt.Sprintf("There is a new cliff between %s and %s.", units.Tokens(*t.FromContext), units.Tokens(t.Context))
	}
	if probe := j.probeOf(c); probe != nil && c.isSparedBy(probe) {
		return AllocatedContext, fmt.Sprintf("The loss comes from the %s tokens that are allocated, not from those that are filled: most of it is gone with %s allocated.",
			units.Tokens(p.head.AllocatedContext), units.Tokens(probe.head.AllocatedContext))
	}
	if !c.isSteeper() {
		return SlowerSteps, ""
	}
	if plain := j.plainOf(p); plain != nil && plain.speed.Verdict == Pass {
		return SteeperWhenDrafted, "The loss grows with context."
	}
	return Steeper, "The loss grows with context."
}

func surelyBelow(t *test, share float64) bool { return t.High != nil && *t.High < -share }

func causeOfLowerYield(p *pair) (cause, evidence string) {
	duels := p.all
	kept := func(of func(duel) results.Observation) float64 {
		return sum(duels, func(d duel) float64 { return float64(of(d).Tokens) - of(d).Steps }) / sum(duels, func(d duel) float64 { return float64(of(d).Accepted) })
	}
	drafted := func(of func(duel) results.Observation) float64 {
		return sum(duels, func(d duel) float64 { return float64(of(d).Drafted) }) / sum(duels, func(d duel) float64 { return of(d).Steps })
	}
	switch {
	case kept(headOf) < mostKeptIfDiscarded*kept(baseOf):
		return DraftsDiscarded, fmt.Sprintf("Drafts are accepted and then thrown away: %s of them reach the output.", percent(kept(headOf)))
	case drafted(headOf)/drafted(baseOf) < acceptance(duels, headOf)/acceptance(duels, baseOf):
		return FewerDrafts, fmt.Sprintf("A step drafts %.1f tokens, not %.1f.", drafted(headOf), drafted(baseOf))
	default:
		return LowerAcceptance, ""
	}
}

// isSteeper reports whether the longest context lost clearly more than the shortest.
func (c *curve) isSteeper() bool {
	first, last := c.shortest().speed, c.longest().speed
	if first.Verdict == Pass && last.Verdict == Regression {
		return true
	}
	steepening := c.steepening().mean()
	return steepening.Value > max(last.limit, 0.1*last.loss.Value) && surelyAbove(steepening, 0)
}

// plainOf returns the same cell at draft 0, if p drafts and that one was timed.
func (j *judge) plainOf(p *pair) *pair {
	key := func(p *pair) string {
		settings := p.settings()
		settings.Draft, settings.Drafter = 0, ""
		return fmt.Sprint(curveKey(settings), settings.Context)
	}
	for _, other := range j.pairs {
		if p.base.Draft > 0 && other.base.Draft == 0 && other.speed != nil && key(other) == key(p) {
			return other
		}
	}
	return nil
}

// probeOf returns the probe of a curve whose shortest context has regressed, or nil.
func (j *judge) probeOf(c *curve) *pair {
	if len(c.pairs) == 0 || c.shortest().speed.Verdict != Regression {
		return nil
	}
	i := slices.IndexFunc(j.probes, func(p *pair) bool {
		return p.head != nil && p.base.Context == c.shortest().base.Context && curveKey(p.settings()) == curveKey(c.shortest().settings())
	})
	if i < 0 {
		return nil
	}
	return j.probes[i]
}

// isSparedBy reports whether the probe surely has less than half of the shortest context's loss.
func (c *curve) isSparedBy(probe *pair) bool {
	spared := probe.stepTime.mean()
	spared.Value = c.shortest().stepTime.mean().Value/2 - spared.Value
	return spared.N >= leastLaunches && surelyAbove(spared, 0)
}

// worthProbing reports whether more launches of the probe may yet show that.
func (c *curve) worthProbing(probe *pair) bool {
	loss, shortest := probe.stepTime.mean(), c.shortest().stepTime.mean().Value
	if shortest < math.Abs(c.shortest().yield.mean().Value) || probe.base.failed || probe.head.failed {
		return false
	}
	return loss.N < leastLaunches || loss.N < mostProbeLaunches && loss.Value < shortest/2 && !c.isSparedBy(probe)
}
