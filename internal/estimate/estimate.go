// Package estimate turns a few noisy values, one for each launch, into a mean with bounds.
package estimate

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Tail is the chance beyond each end of a 95% interval.
const Tail = 0.025

// trimmed is the share of values left out at each end, which a neighbour's burst of work may have hit.
const trimmed = 0.25

// TrimmedMean returns the mean of the middle half of values, of which there must be some.
func TrimmedMean(values []float64) float64 {
	cut := int(trimmed * float64(len(values)))
	mean, _ := stats.Mean(slices.Sorted(slices.Values(values))[cut : len(values)-cut])
	return mean
}

// A Mean is the mean of N values, and what is known of their spread.
type Mean struct {
	Value float64
	N     int
	// Variance is that of one value, and rests on Freedom degrees of freedom.
	Variance, Freedom float64
	// Drift is the variance of an error that all the values share, which no number of them reduces.
	Drift float64
}

// Of returns the mean of independent values.
func Of(values []float64) Mean {
	m := Mean{N: len(values)}
	if m.N > 0 {
		m.Value, _ = stats.Mean(values)
	}
	if m.N > 1 {
		m.Variance, _ = stats.SampleVariance(values)
		m.Freedom = float64(m.N - 1)
	}
	return m
}

// mostBorrowed bounds the degrees of freedom that a mean takes from its peers. They are noisy in
// different measure, and those of one launch move together, so they are worth less than they count.
const mostBorrowed = 6

// Pool draws each mean's variance towards that of the others. Three values say little of their own
// spread, and many say enough.
func Pool(means []*Mean) {
	var squares, freedom float64
	for _, m := range means {
		squares, freedom = squares+m.Variance*m.Freedom, freedom+m.Freedom
	}
	for _, m := range means {
		if others := freedom - m.Freedom; others > 0 && m.Freedom > 0 {
			own, borrowed := m.Variance*m.Freedom, min(mostBorrowed, others/2)
			m.Freedom += borrowed
			m.Variance = (own + borrowed*max(0, squares-own)/others) / m.Freedom
		}
	}
}

// Margin returns how far the truth may be to one side of Value, but for a chance of tail. It is
// infinite where nothing is known of the spread.
func (m Mean) Margin(tail float64) float64 {
	if m.Freedom == 0 {
		return math.Inf(1)
	}
	sampling := distuv.StudentsT{Sigma: 1, Nu: m.Freedom}.Quantile(1-tail) * math.Sqrt(m.Variance/float64(m.N))
	return math.Hypot(sampling, NormalMargin(m.Drift, tail))
}

// NormalMargin is Margin for an error whose variance is known.
func NormalMargin(variance, tail float64) float64 {
	return distuv.UnitNormal.Quantile(1-tail) * math.Sqrt(variance)
}

// With returns what m would be after n values like those that it has.
func (m Mean) With(n int) Mean {
	m.Freedom, m.N = m.Freedom+float64(n-m.N), n
	return m
}
