package configs

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// A Gate is how two sides are built, run and judged. A sweep ignores it.
type Gate struct {
	// Thresholds are those that were set, by metric. Threshold gives the defaults too.
	Thresholds map[string]float64 `json:"threshold,omitempty"`
	// Drift is how far speed may have moved between two stored results, as a standard deviation; nil is Auto.
	Drift        *float64       `json:"drift,omitempty"`
	Accepted     []AcceptedLoss `json:"accept,omitempty"`
	Budgets      []Budget       `json:"budgets,omitempty"`
	Inconclusive string         `json:"inconclusive,omitempty"` // pass, fail, or empty for a status of its own
	Alternate    bool           `json:"alternate,omitempty"`    // never have both sides alive at once

	Build   string   `json:"-"`
	Force   bool     `json:"-"`
	Check   bool     `json:"-"` // run checks on the head first
	Checks  []string `json:"-"` // those alone, if any are named
	Profile bool     `json:"-"` // profile both sides of a regression
	Reports []string `json:"-"` // files, whose endings give their formats
}

// The metrics that have a threshold.
const (
	Speed           = "decode_tps"
	Acceptance      = "acceptance_rate"
	KVAllocated     = "kv_allocated_bytes"
	PeakRSS         = "peak_rss_bytes"
	PeakDevice      = "peak_device_bytes"
	MemoryGrowth    = "memory_growth_bytes"
	ContextCost     = "context_cost"
	Cliff           = "cliff"
	AfterLongPrompt = "after_long_prompt"
	SpeedKept       = "speed_kept"
)

// Status is the metric of a cell that no longer works. It has no threshold, but can be accepted.
const Status = "status"

var defaultThresholds = map[string]float64{
	Speed: 0.05, Acceptance: 0.03, KVAllocated: 0.02, PeakRSS: 0.10, PeakDevice: 0.10, MemoryGrowth: 1 << 20,
	ContextCost: 0.25, Cliff: 0.50, AfterLongPrompt: 0.20, SpeedKept: 0.10,
}

// Threshold returns the smallest loss that counts in a metric. It is a share of the base, but for
// Acceptance, where it is a difference, and MemoryGrowth, where it is bytes a request.
func (g Gate) Threshold(metric string) float64 {
	if set, ok := g.Thresholds[metric]; ok {
		return set
	}
	return defaultThresholds[metric]
}

// setChecks reads true, false, or the names of checks.
func (g *Gate) setChecks(values []string) error {
	names := items(values)
	on, notABoolean := boolean(strings.Join(names, ","))
	if g.Check, g.Checks = on, nil; notABoolean != nil {
		g.Check, g.Checks = true, names
	}
	return nil
}

// DefaultGate returns the settings that a comparison starts from.
func DefaultGate() Config { return preset("ci-cpu") }

// DefaultCheck returns the settings that a run of checks starts from.
func DefaultCheck() Config { return preset("check") }

func preset(name string) Config {
	c := Default()
	if err := c.Load(name); err != nil {
		panic(err) // it is compiled in
	}
	return c
}

// setThresholds reads AMOUNT, which is for speed, or METRIC=AMOUNT. Other metrics keep what they have.
func (g *Gate) setThresholds(values []string) error {
	set := map[string]float64{}
	maps.Copy(set, g.Thresholds)
	for _, item := range items(values) {
		name, amount, named := strings.Cut(item, "=")
		if !named {
			name, amount = Speed, item
		}
		metric, err := metricNamed(name)
		if err != nil {
			return err
		}
		if set[metric], err = lossIn(metric, amount); err != nil {
			return err
		}
	}
	g.Thresholds = set
	return nil
}

func metricNamed(name string, others ...string) (string, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), "-", "_")
	if metric, ok := map[string]string{"speed": Speed, "acceptance": Acceptance}[strings.ToLower(name)]; ok {
		return metric, nil
	}
	return choice(name, append(slices.Sorted(maps.Keys(defaultThresholds)), others...)...)
}

// lossIn reads an amount in a metric's own terms.
func lossIn(metric, text string) (loss float64, err error) {
	if metric == MemoryGrowth {
		return size(text)
	}
	loss, err = share(text)
	if isShareOfAWhole := slices.Contains([]string{Speed, Acceptance, AfterLongPrompt, SpeedKept}, metric); err == nil && (loss == 0 || loss >= 1 && isShareOfAWhole) {
		err = fmt.Errorf("%q is out of range; give more than 0%%, and for a loss of speed or acceptance less than 100%%", text)
	}
	return loss, err
}

// share reads 5% or 0.05. A bare 5 could be either, or a mistake.
func share(text string) (float64, error) {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	switch {
	case err != nil || math.IsNaN(n) || math.IsInf(n, 0) || n < 0:
		return 0, fmt.Errorf("%q is not a share; write it like 5%% or 0.05, with no sign", text)
	case isPercent:
		return n / 100, nil
	case n >= 1:
		return 0, fmt.Errorf("does %s mean %[1]s%%? Write it with the %% sign, or as a fraction such as 0.05", digits)
	}
	return n, nil
}

// size reads bytes. As in a count of tokens, k is 1024.
func size(text string) (float64, error) {
	unit := strings.ToLower(strings.TrimSpace(text))
	if strings.HasSuffix(unit, "k") || strings.HasSuffix(unit, "m") || strings.HasSuffix(unit, "g") {
		unit += "ib"
	}
	n, err := humanize.ParseBytes(unit)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%q is not a size; write it like 4096, 12KiB or 2MiB", text)
	}
	return float64(n), nil
}

func drift(text string) (*float64, error) {
	if strings.EqualFold(text, Auto) {
		return nil, nil
	}
	amount, err := share(text)
	return &amount, err
}

// A Shard is one of several machines' parts of a run. The zero Shard is the whole.
type Shard struct {
	Index int `json:"index"` // counts from 1
	Of    int `json:"of"`
}

const maxShards = 1024

func shard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	of, err := count(second, 1, maxShards)
	if err != nil {
		return Shard{}, fmt.Errorf("%q is not I/N with N up to %d; write it like 2/4", text, maxShards)
	}
	index, err := count(first, 1, of)
	if err != nil {
		return Shard{}, fmt.Errorf("%q is out of range; shards count from 1 to %d", text, of)
	}
	return Shard{index, of}, nil
}
