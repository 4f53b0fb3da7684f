package prepare

import (
	"context"
	"fmt"
	"strings"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/results"
)

// modelFor reads the configuration's model in the way that an engine takes it.
func (r *resolver) modelFor(ctx context.Context, takes launch.Models) (bench.Model, error) {
	spec := r.config.Model
	repository, isHub := strings.CutPrefix(spec, "hf:")
	switch isFile := models.NamesAFile(spec); {
	case takes == launch.Served && isFile: // that is for the other engines; the server has its own
		return bench.Model{}, nil
	case takes == launch.Repositories && isHub && !strings.Contains(repository, ":"):
		return bench.Model{Name: repository, Path: repository}, nil
	case takes != launch.Files && !isFile:
		return bench.Model{Name: servedName(host.ExpandHome(spec)), Path: host.ExpandHome(spec)}, nil
	}
	if r.file == nil {
		file, err := models.Resolve(ctx, spec, r.notify)
		if err != nil {
			return bench.Model{}, err
		}
		r.file = &file
	}
	m := *r.file
	return bench.Model{Name: m.Name, Path: m.Paths[0], Context: m.Context, Bytes: m.WeightBytes, Footprint: footprint(m), StepBytes: stepBytes(m)}, nil
}

// resolveDrafters settles auto, and finds the files of draft models.
func (r *resolver) resolveDrafters(ctx context.Context) error {
	best := engine.DrafterMTP
	if r.file != nil && r.file.MTPLayers == 0 {
		best = engine.DrafterNgram
	}
	r.config.Drafters = substitute(r.config.Drafters, configs.Auto, best)
	for i, drafter := range r.config.Drafters {
		if spec, ok := strings.CutPrefix(drafter, engine.DrafterModel); ok && r.file != nil && models.NamesAFile(spec) {
			file, err := models.Resolve(ctx, spec, r.notify)
			if err != nil {
				return err
			}
			r.config.Drafters[i] = engine.DrafterModel + file.Paths[0]
		}
	}
	return nil
}

func stepBytes(model models.Model) func(results.Cell) (int64, error) {
	return func(cell results.Cell) (int64, error) {
		kvType, known := gguf.ParseType(cell.KVType)
		if !known {
			return 0, fmt.Errorf("the size of %s KV is not known", cell.KVType)
		}
		return model.Traffic.PassBytes(cell.Context, 1+max(0, int(cell.Draft)), kvType)
	}
}

// footprint returns the decode state that the model's header implies for a cell.
func footprint(model models.Model) func(results.Cell) results.Memory {
	return func(cell results.Cell) results.Memory {
		kvType, known := gguf.ParseType(cell.KVType)
		if !known || !model.Known() {
			return results.Memory{}
		}
		memory := results.Memory{KV: new(int64(cell.Context) * model.KVBytes(kvType)), Recurrent: new(model.RecurrentBytes())}
		switch cell.Drafter {
		case engine.DrafterMTP:
			memory.DraftKV = new(int64(cell.Context*model.MTPLayers) * model.LayerKVBytes(kvType))
		case engine.DrafterNone, engine.DrafterNgram:
			memory.DraftKV = new(int64(0))
		}
		return memory
	}
}
