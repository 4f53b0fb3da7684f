package results

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// cellData is a cell's records, and its summary as that is worked out.
type cellData struct {
	CellSummary
	file     *File
	planned  PlannedCell
	requests []*Sample // primes too
	samples  []*Sample // those that count
	rounds   series    // byRound, once samples is settled
	failures []Failure
	tooLarge bool
}

func (c *cellData) launchOf(s *Sample) *Launch { return &c.file.Launches[s.Launch-1] }

func (c *cellData) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(c.Warnings, warning) {
		c.Warnings = append(c.Warnings, warning)
	}
}

func (c *cellData) fail(status Status, reason string) {
	c.Status = status
	c.warn("%s", reason)
}

// unknown gives the reason for which fields are null.
func (c *cellData) unknown(reason string, fields ...string) {
	for _, field := range fields {
		c.Unknown[field] = cmp.Or(c.Unknown[field], reason)
	}
}

// measure works out every figure that needs no other cell.
func (c *cellData) measure() {
	if c.judge(); c.Status != OK {
		return
	}
	launches := map[int]bool{}
	for _, s := range c.samples {
		launches[s.Launch], c.FillerTokens = true, max(c.FillerTokens, s.FillerTokens)
		if s.Stopped {
			c.warn("The engine cannot ignore EOS, so some samples are shorter than asked; lower --tokens for samples of one length.")
		}
		for _, warning := range c.launchOf(s).Warnings {
			c.warn("%s", warning)
		}
	}
	c.Samples, c.Launches = len(c.samples), len(launches)
	if c.FillerTokens > 0 {
		c.warn("The workload is shorter than the context, so generated records come first (see filler_tokens); give --workload a longer text to avoid that.")
	}
	c.measureSteps()
	c.measurePrefill()
	c.measureMemory()
	c.measureTraffic()
	c.measureCalls()
	c.measureTurns()
	if c.Draft > 0 && c.file.Header.Stamp.Model.RandomWeights {
		c.warn("Random weights make acceptance meaningless, so draft cells give step time only; use a trained model for the rest.")
		c.unknown("the model has random weights", "decode_tps", "decode_tps_low", "decode_tps_high", "engine_decode_tps",
			"tokens_per_step", "acceptance_rate", "acceptance_by_position", "speedup", "speedup_low", "speedup_high")
		c.TokensPerStep = nil
		return
	}
	c.measureRate()
	c.measureAcceptance()
	c.measureEnergy()
	c.checkEngineClock()
}

// judge sets the status, and leaves in samples those that count.
func (c *cellData) judge() {
	for i, failure := range c.failures {
		if slices.ContainsFunc(c.samples, func(s *Sample) bool { return c.launchOf(s).Round > failure.Round }) {
			c.warn("An earlier attempt failed. %s", failure.Reason)
		} else if i == len(c.failures)-1 {
			c.fail(failure.Status, failure.Reason)
			c.tooLarge = failure.TooLarge
			return
		}
	}
	if len(c.samples) == 0 {
		c.fail(Failed, "The run stopped before this cell was measured; go on with --resume.")
		return
	}
	drafts := tallyDrafts(c.samples)
	if c.Draft > 0 && drafts.told && drafts.drafted == 0 {
		c.fail(Failed, "The engine drafted nothing, so speculation did not run; check that this drafter works with this model and workload.")
		return
	}
	if (c.Draft > 0 || drafts.drafted > 0) && !c.file.Header.Stamp.Model.RandomWeights {
		c.dropLoops()
	}
	if c.Status == OK && c.byRound().total().time == 0 {
		c.fail(Failed, "All tokens arrived at once, so decoding could not be timed; raise --tokens, and see that the engine streams.")
	}
}

func (c *cellData) dropLoops() {
	const remedy = "raise --temperature or lower --tokens"
	all := len(c.samples)
	c.samples = slices.DeleteFunc(c.samples, (*Sample).Loops)
	if c.Looped += all - len(c.samples); len(c.samples) == 0 {
		c.fail(Failed, "Every output fell into a loop, which would inflate acceptance; "+remedy+".")
	} else if c.Looped > 0 {
		c.warn("Some outputs fell into a loop and are left out, as they inflate acceptance; %s for fewer.", remedy)
	}
}

func (c *cellData) seriesBy(unit func(*Sample) int) series {
	units := series{}
	for _, s := range c.samples {
		if decoding := s.decoding(); decoding.time > 0 {
			units[unit(s)] = units[unit(s)].plus(decoding)
		}
	}
	return units
}

// byRound has a unit for each launch, which is the real evidence: speed can be set for a process's life.
func (c *cellData) byRound() series {
	if c.rounds == nil {
		c.rounds = c.seriesBy(func(s *Sample) int { return c.launchOf(s).Round })
	}
	return maps.Clone(c.rounds)
}

// bySample is what there is to go on within a single launch.
func (c *cellData) bySample() series {
	return c.seriesBy(func(s *Sample) int { return c.launchOf(s).Round<<16 + s.Number })
}

// over returns the paired ratio of c's rate to base's.
func (c *cellData) over(base *cellData) interval {
	if c.planned.Imported != nil { // nothing pairs its repetitions
		return interval{estimate: *c.DecodeTPS / *base.DecodeTPS}
	}
	if min(c.Launches, base.Launches) < 2 {
		return c.bySample().over(base.bySample())
	}
	return c.byRound().over(base.byRound())
}

// relabel puts the engine's own figures in place of those that were planned.
func (c *cellData) relabel() {
	if c.Status != OK || len(c.samples) == 0 {
		return
	}
	total := 0
	for _, s := range c.samples {
		total += s.PromptTokens
		c.AllocatedContext = cmp.Or(c.launchOf(s).AllocatedContext, c.AllocatedContext)
	}
	c.Context = (total + len(c.samples)/2) / len(c.samples)
}

// explainTheRest gives a reason for every figure that is null and has none yet.
func (c *cellData) explainTheRest() {
	reason := c.unreported()
	if c.Status != OK {
		reason = "the cell was not measured"
	}
	hidden := "the server does not reveal it"
	if c.planned.Imported != nil {
		hidden = reason
	}
	for name, count := range map[string]Count{"draft": c.Draft, "threads": c.Threads} {
		if count < 0 {
			c.unknown(hidden, name)
		}
	}
	for field, value := range reflect.ValueOf(c.CellSummary).Fields() {
		if (value.Kind() == reflect.Pointer || value.Kind() == reflect.Slice) && value.IsNil() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			c.unknown(reason, name)
		}
	}
}
