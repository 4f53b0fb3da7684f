package report

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/decodebench/decodebench/internal/profile"
)

const (
	shiftsPerLine = 3
	widestName    = 60
)

var importFolders = regexp.MustCompile(`^[\w.~-]+(/[\w.~-]+)*/`)

// shortName fits a function's name in a table.
func shortName(function string) string {
	return runewidth.Truncate(importFolders.ReplaceAllString(function, ""), widestName, "...")
}

func signedFigure(v float64) string {
	if v < 0 {
		return "-" + figure(math.Abs(v))
	}
	return "+" + figure(v)
}

// ProfileLines writes a difference as a few lines, for another report to hold.
func ProfileLines(d profile.Difference) []string {
	lines := []string{differenceSentence(d)}
	add := func(heading string, shifts []profile.Shift) {
		var parts []string
		for _, s := range shifts[:min(len(shifts), shiftsPerLine)] {
			parts = append(parts, shortName(s.Name)+" "+signedFigure(s.ChangeMS))
		}
		if len(parts) > 0 {
			lines = append(lines, fmt.Sprintf("%s per %s: %s.", heading, d.Per, strings.Join(parts, ", ")))
		}
	}
	add("By operation, in ms", d.Operations)
	add("By function, in CPU ms", d.Functions)
	if d.File != "" {
		lines = append(lines, "To see it: "+viewCommand(d.File))
	}
	return lines
}

func differenceSentence(d profile.Difference) string {
	text := fmt.Sprintf("From %s to %s: a %s goes from %s to %s ms", d.From, d.To, d.Per, figure(d.Step.FromMS), figure(d.Step.ToMS))
	shifts, unit := d.Operations, "ms"
	if shifts == nil {
		shifts, unit = d.Functions, "CPU ms"
	}
	var parts []string
	for _, s := range shifts {
		if slices.Contains(d.Grew, s.Name) {
			parts = append(parts, fmt.Sprintf("%s (%s %s)", shortName(s.Name), signedFigure(s.ChangeMS), unit))
		}
	}
	switch {
	case shifts == nil:
		return text + "."
	case len(parts) == 0:
		return text + ". No part's growth stands out from the noise."
	}
	return text + ". What grew: " + strings.Join(parts, ", ") + "."
}

func (d *document) differences(all []profile.Difference) {
	var growth, others []string
	for _, difference := range all {
		if difference.Axis == profile.AxisContext {
			growth = append(growth, differenceSentence(difference))
		} else {
			others = append(others, differenceSentence(difference))
		}
	}
	d.list("What grows with context", growth)
	d.list("What else differs", others)
	all = slices.DeleteFunc(slices.Clone(all), func(difference profile.Difference) bool { return difference.Functions == nil })
	for _, difference := range all[:min(len(all), shownDifferences)] {
		shifts := difference.Functions[:min(len(difference.Functions), shownFunctions)]
		d.headline(fmt.Sprintf("From %s to %s", difference.From, difference.To), "CPU milliseconds per "+difference.Per+", the largest change first.")
		d.table([]column{
			columnOf(shifts, "function", true, func(s profile.Shift) string { return shortName(s.Name) }),
			columnOf(shifts, fmt.Sprint("cell ", difference.FromCell), false, func(s profile.Shift) string { return figure(s.FromMS) }),
			columnOf(shifts, fmt.Sprint("cell ", difference.ToCell), false, func(s profile.Shift) string { return figure(s.ToMS) }),
			columnOf(shifts, "change", false, func(s profile.Shift) string { return signedFigure(s.ChangeMS) }),
			columnOf(shifts, "95% interval", false, func(s profile.Shift) string { return bounds(s.LowMS, s.HighMS, signedFigure) }),
		})
	}
	if len(all) > shownDifferences {
		d.list("", []string{fmt.Sprintf("The other %d differences by function are in profile.json.", len(all)-shownDifferences)})
	}
}
