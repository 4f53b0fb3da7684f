package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/prepare"
	"github.com/decodebench/decodebench/results"
)

type part struct {
	*results.File
	path   string
	config configs.Config
}

// Merge joins every shard of one run into a new file, and returns it with its path.
func (s *Session) Merge(paths []string) (*results.File, string, error) {
	parts, err := readShards(paths)
	if err != nil {
		return nil, "", err
	}
	var files []*results.File
	for _, p := range parts {
		if err := s.checkAlike(parts[0], p); err != nil {
			return nil, "", err
		}
		files = append(files, p.File)
	}
	header, config := results.Pool(parts[0].Header, files...), parts[0].config
	config.Shard = configs.Shard{}
	if header.Config, err = json.Marshal(config); err != nil {
		return nil, "", err
	}
	path := prepare.PathFor(s.Config.Out, header)
	log, err := results.Create(path, header)
	if err != nil {
		return nil, "", err
	}
	if err := errors.Join(log.AddAll(files...), log.Close()); err != nil {
		return nil, "", errors.Join(err, os.Remove(path)) // the shards have it all
	}
	return log.File, path, nil
}

// readShards returns the parts in order, if each is there once and finished.
func readShards(paths []string) ([]part, error) {
	var parts []part
	for _, path := range paths {
		file, err := results.Open(host.ExpandHome(path))
		if err != nil {
			return nil, err
		}
		p := part{file, path, configs.OfResult(file.Header.Config)}
		shard := p.config.Shard
		if parts == nil && p.config.Check() == nil {
			parts = make([]part, min(shard.Of, 1<<16))
		}
		switch {
		case file.Header.Import != nil:
			return nil, fmt.Errorf("%s was imported, and merge takes only the shards of one run; report prints several results together", path)
		case shard.Of == 0 || p.config.Check() != nil:
			return nil, fmt.Errorf("%s is not a shard; merge takes the files of one run with --shard I/N, and report prints several others together", path)
		case shard.Of != len(parts):
			return nil, fmt.Errorf("%s is one of %d shards, and %s one of %d; give the files of one run", path, shard.Of, paths[0], len(parts))
		case parts[shard.Index-1].File != nil:
			return nil, fmt.Errorf("%s and %s are both shard %d/%d; keep one", parts[shard.Index-1].path, path, shard.Index, shard.Of)
		case file.End == nil:
			return nil, fmt.Errorf("%s was interrupted; run shard %d/%d again", path, shard.Index, shard.Of)
		}
		parts[shard.Index-1] = p
	}
	var missing []string
	for i, p := range parts {
		if p.File == nil {
			missing = append(missing, fmt.Sprintf("%d/%d", i+1, len(parts)))
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("shard %s is missing; give the file of every shard", strings.Join(missing, ", "))
	}
	return parts, nil
}

// checkAlike lets a comparison's shards run on unlike machines, since each ratio is from one.
func (s *Session) checkAlike(first, p part) error {
	what := first.path + " and " + p.path
	sameSide := func(a, b results.Side) bool { return a.Commit == b.Commit && (a.Commit != "" || a.Name == b.Name) }
	if !slices.EqualFunc(first.Header.Sides, p.Header.Sides, sameSide) {
		return fmt.Errorf("%s did not measure the same revisions or engines; give the files of one run", what)
	}
	grid := func(c configs.Config) []any {
		return []any{c.Engines, c.Contexts, c.Drafts, c.Drafters, c.Backends, len(c.Workloads), c.KVTypes, len(c.Threads), c.Params, c.Env, c.Allocate, c.Seed}
	}
	if !reflect.DeepEqual(grid(first.config), grid(p.config)) {
		return fmt.Errorf("%s are shards of different grids; run every shard with the same flags", what)
	}
	differences, hardware := compare.TaskDifferences(first.Header, p.Header), compare.HardwareDifferences(first.Header.Stamp.Host, p.Header.Stamp.Host)
	if !compare.HasBase(first.File) {
		differences = append(differences, hardware...)
	}
	if len(differences) > 0 && !s.Config.Gate.Force {
		return refusal(what, differences)
	}
	return nil
}
