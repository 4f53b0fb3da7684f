package native

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/model"
	"github.com/decodebench/decodebench/engine/native/internal/tokenizer"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
)

const otherEngine = "use --engine llamacpp"

var kvTypes = map[string]gguf.Type{"f16": gguf.F16, "q8_0": gguf.Q8_0}

// A blueprint is an open model file and settings that are known to suit it. Nothing is allocated yet.
type blueprint struct {
	file    *gguf.File
	shape   shape.Shape
	options model.Options
	withMTP bool
}

// inspect returns the blueprint for settings. The caller closes its file.
func inspect(settings engine.Settings) (blueprint, error) {
	file, err := gguf.Open(settings.Model)
	if err != nil {
		return blueprint{}, err
	}
	s, err := checkModel(file)
	if err == nil {
		err = checkSettings(settings, s)
	}
	if err != nil {
		return blueprint{}, errors.Join(err, file.Close())
	}
	return blueprint{
		file: file, shape: s, withMTP: settings.Draft > 0 && settings.Drafter == engine.DrafterMTP,
		options: model.Options{Positions: settings.Context, Window: settings.Draft + 1, KVType: kvTypes[settings.KVType]},
	}, nil
}

func checkModel(file *gguf.File) (shape.Shape, error) {
	s, err := model.Check(file)
	if err == nil {
		err = tokenizer.Check(file.Metadata)
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return s, engine.Unsupported("the built-in engine does not support %v; %s", err, otherEngine)
	case err != nil:
		return s, gguf.Corrupt(file.Paths[0], err)
	}
	return s, nil
}

func checkSettings(settings engine.Settings, s shape.Shape) error {
	_, knownKV := kvTypes[settings.KVType]
	switch drafts := settings.Draft > 0; {
	case settings.Threads < 1 || settings.Context < 1 || settings.Draft < 0:
		return fmt.Errorf("threads (%d) and context (%d) must be positive, and draft (%d) not negative",
			settings.Threads, settings.Context, settings.Draft)
	case settings.Context > s.Context:
		return fmt.Errorf("a context of %d is beyond the model's %d; ask for less", settings.Context, s.Context)
	case settings.Backend != "cpu":
		return engine.Unsupported("the built-in engine runs on the cpu backend, not %s; %s", settings.Backend, otherEngine)
	case !knownKV:
		return engine.Unsupported("the built-in engine keeps KV in f16 or q8_0, not %s; %s", settings.KVType, otherEngine)
	case settings.Draft >= model.BatchSize:
		return engine.Unsupported("the built-in engine drafts at most %d tokens a step; lower --draft", model.BatchSize-1)
	case drafts && settings.Drafter == engine.DrafterMTP && s.MTPLayers == 0:
		return engine.Unsupported("%s has no MTP block; use --drafter ngram", filepath.Base(settings.Model))
	case drafts && settings.Drafter != engine.DrafterMTP && settings.Drafter != engine.DrafterNgram:
		return engine.Unsupported("the built-in engine drafts with mtp or ngram, not %s; %s", settings.Drafter, otherEngine)
	}
	return nil
}
