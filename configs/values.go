package configs

import (
	"fmt"
	"math"
	"os"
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
	if lower := strings.ToLower(value); slices.Contains(allowed, lower) {
		return lower, nil
	}
	return "", fmt.Errorf("%q is unknown; choose from %s", value, strings.Join(allowed, ", "))
}

func choices(values []string, allowed ...string) (chosen []string, err error) {
	chosen = items(values)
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
	numbers := items(values)
	if i := slices.Index(numbers, Auto); i >= 0 {
		chosen, err := counts(slices.Delete(numbers, i, i+1), 1, maxThreads, 1)
		return append([]int{0}, chosen...), err
	}
	return counts(numbers, 1, maxThreads, 1)
}

func countOrAuto(value string, most int) (int, error) {
	if value == Auto {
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
	if value == Auto {
		return 0, nil
	}
	d, err := time.ParseDuration(strings.ReplaceAll(value, " ", ""))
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
