package configs

import (
	"fmt"
	"path/filepath"
	"strings"
)

// gateKeys follow the sweep's keys.
var gateKeys = []Key{
	{Name: "build", Example: "./build.sh", Gate: true,
		Help: "the shell `COMMAND` that builds a git revision, in a worktree of its own",
		set:  func(c *Config, v []string) error { c.Gate.Build = v[0]; return nil }},
	{Name: "threshold", Example: "5%", Gate: true, List: true, pairs: true,
		Help: "the smallest `LOSS` of speed that counts, or METRIC=LOSS for another metric; may be repeated (default 5%)",
		set:  func(c *Config, v []string) error { return c.Gate.setThresholds(v) }},
	{Name: "inconclusive", Example: "pass", Gate: true,
		Help: "whether an inconclusive gate exits as a `pass|fail` (default: with status 3)",
		set: func(c *Config, v []string) (err error) {
			c.Gate.Inconclusive, err = choice(v[0], "pass", "fail")
			return err
		}},
	{Name: "accept", Example: "context=8k; loss=10%; reason=exact attention", Gate: true, List: true, rules: true,
		Help: "an intended loss, as a `RULE` such as 'context=8k; loss=10%; reason=exact attention'; may be repeated",
		set:  func(c *Config, v []string) (err error) { c.Gate.Accepted, err = entries(v, acceptedLoss); return err }},
	{Name: "budgets", Example: "context=8k; min_decode_tps=40", Gate: true, List: true, rules: true,
		Help: "limits that the head must keep, as a `RULE` such as 'context=8k; min_decode_tps=40'; may be repeated",
		set:  func(c *Config, v []string) (err error) { c.Gate.Budgets, err = entries(v, budgets); return err }},
	{Name: "check", Example: "true", Bare: "true", Gate: true, List: true,
		Help: "run decodebench check on the head first, and fail if it does; =NAMES runs only those checks",
		set:  func(c *Config, v []string) error { return c.Gate.setChecks(v) }},
	{Name: "profile", Example: "true", Bare: "true", Gate: true,
		Help: "after a loss of speed, profile the worst cell on both sides and show what changed",
		set:  func(c *Config, v []string) (err error) { c.Gate.Profile, err = boolean(v[0]); return err }},
	{Name: "alternate", Example: "true", Bare: "true", Gate: true,
		Help: "launch the sides one after the other, even where both fit in memory",
		set:  func(c *Config, v []string) (err error) { c.Gate.Alternate, err = boolean(v[0]); return err }},
	{Name: "drift", Example: "2%", Gate: true,
		Help: "the `SHARE` by which this machine's speed typically differs between stored results (default auto: at least 2%, or 10% on a virtual machine)",
		set:  func(c *Config, v []string) (err error) { c.Gate.Drift, err = drift(v[0]); return err }},
	{Name: "force", Example: "true", Bare: "true", Gate: true,
		Help: "take stored results together although their hardware, model or workload differs",
		set:  func(c *Config, v []string) (err error) { c.Gate.Force, err = boolean(v[0]); return err }},
	{Name: "report", Example: "gate.xml", Gate: true, List: true,
		Help: "also write the verdict to a `FILE` that ends in .md, .html, .xml (JUnit), .json, .csv or .txt; may be repeated",
		set:  func(c *Config, v []string) (err error) { c.Gate.Reports, err = reports(v); return err }},
}

// FormatOfFile returns the format that a report's name asks for, or "" if there is none.
func FormatOfFile(path string) string {
	return map[string]string{".md": "md", ".html": "html", ".xml": "junit", ".json": "json", ".csv": "csv", ".txt": "table"}[strings.ToLower(filepath.Ext(path))]
}

func reports(paths []string) ([]string, error) {
	for _, path := range paths {
		if FormatOfFile(path) == "" {
			return nil, fmt.Errorf("%q does not say its format; end it in .md, .html, .xml, .json, .csv or .txt", path)
		}
	}
	return unique(paths), nil
}
