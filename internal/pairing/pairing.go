// Package pairing says which of a head's cells is to be compared with which of a base's, and
// what tells cells apart.
package pairing

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/internal/units"

	"github.com/decodebench/decodebench/results"
)

// Settings returns a cell's settings by name, as text.
func Settings(c results.Cell) map[string]string {
	return map[string]string{
		"engine": c.Engine, "model": c.Model, "backend": c.Backend, "workload": c.Workload, "kv_type": c.KVType, "threads": c.Threads.String(),
		"params": Params(c), "drafter": c.Drafter, "draft": c.Draft.String(), "context": strconv.Itoa(c.Context),
	}
}

// free are the settings in which two sides may differ, if each has just one value.
var free = []string{"engine", "model", "backend", "workload", "kv_type", "threads", "params", "drafter"}

// Match returns, for each of base's cells, the index of its partner in head, or −1. Partners have
// one context and draft depth, and agree in every setting that either side varies.
func Match(base, head []results.Cell) []int {
	names := slices.Concat([]string{"context", "draft"}, Varying(base), Varying(head))
	key := func(c results.Cell) (key string) {
		c.Draft = max(0, c.Draft) // a server that does not say is set against plain decoding
		settings := Settings(c)
		for _, name := range names {
			key += strconv.Quote(settings[name])
		}
		return key
	}
	position := map[string]int{}
	for i, c := range slices.Backward(head) {
		position[key(c)] = i + 1
	}
	var partners []int
	for _, c := range base {
		partners = append(partners, position[key(c)]-1)
	}
	return partners
}

// Varying names the settings, other than context and draft depth, that have several values.
func Varying(cells []results.Cell) []string {
	first, varies := map[string]string{}, map[string]bool{}
	for _, c := range cells {
		for name, value := range Settings(c) {
			if name == "drafter" && c.Draft == 0 {
				continue
			}
			if _, seen := first[name]; !seen {
				first[name] = value
			}
			varies[name] = varies[name] || first[name] != value
		}
	}
	return slices.DeleteFunc(slices.Clone(free), func(name string) bool { return !varies[name] })
}

// Params writes the engine's own parameters as NAME=VALUE.
func Params(c results.Cell) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		all = append(all, name+"="+c.Params[name])
	}
	return strings.Join(all, " ")
}

// Describe writes the values of some of a cell's settings, followed by more.
func Describe(c results.Cell, names []string, more ...string) string {
	var parts []string
	settings := Settings(c)
	for _, name := range names {
		if value := settings[name]; name == "threads" {
			parts = append(parts, "threads "+value)
		} else if value != "" && (name != "drafter" || c.Draft != 0) {
			parts = append(parts, value)
		}
	}
	return strings.Join(append(parts, more...), ", ")
}

// Label names a cell by some of its settings, its context and its draft depth. With from, it names
// the curve from that context to the cell's.
func Label(c results.Cell, from *int, names []string) string {
	context := units.Tokens(c.Context)
	if from != nil {
		context = units.Tokens(*from) + " to " + context
	}
	return Describe(c, names, context, "draft "+c.Draft.String())
}
