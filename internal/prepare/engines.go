package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/decodebench/decodebench/internal/server"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/redact"
)

// probeTimeout bounds the launch that finds an engine's fixed settings, unless --timeout does.
const probeTimeout = 10 * time.Minute

// specs parses the engines, and checks that everything which is meant for one has one.
func (r *resolver) specs() (specs []sidedSpec, err error) {
	if err := r.pickGPUEngine(); err != nil {
		return nil, err
	}
	if specs, err = r.parseSpecs(); err != nil {
		return nil, err
	}
	for _, param := range r.config.Params {
		if !slices.ContainsFunc(specs, func(s sidedSpec) bool { return s.Mentions(param.Name) }) {
			return nil, fmt.Errorf("the param %s is used nowhere; write {%[1]s} in --engine, --env or --start", param.Name)
		}
	}
	return specs, nil
}

// pickGPUEngine takes llama-server for the whole sweep if a GPU is asked for and no engine is.
func (r *resolver) pickGPUEngine() error {
	gpu := slices.IndexFunc(r.config.Backends, func(b string) bool { return b != "cpu" && b != configs.AllBackends })
	if r.config.Chose("engine") || len(r.sides) > 0 || gpu < 0 && !slices.Contains(r.config.Backends, configs.AllBackends) {
		return nil
	}
	switch _, err := launch.Parse(launch.LlamaCpp, nil, ""); {
	case err == nil:
		r.config.Engines = []string{launch.LlamaCpp}
		r.notify.Tell("The built-in engine runs on the CPU only, so this sweep uses llama-server from PATH.")
	case gpu >= 0 || len(r.devices) > 0:
		return fmt.Errorf("a GPU needs an engine that runs on it, and the default is %w", err)
	}
	return nil
}

// engines returns an engine for each spec and each combination of the params that it uses.
func (r *resolver) engines(ctx context.Context, specs []sidedSpec) (all []bench.Engine, err error) {
	var specOf []launch.Spec
	names := map[*Side]nameSet{}
	for _, spec := range specs {
		model, err := r.modelFor(ctx, spec.Models())
		if err != nil {
			return nil, err
		}
		if names[spec.side] == nil {
			names[spec.side] = nameSet{}
		}
		name := names[spec.side].distinct(spec.Text) // two that differ only in a secret must still be told apart
		for _, params := range combinations(r.config.Params, spec.Spec) {
			all = append(all, bench.Engine{
				Name: name, Params: params, Launcher: spec.With(params).Launcher(), Model: model, Exclusive: spec.Exclusive(), Attached: spec.Attached(),
			})
			if !spec.side.AsSweep {
				all[len(all)-1].Role, all[len(all)-1].Folder = spec.side.Role, spec.side.Tree
			}
			specOf = append(specOf, spec.Spec)
		}
	}
	if err := r.resolveDrafters(ctx); err != nil {
		return nil, err
	}
	for i := range all {
		all[i].Broken = r.inspect(ctx, &all[i], specOf[i])
	}
	return all, ctx.Err()
}

func combinations(params []configs.Param, spec launch.Spec) []map[string]string {
	all := []map[string]string{{}}
	for _, param := range params {
		if !spec.Mentions(param.Name) {
			continue
		}
		var longer []map[string]string
		for _, combination := range all {
			for _, value := range param.Values {
				longer = append(longer, maps.Clone(combination))
				longer[len(longer)-1][param.Name] = value
			}
		}
		all = longer
	}
	return all
}

// inspect finds out which backends an engine has, and which of its settings cannot be chosen.
func (r *resolver) inspect(ctx context.Context, e *bench.Engine, spec launch.Spec) (err error) {
	e.Backends = r.presentBackends()
	if lister, ok := e.Launcher.(engine.BackendLister); ok && !spec.HasURL() && slices.Contains(r.config.Backends, configs.AllBackends) {
		listed, err := lister.Backends(ctx)
		if err != nil {
			return err
		}
		e.Backends = listed
	}
	var allZero bool
	if e.Fixed, allZero = spec.Fixed(e.Launcher, r.config.Chose); len(e.Fixed) == 0 || allZero {
		e.Found.Drafter = engine.DrafterNone
		return nil
	}
	if e.Found, err = r.probe(ctx, e); err != nil {
		e.Found = server.Undiscovered()
	}
	if spec.Models() == launch.Served {
		e.Model.Name = cmp.Or(servedName(e.Found.Model), e.Model.Name, engine.Unknown)
	}
	if slices.Contains(e.Fixed, "backend") {
		e.Backends = []string{e.Found.Backend}
	}
	return err
}

// servedName drops the folders from a server's name for its model, if that is a path.
func servedName(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Base(name)
	}
	return redact.Text(name)
}

func (r *resolver) presentBackends() []string {
	present := []string{"cpu"}
	for _, device := range r.devices {
		if !slices.Contains(present, device.Backend) {
			present = append(present, device.Backend)
		}
	}
	return present
}

// probe launches the engine once, with the sweep's smallest context and deepest draft.
func (r *resolver) probe(ctx context.Context, e *bench.Engine) (engine.Settings, error) {
	c := r.config
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(c.Timeout, probeTimeout), errors.New("it hung; if it is only slow, raise --timeout"))
	defer cancel()
	settings := engine.Settings{
		Model: e.Model.Path, Backend: substitute(c.Backends, configs.AllBackends, "cpu")[0], Context: max(512, c.Contexts[0]+c.Tokens),
		Drafter: engine.DrafterNone, KVType: c.KVTypes[0], Threads: c.Threads[0],
	}
	if depth := slices.Max(c.Drafts); depth > 0 && !slices.Contains(e.Fixed, "draft") && slices.Contains(e.Fixed, "drafter") {
		settings.Draft, settings.Drafter = depth, c.Drafters[0]
	}
	if slices.Contains(e.Fixed, "backend") {
		settings.Backend = engine.Unknown
	}
	if slices.Contains(e.Fixed, "kv_type") {
		settings.KVType = engine.Unknown
	}
	if slices.Contains(e.Fixed, "threads") {
		settings.Threads = engine.UnknownCount
	}
	running, err := e.Launch(ctx, settings)
	if err != nil {
		return engine.Settings{}, err
	}
	return running.Info().Settings, running.Close()
}
