package bisect

import (
	"maps"
	"math"
	"slices"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/results"
)

// narrow returns config with only the cells that a regression rests on, and a threshold of half its
// size: every commit should be near one end, and is then as easy to call good as bad.
func narrow(config configs.Config, c compare.Comparison, target compare.Change) configs.Config {
	contexts := []int{target.Context}
	if target.FromContext != nil || target.Cause == compare.AfterLongPrompt {
		contexts = slices.DeleteFunc(slices.Clone(config.Contexts), func(n int) bool { return n >= target.AllocatedContext })
	}
	config.Contexts, config.Allocate = contexts, target.AllocatedContext
	if target.Draft >= 0 {
		config.Drafts = []int{int(target.Draft)}
	}
	keep := func(values []string, label func(string) string, wanted string) []string {
		if i := slices.IndexFunc(values, func(v string) bool { return label(v) == wanted }); i >= 0 {
			return values[i : i+1]
		}
		return values
	}
	same := func(v string) string { return v }
	config.Engines = keep(config.Engines, func(spec string) string { return redact.Text(spec) }, target.Engine)
	config.Drafters, config.KVTypes = keep(config.Drafters, same, target.Drafter), keep(config.KVTypes, same, target.KVType)
	if target.Backend != results.Unknown {
		config.Backends = []string{target.Backend}
	}
	if i := slices.IndexFunc(c.Head.Stamp.Workloads, func(w results.Workload) bool { return w.Name == target.Workload }); i >= 0 {
		config.Workloads = config.Workloads[i : i+1]
	}
	if len(config.Threads) > 1 && target.Threads > 0 {
		config.Threads = []int{int(target.Threads)}
	}
	var params []configs.Param
	for _, p := range config.Params {
		if value, used := target.Params[p.Name]; used {
			params = append(params, configs.Param{Name: p.Name, Values: keep(p.Values, same, value)})
		}
	}
	config.Params = params
	if half := halfOf(target); half > 0 && target.Accepted == "" {
		thresholds := map[string]float64{}
		maps.Copy(thresholds, config.Gate.Thresholds)
		thresholds[target.ThresholdName()] = half
		config.Gate.Thresholds = thresholds
	}
	return config
}

// halfOf returns half of a loss in the terms of its threshold, or 0 if it has no size.
func halfOf(c compare.Change) float64 {
	switch {
	case c.Metric == configs.Acceptance || c.Metric == configs.MemoryGrowth:
		return math.Abs(*c.Head-*c.Base) / 2
	case c.Change == nil:
		return 0
	case c.Metric == compare.StepTime:
		return 1 - 1/math.Sqrt(1+*c.Change)
	default:
		return math.Abs(math.Sqrt(1+*c.Change) - 1)
	}
}

// find returns the comparison's test of what target tested, or else what became of that cell.
func find(c compare.Comparison, target compare.Change) (compare.Change, bool) {
	for _, metric := range []string{target.Metric, configs.Status, configs.Speed, compare.StepTime} {
		i := slices.IndexFunc(c.Changes, func(change compare.Change) bool {
			return change.Metric == metric && change.Drafter == target.Drafter && (change.Context == target.Context || metric == configs.Cliff)
		})
		if i >= 0 && (metric == target.Metric || metric == configs.Status || target.Metric == configs.Status) {
			return c.Changes[i], true
		}
	}
	return compare.Change{}, false
}

// outcomeOf says what a commit is, given what find returned.
func outcomeOf(found, target compare.Change) Outcome {
	switch {
	case target.Metric == configs.Status && found.Metric != configs.Status: // it works
		return Good
	case found.Verdict == compare.Regression && found.Metric != target.Metric:
		return Broken
	case found.Verdict == compare.Regression:
		return Bad
	case found.Verdict == compare.Pass && found.Metric == target.Metric:
		return Good
	default:
		return Undecided
	}
}
