package prepare

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/decodebench/decodebench/internal/redact"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/version"
	"github.com/decodebench/decodebench/results"
)

// RunsFolder holds results that were given no --out.
var RunsFolder = filepath.Join(".decodebench", "runs")

// PathFor returns where a result is saved, given --out or none.
func PathFor(out string, header results.Header) string {
	name := fmt.Sprintf("%s-%04x.jsonl", header.Stamp.Started.Format("20060102-150405"), rand.N(1<<16))
	return cmp.Or(host.ExpandHome(out), filepath.Join(RunsFolder, name))
}

// Create starts the sweep's result file, and returns its path.
func (s Sweep) Create(ctx context.Context) (*results.Log, string, error) {
	header, err := s.Header(ctx)
	if err != nil {
		return nil, "", err
	}
	path := PathFor(s.Config.Out, header)
	log, err := results.Create(path, header)
	return log, path, err
}

// Header returns what the sweep's result file starts with.
func (s Sweep) Header(ctx context.Context) (results.Header, error) {
	build := version.Current()
	stamp := results.Stamp{
		Started: time.Now().UTC().Truncate(time.Second),
		Host:    host.Describe(),
		Tool:    results.Tool{Version: build.Version, Commit: build.Commit, Modified: build.Modified, Go: runtime.Version()},
		Model:   results.Model{Name: s.Engines[0].Model.Name},
	}
	stamp.Host.Devices, stamp.Host.BandwidthGBps = s.devices, s.bandwidth()
	for _, w := range s.Workloads {
		stamp.Workloads = append(stamp.Workloads, results.Workload{Name: w.Name, Version: w.Version, SHA256: w.SHA256})
	}
	if m := s.file; m != nil {
		hash, err := m.SHA256(ctx)
		if err != nil {
			return results.Header{}, err
		}
		stamp.Model = results.Model{
			Name: m.Name, SHA256: hash, Revision: m.Revision, Architecture: m.Architecture, WeightType: m.WeightType.String(),
			Parameters: m.Parameters, RandomWeights: m.RandomWeights,
		}
	}
	header, config := results.Header{Stamp: stamp, Cells: s.Cells()}, publishable(s.Config)
	var ownEngines []string
	for _, side := range s.sides {
		if header.Sides = append(header.Sides, side.Side); side.Engine != "" {
			ownEngines = append(ownEngines, side.Name)
		}
	}
	if len(ownEngines) > 0 && len(ownEngines) == len(s.sides) { // the configuration's were not used
		config.Engines = ownEngines
	}
	if len(s.sides) == 0 {
		config.Gate = configs.Gate{}
	}
	var err error
	header.Config, err = json.Marshal(config)
	return header, err
}

// publishable returns config without credentials or the user's home folder.
func publishable(config configs.Config) configs.Config {
	config.Model, config.Start = redact.Text(config.Model), redact.Text(config.Start)
	for _, texts := range []*[]string{&config.Engines, &config.Env, &config.Workloads, &config.Drafters} {
		*texts = mapped(*texts, func(text string) string { return redact.Text(text) })
	}
	config.Params = slices.Clone(config.Params)
	for i, param := range config.Params {
		config.Params[i].Values = mapped(param.Values, func(value string) string { return redact.Value(param.Name, value) })
	}
	return config
}

func mapped(texts []string, change func(string) string) (changed []string) {
	for _, text := range texts {
		changed = append(changed, change(text))
	}
	return changed
}
