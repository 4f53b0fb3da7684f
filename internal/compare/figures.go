package compare

import (
	"fmt"
	"math"

	"github.com/montanaflynn/stats"

	"github.com/decodebench/decodebench/configs"
	shape "github.com/decodebench/decodebench/internal/curve"
	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/results"
)

// A figure is what a kind of budget limits.
type figure struct {
	name    string
	atLeast bool
	write   func(float64) string
	// ofCurve says that it rests on shorter contexts too, so that the shortest has none.
	ofCurve bool
	// reported is the figure as a sweep reports it, if a sweep does.
	reported func(curve []*cell, i int) *float64
	// inUnit is the figure in one unit, given the observations at each context. Without it, it is exact.
	inUnit func(contexts []int, seen [][]results.Observation, i int) float64
}

func withUnit(unit string) func(float64) string {
	return func(v float64) string {
		return fmt.Sprintf("%.*f %s", max(0, 2-int(math.Log10(max(v, 0.001)))), v, unit)
	}
}

func ofCell(value func([]results.Observation) float64) func([]int, [][]results.Observation, int) float64 {
	return func(_ []int, seen [][]results.Observation, i int) float64 { return value(seen[i]) }
}

func rate(seen []results.Observation) float64 {
	return sum(seen, func(o results.Observation) float64 { return float64(o.Tokens) }) / sum(seen, func(o results.Observation) float64 { return o.Time.Seconds() })
}

func meanOf(value func(results.Observation) float64) func([]results.Observation) float64 {
	return func(seen []results.Observation) float64 { return sum(seen, value) / float64(len(seen)) }
}

var figures = map[string]figure{
	configs.MinSpeed: {name: "speed", atLeast: true, write: withUnit("tok/s"), inUnit: ofCell(rate),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.DecodeTPS }},
	configs.MaxStep: {name: "step time", write: withUnit("ms"), inUnit: ofCell(meanOf(results.Observation.StepTime)),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.StepMS }},
	configs.MaxTTFT: {name: "time to first token", write: withUnit("ms"),
		inUnit:   ofCell(meanOf(func(o results.Observation) float64 { return o.Deliveries[0].At.Seconds() })),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.TTFTMS }},
	configs.MaxLatency: {name: "the time to the last token", write: withUnit("ms"),
		inUnit:   ofCell(meanOf(func(o results.Observation) float64 { return o.Latency().Seconds() })),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.LatencyMS }},
	configs.MinValid: {name: "the share of valid calls", atLeast: true, write: percent,
		reported: func(c []*cell, i int) *float64 { return c[i].summary.ValidShare }},
	configs.MaxGap: {name: "the 99th percentile of gaps", write: withUnit("ms"), inUnit: ofCell(rareGap),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.GapP99MS }},
	configs.MinAcceptance: {name: "acceptance", atLeast: true, write: percent,
		inUnit: ofCell(func(seen []results.Observation) float64 { // half a token keeps a unit that accepted none
			return (0.5 + sum(seen, func(o results.Observation) float64 { return float64(o.Accepted) })) / sum(seen, func(o results.Observation) float64 { return float64(o.Drafted) })
		}),
		reported: func(c []*cell, i int) *float64 { return c[i].summary.AcceptanceRate }},
	configs.MinSpeedKept: {name: "the share of short-context speed", atLeast: true, write: percent, ofCurve: true,
		inUnit: func(_ []int, seen [][]results.Observation, i int) float64 { return rate(seen[i]) / rate(seen[0]) },
		reported: func(c []*cell, i int) *float64 {
			if c[0].summary.DecodeTPS == nil || c[i].summary.DecodeTPS == nil {
				return nil
			}
			return known(*c[i].summary.DecodeTPS / *c[0].summary.DecodeTPS)
		}},
	configs.MaxKVPerToken: {name: "KV for each token", write: func(v float64) string { return fmt.Sprintf("%.0f bytes", v) },
		reported: func(c []*cell, i int) *float64 {
			if c[i].summary.KVBytes == nil {
				return nil
			}
			return known(float64(*c[i].summary.KVBytes) / float64(c[i].summary.Context))
		}},
	configs.NoCliff: {name: "step time over what the rest of the curve predicts", ofCurve: true, write: func(v float64) string { return fmt.Sprintf("%.2f", v) },
		inUnit: func(contexts []int, seen [][]results.Observation, i int) float64 {
			return shape.Jumps(contexts, each(seen, meanOf(results.Observation.StepTime)))[i]
		}},
}

func rareGap(seen []results.Observation) float64 {
	var gaps []float64
	for _, o := range seen {
		for i, d := range o.Deliveries[1:] {
			gaps = append(gaps, (d.At - o.Deliveries[i].At).Seconds())
		}
	}
	rare, _ := stats.PercentileNearestRank(gaps, 99) // NaN if there is none
	return rare
}

// logs returns the mean of the figure's logarithm over launches, or over samples if there is one launch.
func (f figure) logs(needs []*cell, i int) estimate.Mean {
	unitOf := byLaunch
	if launchesOf(needs[i]) == 1 {
		unitOf = bySample
	}
	var contexts []int
	units := map[unit][][]results.Observation{}
	for k, c := range needs {
		contexts = append(contexts, c.Context)
		for _, o := range c.seen {
			if units[unitOf(o)] == nil {
				units[unitOf(o)] = make([][]results.Observation, len(needs))
			}
			units[unitOf(o)][k] = append(units[unitOf(o)][k], o)
		}
	}
	if f.inUnit == nil {
		return estimate.Mean{}
	}
	return reduce(units, func(seen [][]results.Observation) float64 { return math.Log(f.inUnit(contexts, seen, i)) }).mean()
}
