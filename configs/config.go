// Package configs is a sweep's configuration: its schema, its YAML loader, and the presets.
//
// One table of keys serves flags and YAML alike, so that each can say whatever the other can.
package configs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Auto leaves a setting to decodebench.
const Auto = "auto"

// MaxCells is the largest grid.
const MaxCells = 2048

// A Config is a sweep. Its slices are the axes of the grid.
type Config struct {
	Engines   []string `json:"engine"`
	Model     string   `json:"model"`
	Contexts  []int    `json:"context"` // ascending
	Drafts    []int    `json:"draft"`   // ascending
	Drafters  []string `json:"drafter"`
	Backends  []string `json:"backend"`
	Workloads []string `json:"workload"`
	KVTypes   []string `json:"kv_type"`
	Threads   []int    `json:"threads"` // 0 is Auto

	Temperature float64       `json:"temperature"`
	Seed        uint32        `json:"seed"`
	Thinking    bool          `json:"thinking"`
	Tokens      int           `json:"tokens"`
	Runs        int           `json:"runs"`      // 0 samples until the intervals are tight
	Budget      time.Duration `json:"budget_ns"` // 0 is Auto

	// PresetContexts says that nobody chose Contexts for this model, so those that it cannot hold
	// may be dropped.
	PresetContexts bool `json:"-"`

	Out    string `json:"-"`
	Format string `json:"-"`
	DryRun bool   `json:"-"`
	Resume string `json:"-"` // a result file, Auto, or empty
}

// Set gives a key its values, each written as on a command line. Its error does not name the key.
func (c *Config) Set(name string, values ...string) error {
	i := findKey(name)
	switch {
	case i < 0:
		return fmt.Errorf("no such key; did you mean %q?", nearestKey(name))
	case len(values) == 0 || slices.ContainsFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" }):
		return fmt.Errorf("a value is missing; give one, such as %s", keys[i].Example)
	case len(values) > 1 && !keys[i].List:
		return fmt.Errorf("it takes one value, not %d; keep one", len(values))
	}
	return keys[i].set(c, values)
}

// Check returns an error if the axes make no cells or more than MaxCells, or if a Config that was
// not filled by Set has a value that Set would refuse.
func (c *Config) Check() error {
	if err := c.checkGrid(); err != nil {
		return err
	}
	within := func(least, most int, values ...int) bool {
		return least <= slices.Min(values) && slices.Max(values) <= most
	}
	if !slices.IsSorted(c.Contexts) || !within(minContext, maxContext, c.Contexts...) || !within(0, maxDraft, c.Drafts...) ||
		!within(0, maxThreads, c.Threads...) || !within(2, maxTokens, c.Tokens) || !within(0, maxRuns, c.Runs) || c.Budget < 0 {
		return errors.New("a setting is out of range; give values through Set")
	}
	return nil
}

func (c *Config) checkGrid() error {
	depths := 0
	for _, draft := range c.Drafts {
		if draft == 0 {
			depths++
		} else {
			depths += len(c.Drafters)
		}
	}
	cells := 1.0
	for _, axis := range []int{depths, len(c.Engines), len(c.Contexts), len(c.Backends), len(c.Workloads), len(c.KVTypes), len(c.Threads)} {
		cells *= float64(axis)
	}
	if cells == 0 {
		return errors.New("the grid has no cells; give every axis a value")
	}
	if cells > MaxCells {
		return fmt.Errorf("the grid has %.0f cells, over the limit of %d; shorten an axis, or run several sweeps", cells, MaxCells)
	}
	return nil
}
