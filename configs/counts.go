package configs

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/internal/units"
)

// doubling is the step of a range that doubles.
const doubling = 0

var number = regexp.MustCompile(`^(-?\d+(?:\.\d+)?) ?([km]?)$`)

// grouped matches a number with a thousands separator that would pass for a list of two.
var grouped = regexp.MustCompile(`(?:^|[\s,;])(\d{1,3},0\d\d|16,384|32,768|65,536|262,144|524,288)(?:$|[\s,;])`)

// count reads a whole number, where k is 1024 and m is 1024k.
func count(text string, least, most int) (int, error) {
	match := number.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, fmt.Errorf("%q is not a number; write it like 3, 512 or 8k", text)
	}
	n, _ := strconv.ParseFloat(match[1], 64) // too many digits give an infinity, which is out of range
	n *= map[string]float64{"": 1, "k": units.K, "m": units.K * units.K}[match[2]]
	if n != math.Trunc(n) || n < float64(least) || n > float64(most) {
		return 0, fmt.Errorf("%q is out of range; give a whole number from %d to %s", text, least, units.Tokens(most))
	}
	return int(n), nil
}

// counts reads numbers and ranges into ascending order. step is that of a range that gives none.
func counts(values []string, least, most, step int) ([]int, error) {
	var all []int
	if match := grouped.FindStringSubmatch(strings.Join(values, " ")); match != nil {
		return nil, fmt.Errorf("is %s one number? Write it without the comma, or put a space after the comma for two", match[1])
	}
	for _, item := range words(values) {
		expanded, err := expand(item, least, most, step)
		if err != nil {
			return nil, err
		}
		if all = append(all, expanded...); len(all) > MaxCells {
			return nil, fmt.Errorf("it has more values than the limit of %d cells; take larger steps", MaxCells)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// expand reads N, FIRST..LAST or FIRST..LAST+STEP. A range includes both ends, and is cut off
// just past MaxCells.
func expand(item string, least, most, step int) ([]int, error) {
	firstText, rest, isRange := strings.Cut(item, "..")
	first, err := count(firstText, least, most)
	if err != nil || !isRange {
		return []int{first}, err
	}
	lastText, stepText, hasStep := strings.Cut(rest, "+")
	last, err := count(lastText, least, most)
	if err == nil && hasStep {
		step, err = count(stepText, 1, most)
	}
	if err != nil {
		return nil, fmt.Errorf("in the range %q, %w", item, err)
	}
	if last < first {
		return nil, fmt.Errorf("the range %q runs backwards; put the smaller number first", item)
	}
	var all []int
	for n := first; n < last && len(all) < MaxCells; n += step {
		if all = append(all, n); step == doubling {
			n *= 2
		}
	}
	return append(all, last), nil
}
