package configs

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// unique drops repeats and keeps the order.
func unique(values []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}

// items splits values at commas.
func items(values []string) (all []string) {
	for _, value := range values {
		for item := range strings.SplitSeq(value, ",") {
			all = append(all, strings.TrimSpace(item))
		}
	}
	return unique(all)
}

// words splits values that cannot be paths, at commas or at the semicolons of some spreadsheets.
func words(values []string) []string {
	return items([]string{strings.ReplaceAll(strings.Join(values, ","), ";", ",")})
}

// fractional are the keys whose values are one fraction, in which a comma can only be a decimal one.
var fractional = []string{"temperature", "threshold", "drift"}

var decimalComma = regexp.MustCompile(`^(\s*(?:[\w-]+=)?\d+),(\d+\s*%?\s*)$`)

func withDecimalPoints(key string, values []string) []string {
	values = slices.Clone(values)
	for i := 0; i < len(values) && slices.Contains(fractional, key); i++ {
		values[i] = decimalComma.ReplaceAllString(values[i], "$1.$2")
	}
	return values
}

func isAuto(value string) bool { return strings.EqualFold(strings.TrimSpace(value), Auto) }

func model(value string) string {
	if strings.EqualFold(value, "embedded") {
		return "embedded"
	}
	return value
}

// namesOrPaths splits values at commas, but for one that is the name of a file.
func namesOrPaths(values []string) (all []string) {
	for _, value := range values {
		if _, err := os.Stat(value); err == nil {
			all = append(all, value)
		} else {
			all = append(all, items([]string{value})...)
		}
	}
	return unique(all)
}

func choice(value string, allowed ...string) (string, error) {
	if lower := strings.ToLower(strings.TrimSpace(value)); slices.Contains(allowed, lower) {
		return lower, nil
	}
	return "", fmt.Errorf("%q is unknown; choose from %s", value, strings.Join(allowed, ", "))
}

func choices(values []string, allowed ...string) (chosen []string, err error) {
	chosen = words(values)
	for i := range chosen {
		if chosen[i], err = choice(chosen[i], allowed...); err != nil {
			return nil, err
		}
	}
	return unique(chosen), nil
}

func drafters(values []string) (chosen []string, err error) {
	chosen = items(values)
	for i := range chosen {
		if path, ok := strings.CutPrefix(chosen[i], "model:"); ok && path != "" {
			continue
		}
		if chosen[i], err = choice(chosen[i], Auto, "mtp", "ngram", "model:PATH"); err != nil {
			return nil, err
		}
	}
	return unique(chosen), nil
}

func threads(values []string) ([]int, error) {
	all := words(values)
	numbers := slices.DeleteFunc(slices.Clone(all), isAuto)
	if len(numbers) == 0 {
		return []int{0}, nil
	}
	chosen, err := counts(numbers, 1, maxThreads, 1)
	if len(numbers) < len(all) {
		chosen = append([]int{0}, chosen...)
	}
	return chosen, err
}

func countOrAuto(value string, most int) (int, error) {
	if isAuto(value) {
		return 0, nil
	}
	return count(value, 1, most)
}

func temperature(value string) (float64, error) {
	t, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(t) || t < 0 || t > 10 {
		return 0, fmt.Errorf("%q is not a temperature; give a number from 0 to 10", value)
	}
	return math.Abs(t), nil
}

func seed(value string) (uint32, error) {
	n, err := strconv.ParseUint(value, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not a seed; give a whole number from 0 to %d", value, uint32(math.MaxUint32))
	}
	return uint32(n), nil
}

func boolean(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is unknown; give true or false", value)
}

func duration(value string) (time.Duration, error) {
	if isAuto(value) {
		return 0, nil
	}
	d, err := time.ParseDuration(strings.ReplaceAll(strings.ToLower(value), " ", ""))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not a length of time; give a positive one with a unit, such as 90s, 5m or 1h30m", value)
	}
	return d, nil
}

func resume(value string) string {
	switch on, err := boolean(value); {
	case err != nil:
		return value
	case on:
		return Auto
	default:
		return ""
	}
}
