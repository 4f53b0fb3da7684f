// Package ollama drives Ollama through its own API.
//
// A started Ollama runs a GGUF file, or a model in the user's store. An attached one runs a model
// that it has. Nothing is ever pulled. Ollama has no tokenizer route, so prompts are text.
package ollama

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

const cpu = "cpu"

var (
	backends = []string{cpu, "cuda", "metal", "rocm", "vulkan"}
	kvTypes  = []string{"f16", "q8_0", "q4_0"}
)

// New returns a launcher for the target. Its engines are also an [engine.Process].
func New(target engine.Target) engine.Launcher { return launcher(target) }

type launcher engine.Target

// An instance is a server with one model loaded for us.
type instance struct {
	*server.Server
	info    engine.Info
	memory  engine.Memory
	file    *imported // nil for a model that Ollama had
	model   model
	options loadOptions
	loaded  resident  // the model as we loaded it
	found   *resident // the model as it was loaded before, if it was
	touched bool      // whether we may have changed what is loaded
}

func (l launcher) Launch(ctx context.Context, settings engine.Settings) (_ engine.Engine, err error) {
	target, o := engine.Target(l), &instance{}
	configurable := target.URL == ""
	if err := refuse(settings, configurable); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = o.Close() // the first failure says more
		}
	}()
	recipe, name := recipeFor(target, settings), settings.Model
	if configurable && isFile(name) {
		if o.file, err = importFile(name); err != nil {
			return nil, err
		}
		recipe.HarnessEnv, name = append(recipe.HarnessEnv, "OLLAMA_MODELS="+o.file.store), importedName
	}
	if o.Server, err = server.Open(ctx, target, settings, recipe); err != nil {
		return nil, err
	}
	if err := o.choose(ctx, name); err != nil {
		return nil, err
	}
	if err := o.load(ctx, settings); err != nil {
		return nil, err
	}
	if err := o.describe(ctx, settings); err != nil {
		return nil, err
	}
	return o, nil
}

// refuse turns down what no Ollama can do. A backend that is not named is left to Ollama.
func refuse(s engine.Settings, configurable bool) error {
	switch {
	case s.Draft > 0:
		return engine.Unsupported("Ollama counts no drafts, and most versions make none; use draft 0, or llama.cpp for speculation")
	case named(s.Backend) && !slices.Contains(backends, s.Backend):
		return engine.Unsupported("Ollama has no backend %q; use one of %v", s.Backend, backends)
	case configurable && named(s.KVType) && !slices.Contains(kvTypes, s.KVType):
		return engine.Unsupported("Ollama has no KV type %q; use one of %v", s.KVType, kvTypes)
	}
	return nil
}

func named(setting string) bool { return setting != "" && setting != engine.Unknown }

func wantsGPU(s engine.Settings) bool { return named(s.Backend) && s.Backend != cpu }

func recipeFor(target engine.Target, s engine.Settings) server.Recipe {
	recipe := server.Recipe{
		Env:        []string{"OLLAMA_NUM_PARALLEL=1", "OLLAMA_NOPRUNE=1", "OLLAMA_NO_CLOUD=1"},
		HarnessEnv: []string{"OLLAMA_HOST=127.0.0.1:{port}"},
		Ready:      "/api/version",
	}
	if !slices.Contains(target.Command, "serve") && !slices.Contains(target.Command, "start") { // its alias
		recipe.Args = []string{"serve"}
	}
	if named(s.KVType) {
		recipe.Env = append(recipe.Env, "OLLAMA_KV_CACHE_TYPE="+s.KVType)
		if s.KVType != "f16" { // without it, Ollama falls back to f16
			recipe.Env = append(recipe.Env, "OLLAMA_FLASH_ATTENTION=1")
		}
	}
	if s.Backend == "vulkan" { // which is off by default, and gives way to a GPU's own library
		recipe.Env = append(recipe.Env, "OLLAMA_VULKAN=1", "OLLAMA_LLM_LIBRARY=vulkan")
	}
	return recipe
}

func (o *instance) Info() engine.Info { return o.info }

// Close stops a server of ours, and leaves any other with the model loaded as it was found.
func (o *instance) Close() (err error) {
	if o.Server != nil {
		if o.touched && !o.Started() {
			err, o.touched = o.restore(), false
		}
		err = errors.Join(err, o.Server.Close())
	}
	if o.file != nil {
		err = errors.Join(err, os.RemoveAll(o.file.store))
	}
	return err
}
