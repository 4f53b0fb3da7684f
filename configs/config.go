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

// AllBackends stands for those that an engine can use on this machine.
const AllBackends = "all"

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

	// Allocate is the context that engines allocate, or 0 for just what the longest prompt needs.
	Allocate int `json:"allocate,omitempty"`
	// Params are further axes. Their values stand for {name} in Engines, Env and Start.
	Params  []Param       `json:"param,omitempty"`
	Env     []string      `json:"env,omitempty"`        // NAME=VALUE, for every engine that is started
	Start   string        `json:"start,omitempty"`      // the command that starts the engine that has a URL
	Timeout time.Duration `json:"timeout_ns,omitempty"` // 0 is Auto

	Shard Shard `json:"shard,omitzero"`
	Gate  Gate  `json:"gate,omitzero"`

	// Chosen names the keys that a user set, in order. The others are a preset's, and give way to
	// what a model can hold and to what a server is already doing.
	Chosen []string `json:"chosen,omitempty"`

	Out    string `json:"-"`
	Format string `json:"-"`
	DryRun bool   `json:"-"`
	Resume string `json:"-"` // a result file, Auto, or empty
}

// A Param is an axis of the user's own.
type Param struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// Chose reports whether a user set a key, in either spelling.
func (c *Config) Chose(name string) bool {
	return slices.Contains(c.Chosen, yamlName(name))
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
	if !c.Chose(name) {
		c.Chosen = append(slices.Clone(c.Chosen), yamlName(name))
		slices.Sort(c.Chosen)
	}
	return keys[i].set(c, withDecimalPoints(keys[i].Name, values))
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
		!within(0, maxThreads, c.Threads...) || !within(2, maxTokens, c.Tokens) || !within(0, maxRuns, c.Runs) || c.Budget < 0 ||
		c.Shard != (Shard{}) && !within(1, c.Shard.Of, c.Shard.Index) {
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
	for _, param := range c.Params {
		cells *= float64(len(param.Values))
	}
	if cells == 0 {
		return errors.New("the grid has no cells; give every axis a value")
	}
	if cells > MaxCells {
		return fmt.Errorf("the grid has %.0f cells, over the limit of %d; shorten an axis, or run several sweeps", cells, MaxCells)
	}
	return nil
}
