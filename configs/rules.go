package configs

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Selector picks cells. It has the allowed values of each setting that it names: for context and
// draft, numbers and ranges; for the others, text. An empty Selector picks all.
type Selector map[string][]string

var selectable = []string{"context", "draft", "drafter", "backend", "workload", "kv_type", "threads", "engine"}

// Picks reports whether a cell with these settings is selected.
func (s Selector) Picks(settings map[string]string) bool {
	for name, allowed := range s {
		if !slices.ContainsFunc(allowed, func(item string) bool {
			return strings.EqualFold(item, settings[name]) || isWithin(item, settings[name])
		}) {
			return false
		}
	}
	return true
}

func (s Selector) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, name+" "+strings.Join(s[name], ","))
	}
	return strings.Join(parts, ", ")
}

// span reads N, FIRST..LAST or FIRST.., which has no end.
func span(item string) (first, last int, err error) {
	firstText, lastText, isRange := strings.Cut(item, "..")
	if first, err = count(firstText, 0, maxContext); err != nil || !isRange {
		return first, first, err
	}
	if strings.TrimSpace(lastText) == "" {
		return first, maxContext, nil
	}
	last, err = count(lastText, first, maxContext)
	return first, last, err
}

func isWithin(item, value string) bool {
	n, notANumber := strconv.Atoi(value)
	first, last, err := span(item)
	return notANumber == nil && err == nil && first <= n && n <= last
}

// An AcceptedLoss is one that is intended. Only what is lost beyond it is judged.
type AcceptedLoss struct {
	Where  Selector `json:"where,omitempty"`
	Metric string   `json:"metric"`
	Loss   float64  `json:"loss,omitempty"` // in the terms of the metric's threshold; 0 is any
	Reason string   `json:"reason"`
}

// A Budget is a limit that one run must keep.
type Budget struct {
	Where Selector `json:"where,omitempty"`
	Name  string   `json:"name"`
	Limit float64  `json:"limit,omitempty"`
}

// The budgets' names.
const (
	MinSpeed      = "min_decode_tps"
	MinAcceptance = "min_acceptance_rate"
	MinSpeedKept  = "min_speed_kept"
	MaxStep       = "max_step_ms"
	MaxGap        = "max_gap_p99_ms"
	MaxTTFT       = "max_ttft_ms"
	MaxKVPerToken = "max_kv_bytes_per_token"
	NoCliff       = "no_cliff"
	MaxLatency    = "max_latency_ms"
	MinValid      = "min_valid_share"
)

var limitReaders = map[string]func(string) (float64, error){
	MinSpeed: positive, MaxStep: positive, MaxGap: positive, MaxTTFT: positive, MinAcceptance: share, MinSpeedKept: share, MaxKVPerToken: size,
	MaxLatency: positive, MinValid: share,
	NoCliff: func(text string) (float64, error) {
		if on, err := boolean(text); err != nil || !on {
			return 0, errors.New("it can only be true; leave it out to allow a cliff")
		}
		return 0, nil
	},
}

func positive(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n > 0) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%q is not a positive number; write it like 40 or 12.5, with no unit", text)
	}
	return n, nil
}

// fieldSeparator joins the fields of a YAML mapping, which may have semicolons in them.
const fieldSeparator = "\x01"

// rule reads "NAME=VALUE; NAME=VALUE", and returns the fields that do not select cells.
func rule(text string, names []string) (Selector, map[string]string, error) {
	parts := strings.Split(text, ";")
	if fromYAML, ok := strings.CutPrefix(text, fieldSeparator); ok {
		parts = strings.Split(fromYAML, fieldSeparator)
	}
	var where Selector
	fields := map[string]string{}
	for _, part := range parts {
		given, value, _ := strings.Cut(part, "=")
		name, err := choice(strings.ReplaceAll(strings.TrimSpace(given), "-", "_"), slices.Concat(names, selectable)...)
		if err != nil {
			return nil, nil, err
		}
		if _, twice := fields[name]; twice || where[name] != nil {
			return nil, nil, fmt.Errorf("%s is given twice; start another entry, in YAML with a -", name)
		}
		if value = strings.TrimSpace(value); value == "" {
			return nil, nil, fmt.Errorf("%s has no value; give one", name)
		}
		if slices.Contains(names, name) {
			fields[name] = value
			continue
		}
		if where == nil {
			where = Selector{}
		}
		where[name] = items([]string{value})
		for _, item := range where[name] {
			if _, _, err := span(item); err != nil && slices.Contains([]string{"context", "draft", "threads"}, name) {
				return nil, nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return where, fields, nil
}

// entries reads each of a list's rules, and says which one is wrong.
func entries[T any](values []string, read func(string) ([]T, error)) (all []T, _ error) {
	for i, text := range values {
		some, err := read(text)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		all = append(all, some...)
	}
	return all, nil
}

func acceptedLoss(text string) ([]AcceptedLoss, error) {
	where, fields, err := rule(text, []string{"metric", "loss", "reason"})
	if err != nil {
		return nil, err
	}
	a := AcceptedLoss{Where: where, Metric: Speed, Reason: fields["reason"]}
	if a.Reason == "" {
		return nil, errors.New("it has no reason; say why the loss is intended")
	}
	if name, ok := fields["metric"]; ok {
		a.Metric, err = metricNamed(name, Status)
	}
	if loss, ok := fields["loss"]; ok && err == nil {
		a.Loss, err = lossIn(a.Metric, loss)
	}
	return []AcceptedLoss{a}, err
}

func budgets(text string) (all []Budget, _ error) {
	names := slices.Sorted(maps.Keys(limitReaders))
	where, fields, err := rule(text, names)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("it sets no limit; add one of %s", strings.Join(names, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		limit, err := limitReaders[name](fields[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, Budget{where, name, limit})
	}
	return all, nil
}
