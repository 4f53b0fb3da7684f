package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/decodebench/decodebench/internal/pairing"
)

// The values of a sample, in every CPU profile here.
const (
	countValue = iota
	timeValue
)

var timeUnits = map[string]time.Duration{"nanoseconds": time.Nanosecond, "microseconds": time.Microsecond, "milliseconds": time.Millisecond, "seconds": time.Second}

// parseCPU reads an engine's profile, and gives it the same values as any other, so that they merge.
func parseCPU(data []byte) (*pprof.Profile, error) {
	p, err := pprof.ParseData(data)
	if err != nil {
		return nil, fmt.Errorf("the engine's cannot be read (%w); have it send one in pprof's format", err)
	}
	if p.PeriodType != nil {
		p.Period *= int64(timeUnits[p.PeriodType.Unit])
	} else {
		p.Period = 0
	}
	counted := slices.IndexFunc(p.SampleType, func(t *pprof.ValueType) bool { return t.Unit == "count" })
	timed := slices.IndexFunc(p.SampleType, func(t *pprof.ValueType) bool { return timeUnits[t.Unit] > 0 })
	if timed < 0 && (counted < 0 || p.Period <= 0) {
		return nil, errors.New("the engine's has no times; have it send a value or a period in nanoseconds")
	}
	for _, s := range p.Sample {
		values := []int64{countValue: 1, timeValue: 0}
		if counted >= 0 {
			values[countValue], values[timeValue] = s.Value[counted], s.Value[counted]*p.Period
		}
		if timed >= 0 {
			values[timeValue] = s.Value[timed] * int64(timeUnits[p.SampleType[timed].Unit])
		}
		s.Value = values
	}
	p.PeriodType, p.DefaultSampleType = &pprof.ValueType{Type: "cpu", Unit: "nanoseconds"}, ""
	p.SampleType = []*pprof.ValueType{countValue: {Type: "samples", Unit: "count"}, timeValue: p.PeriodType}
	return p, nil
}

// timeByFunction charges each sample to the function that was running, in milliseconds.
func timeByFunction(p *pprof.Profile) map[string]float64 {
	times := map[string]float64{}
	for _, s := range p.Sample {
		name := "[unknown]"
		if len(s.Location) > 0 && len(s.Location[0].Line) > 0 && s.Location[0].Line[0].Function.Name != "" {
			name = s.Location[0].Line[0].Function.Name
		}
		times[name] += milliseconds(time.Duration(s.Value[timeValue]))
	}
	return times
}

func countSamples(p *pprof.Profile) (count int64) {
	for _, s := range p.Sample {
		count += s.Value[countValue]
	}
	return count
}

// labelled returns a copy of p whose samples carry a cell's settings. Counts are numeric labels, as
// pprof takes a filter such as context=512 to be of those. Without a unit, it would drop a 0.
func labelled(p *pprof.Profile, c Cell) *pprof.Profile {
	p = p.Copy()
	settings := pairing.Settings(c.Planned())
	settings["cell"], settings["side"] = c.Label, c.Role
	maps.DeleteFunc(settings, func(name, value string) bool {
		return value == "" || name == "context" || name == "draft" || name == "threads"
	})
	for name, value := range settings {
		p.SetLabel(name, []string{value})
	}
	count := func(name string, value int, unit string) {
		if value >= 0 {
			p.SetNumLabel(name, []int64{int64(value)}, []string{unit})
		}
	}
	count("context", c.RequestedContext, "tokens")
	count("draft", int(c.Draft), "tokens")
	count("threads", int(c.Threads), "threads")
	return p
}

// subtract returns the CPU time of one of to's steps less that of one of from's, in the form that
// pprof's own -diff_base makes.
func subtract(from, to Cell, per string) (*pprof.Profile, error) {
	one := func(c Cell, sign float64) *pprof.Profile {
		p := labelled(c.tally.cpu, c)
		p.SampleType, p.DurationNanos = p.SampleType[timeValue:], 0
		for _, s := range p.Sample {
			s.Value = s.Value[timeValue:]
		}
		p.Scale(sign / c.tally.series(per, functionsOf).units())
		return p
	}
	base := one(from, -1)
	base.SetLabel("pprof::base", []string{"true"})
	base.Comments = append(base.Comments, fmt.Sprintf("CPU time per %s: %s, less %s", per, to.Label, from.Label))
	return pprof.Merge([]*pprof.Profile{one(to, 1), base})
}
