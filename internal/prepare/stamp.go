package prepare

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"time"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/version"
	"github.com/decodebench/decodebench/results"
)

// runsFolder holds results that were given no --out.
var runsFolder = filepath.Join(".decodebench", "runs")

// Create starts the sweep's result file, and returns its path.
func (s Sweep) Create(ctx context.Context) (*results.Log, string, error) {
	header, err := s.header(ctx)
	if err != nil {
		return nil, "", err
	}
	name := fmt.Sprintf("%s-%04x.jsonl", header.Stamp.Started.Format("20060102-150405"), rand.N(1<<16))
	path := cmp.Or(host.ExpandHome(s.Config.Out), filepath.Join(runsFolder, name))
	log, err := results.Create(path, header)
	return log, path, err
}

func (s Sweep) header(ctx context.Context) (results.Header, error) {
	build := version.Current()
	stamp := results.Stamp{
		Started: time.Now().UTC().Truncate(time.Second),
		Host:    host.Describe(),
		Tool:    results.Tool{Version: build.Version, Commit: build.Commit, Modified: build.Modified, Go: runtime.Version()},
		Model: results.Model{
			Name: s.model.Name, Architecture: s.model.Architecture, WeightType: s.model.WeightType.String(),
			Parameters: s.model.Parameters, RandomWeights: s.model.RandomWeights, Revision: s.model.Revision,
		},
	}
	for _, w := range s.Workloads {
		stamp.Workloads = append(stamp.Workloads, results.Workload{Name: w.Name, Version: w.Version, SHA256: w.SHA256})
	}
	var err error
	if stamp.Model.SHA256, err = s.model.SHA256(ctx); err != nil {
		return results.Header{}, err
	}
	config, err := json.Marshal(publishable(s.Config))
	return results.Header{Stamp: stamp, Config: config, Cells: s.Cells()}, err
}

// publishable returns config with the user's home folder written as ~.
func publishable(config configs.Config) configs.Config {
	config.Model = host.HideHome(config.Model)
	for _, list := range []*[]string{&config.Engines, &config.Workloads, &config.Drafters} {
		hidden := make([]string, len(*list))
		for i, text := range *list {
			hidden[i] = host.HideHome(text)
		}
		*list = hidden
	}
	return config
}
