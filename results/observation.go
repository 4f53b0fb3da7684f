package results

import (
	"math"
	"time"

	"github.com/decodebench/decodebench/internal/estimate"
)

// An Observation is a sample that counts towards its cell's figures, and what it comes to.
type Observation struct {
	*Sample
	Round, Group int // of its launch
	// Tokens and Steps came after the first step, and took Time. Steps is 0 if unknown.
	Tokens            int
	Steps             float64
	Time              time.Duration
	Drafted, Accepted int
	// Grew is the bytes that the request added to the engine's peak of memory. It is nil unless the
	// request before it had already reached so long a context.
	Grew *float64
}

// Observations returns each planned cell's observations, in the order that they were taken. A cell
// that failed has none.
func (f *File) Observations() [][]Observation {
	var all [][]Observation
	growth := f.growth()
	for _, c := range f.sortIntoCells() {
		c.judge()
		all = append(all, c.observations(growth))
	}
	return all
}

func (c *cellData) observations(growth map[*Sample]*float64) []Observation {
	all := make([]Observation, 0, len(c.samples))
	for _, s := range c.samples {
		decoding, drafts := s.decoding(), tallyDrafts([]*Sample{s})
		if decoding.stepsUnknown {
			decoding.steps = 0
		}
		if launch := c.launchOf(s); c.Status == OK && decoding.time > 0 {
			all = append(all, Observation{s, launch.Round, launch.Group, decoding.tokens, decoding.steps, decoding.time, drafts.drafted, drafts.accepted, growth[s]})
		}
	}
	return all
}

// StepTime returns the seconds of a step, or of a token where steps are unknown.
func (o Observation) StepTime() float64 {
	if o.Steps == 0 {
		return o.Time.Seconds() / float64(o.Tokens)
	}
	return o.Time.Seconds() / o.Steps
}

func logStepTime(observations []Observation) float64 {
	var logs []float64
	for _, o := range observations {
		logs = append(logs, math.Log(o.StepTime()))
	}
	return estimate.TrimmedMean(logs)
}

// growth returns each sample's Grew.
func (f *File) growth() map[*Sample]*float64 {
	type reading struct {
		sample   *Sample
		requests int // since it, those that were retaken too
	}
	last, grew := map[int]reading{}, map[*Sample]*float64{}
	for i := range f.Samples {
		s, before := &f.Samples[i], last[f.Samples[i].Launch]
		switch before.requests++; {
		case s.Prime && !s.Down: // the peak is reset here, and the first sample then touches new memory
			before = reading{}
		case s.PeakRSS == nil:
		case before.sample != nil:
			bytes := s.PeakRSS.Bytes - before.sample.PeakRSS.Bytes
			if a, b := before.sample.PeakDevice, s.PeakDevice; a != nil && b != nil && !a.OfLaunch && !b.OfLaunch {
				bytes += b.Bytes - a.Bytes
			}
			grew[s] = new(float64(bytes) / float64(before.requests))
			fallthrough
		default:
			before = reading{sample: s}
		}
		last[s.Launch] = before
	}
	return grew
}
