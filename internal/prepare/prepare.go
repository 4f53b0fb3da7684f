// Package prepare turns a configuration into a plan, and opens the result file for it.
package prepare

import (
	"context"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// A Sweep is a plan, and the model that it was made for.
type Sweep struct {
	*bench.Plan
	model models.Model
}

// Resolve finds everything that config names, cheapest first, and plans the sweep. It tells
// notify of what it decides for the user.
func Resolve(ctx context.Context, config configs.Config, notify progress.Reporter) (Sweep, error) {
	sweep := bench.Sweep{Config: config}
	err := config.Check()
	if err == nil {
		sweep.Engines, err = engines(config.Engines)
	}
	if err == nil {
		sweep.Workloads, err = loadWorkloads(config.Workloads)
	}
	if err != nil {
		return Sweep{}, err
	}
	model, err := models.Resolve(ctx, config.Model, notify)
	if err != nil {
		return Sweep{}, err
	}
	sweep.Model = bench.Model{Name: model.Name, Path: model.Paths[0], Context: model.Context, Bytes: model.WeightBytes, Footprint: footprint(model)}
	sweep.Memory = host.AvailableMemory()
	sweep.Config.Threads = substitute(config.Threads, 0, host.DefaultThreads())
	sweep.Config.Drafters = substitute(config.Drafters, configs.Auto, bestDrafter(model))

	plan, err := bench.NewPlan(sweep)
	if err != nil {
		return Sweep{}, err
	}
	if model.MTPLayers == 0 && slices.Contains(config.Drafters, configs.Auto) && slices.Max(config.Drafts) > 0 {
		notify.Tell(model.Name + " has no MTP block, so drafts come from prompt lookup (--drafter ngram).")
	}
	if kept := len(plan.Config.Contexts); kept < len(config.Contexts) {
		notify.Tell(fmt.Sprintf("%s holds %d tokens, output included, so contexts from %s up are left out.",
			model.Name, model.Context, units.Tokens(config.Contexts[kept])))
	}
	return Sweep{plan, model}, nil
}

func bestDrafter(model models.Model) string {
	if model.MTPLayers > 0 {
		return engine.DrafterMTP
	}
	return engine.DrafterNgram
}

// substitute returns values with chosen in place of auto, once.
func substitute[T comparable](values []T, auto, chosen T) (replaced []T) {
	for _, v := range values {
		if v == auto {
			v = chosen
		}
		if !slices.Contains(replaced, v) {
			replaced = append(replaced, v)
		}
	}
	return replaced
}

func engines(specs []string) (all []bench.Engine, err error) {
	for _, spec := range specs {
		launcher, err := launch.Parse(spec)
		if err != nil {
			return nil, err
		}
		all = append(all, bench.Engine{Name: host.HideHome(spec), Launcher: launcher})
	}
	return all, nil
}

func loadWorkloads(names []string) (all []*workloads.Workload, err error) {
	for _, name := range names {
		w, err := workloads.Load(host.ExpandHome(name))
		if err != nil {
			return nil, err
		}
		for base, n := w.Name, 2; slices.ContainsFunc(all, func(other *workloads.Workload) bool { return other.Name == w.Name }); n++ {
			w.Name = fmt.Sprintf("%s (%d)", base, n)
		}
		all = append(all, w)
	}
	return all, nil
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
