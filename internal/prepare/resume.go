package prepare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/results"
)

// ImportedPrefix starts the names that import gives its results.
const ImportedPrefix = "imported-"

// Saved returns the path of the run that given resumes, and that run's configuration. The user's
// settings are to be laid over it again.
func Saved(given configs.Config) (string, configs.Config, error) {
	config := configs.Default()
	path, err := resumePath(given)
	if err != nil {
		return "", config, err
	}
	file, err := results.Open(path)
	if err != nil {
		return "", config, err
	}
	if file.Header.Import != nil {
		return "", config, fmt.Errorf("%s was imported, and cannot be resumed; name a sweep's file", path)
	}
	if err := json.Unmarshal(file.Header.Config, &config); err != nil || config.Check() != nil {
		return "", config, fmt.Errorf("%s has a damaged configuration; start a new sweep", path)
	}
	if len(file.Header.Sides)+len(file.Header.Shards) > 0 {
		return "", config, fmt.Errorf("%s was made by compare, gate or merge, and cannot be resumed; name a sweep's file", path)
	}
	// A result may come from anyone, so no command, variable or address in it is used unasked.
	harmless := !slices.ContainsFunc(config.Engines, func(spec string) bool { return strings.Contains(spec, ":") }) && len(config.Env) == 0 && config.Start == ""
	if !harmless && !reflect.DeepEqual(launching(config), launching(publishable(given))) {
		return "", config, fmt.Errorf("%s was measured with the engines %q; to resume it, give each again with --engine, and any --env, --start and --param", path, config.Engines)
	}
	fetches := func(name string) bool { return strings.Contains(name, "hf:") } // which sends the user's token
	if fetches(config.Model) && !given.Chose("model") || slices.ContainsFunc(config.Drafters, fetches) && !given.Chose("drafter") {
		return "", config, fmt.Errorf("%s names the model %q, from a hub; to resume it, give that again with --model, and any --drafter", path, config.Model)
	}
	if file.End != nil { // its budget is spent, and may have been too little for even one round
		config.Budget = 0
	}
	return path, config, nil
}

// launching returns the settings that decide what is run.
func launching(c configs.Config) []any { return []any{c.Engines, c.Env, c.Start, c.Params} }

func resumePath(given configs.Config) (string, error) {
	switch {
	case given.Resume != configs.Auto && given.Out != "" && given.Out != given.Resume:
		return "", errors.New("--resume adds to the file that it names; leave out --out")
	case given.Resume != configs.Auto:
		return host.ExpandHome(given.Resume), nil
	case given.Out != "":
		return host.ExpandHome(given.Out), nil
	}
	runs, _ := filepath.Glob(filepath.Join(RunsFolder, "*.jsonl")) // the pattern is well formed
	runs = slices.DeleteFunc(runs, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ImportedPrefix) })
	if len(runs) == 0 {
		return "", fmt.Errorf("there is no run to resume under %s; name one with --resume FILE", RunsFolder)
	}
	return slices.Max(runs), nil
}

// Reopen opens a saved run to add to it, if this sweep would measure the same things.
func (s Sweep) Reopen(ctx context.Context, path string) (*results.Log, error) {
	header, err := s.Header(ctx)
	if err != nil {
		return nil, err
	}
	log, err := results.Append(path)
	if err != nil {
		return nil, err
	}
	if what := difference(log.File.Header, header); what != "" {
		return nil, errors.Join(fmt.Errorf("%s was measured with a different %s; restore that, or start a new sweep", path, what), log.Close())
	}
	return log, nil
}

// difference names the first thing that makes samples under two headers incomparable.
func difference(saved, now results.Header) string {
	var savedConfig, config map[string]any
	if json.Unmarshal(saved.Config, &savedConfig) != nil || json.Unmarshal(now.Config, &config) != nil {
		return "configuration"
	}
	for _, key := range slices.Sorted(maps.Keys(savedConfig)) {
		// The model and the workloads may have moved. Their hashes decide.
		if !slices.Contains([]string{"budget_ns", "timeout_ns", "chosen", "model", "workload"}, key) && !reflect.DeepEqual(savedConfig[key], config[key]) {
			return fmt.Sprintf("%s (%v)", key, savedConfig[key])
		}
	}
	switch a, b := saved.Stamp, now.Stamp; {
	case a.Model.SHA256 != b.Model.SHA256 || a.Model.SHA256 == "" && a.Model.Name != b.Model.Name:
		return "model"
	case !slices.EqualFunc(a.Workloads, b.Workloads, func(a, b results.Workload) bool { return a.SHA256 == b.SHA256 }):
		return "workload"
	case a.Host.CPU != b.Host.CPU || a.Host.Threads != b.Host.Threads || a.Host.OS != b.Host.OS:
		return fmt.Sprintf("machine (%s, %d threads)", a.Host.CPU, a.Host.Threads)
	case a.Tool.Version != b.Tool.Version || a.Tool.Commit != b.Tool.Commit && a.Tool.Commit != "" && b.Tool.Commit != "":
		return fmt.Sprintf("build of decodebench (%s %.12s)", a.Tool.Version, a.Tool.Commit)
	case !slices.EqualFunc(saved.Cells, now.Cells, sameSettings):
		return "grid, or the server's settings have changed"
	}
	return ""
}

func sameSettings(a, b results.PlannedCell) bool {
	return a.Context == b.Context && a.Draft == b.Draft && a.Drafter == b.Drafter && a.Backend == b.Backend &&
		a.KVType == b.KVType && a.Threads == b.Threads && maps.Equal(a.Params, b.Params)
}
