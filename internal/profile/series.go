package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// What times are divided by. It is a token only for an engine that drafts and does not count its steps.
const (
	PerStep  = "step"
	PerToken = "token"
)

// A Time is the milliseconds of a step that one operation, phase or function takes.
type Time struct {
	Name string  `json:"name"`
	MS   float64 `json:"ms"`
}

// A Shift is how a time differs between two cells.
type Shift struct {
	Name   string  `json:"name"`
	FromMS float64 `json:"from_ms"`
	ToMS   float64 `json:"to_ms"`
	// ChangeMS is ToMS − FromMS. It has a 95% interval if each cell has two samples.
	ChangeMS float64  `json:"change_ms"`
	LowMS    *float64 `json:"low_ms"`
	HighMS   *float64 `json:"high_ms"`
}

// A series is one kind of time in each sample that has it.
type series []point

type point struct {
	units float64 // steps or tokens
	times map[string]float64
}

func wallOf(t take) map[string]float64       { return map[string]float64{"wall": t.wall} }
func operationsOf(t take) map[string]float64 { return t.operations }
func phasesOf(t take) map[string]float64     { return t.phases }
func functionsOf(t take) map[string]float64  { return t.functions }

func (t *tally) series(per string, kind func(take) map[string]float64) (s series) {
	for _, taken := range t.takes {
		units := taken.steps
		if per == PerToken {
			units = taken.tokens
		}
		if times := kind(taken); times != nil && units > 0 {
			s = append(s, point{float64(units), times})
		}
	}
	return s
}

func (s series) units() (total float64) {
	for _, p := range s {
		total += p.units
	}
	return total
}

func (s series) names() []string {
	all := map[string]float64{}
	for _, p := range s {
		maps.Copy(all, p.times)
	}
	return slices.Sorted(maps.Keys(all))
}

// mean is total time over total steps, so that the means of a step's parts add up to the step's.
func (s series) mean(name string) (total float64) {
	for _, p := range s {
		total += p.times[name]
	}
	return total / s.units()
}

// variance is that of the mean. It needs two samples.
func (s series) variance(name string) (squares float64) {
	mean, n, units := s.mean(name), float64(len(s)), s.units()
	for _, p := range s {
		residual := p.times[name] - mean*p.units
		squares += residual * residual
	}
	return squares * n / (n - 1) / (units * units)
}

// times returns every mean, the largest first.
func (s series) times() (times []Time) {
	for _, name := range s.names() {
		times = append(times, Time{name, s.mean(name)})
	}
	slices.SortStableFunc(times, func(a, b Time) int { return cmp.Compare(b.MS, a.MS) })
	return times
}

// shifts returns how every mean differs, the largest change first, or nil if either series is empty.
func shifts(from, to series) (all []Shift) {
	if len(from) == 0 || len(to) == 0 {
		return nil
	}
	for _, name := range slices.Concat(from, to).names() {
		s := Shift{Name: name, FromMS: from.mean(name), ToMS: to.mean(name)}
		if s.ChangeMS = s.ToMS - s.FromMS; min(len(from), len(to)) > 1 {
			// The smaller sample's degrees of freedom are never more than Welch's.
			t := distuv.StudentsT{Sigma: 1, Nu: float64(min(len(from), len(to)) - 1)}.Quantile(0.975)
			margin := t * math.Sqrt(from.variance(name)+to.variance(name))
			s.LowMS, s.HighMS = new(s.ChangeMS-margin), new(s.ChangeMS+margin)
		}
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b Shift) int { return cmp.Compare(math.Abs(b.ChangeMS), math.Abs(a.ChangeMS)) })
	return all
}
