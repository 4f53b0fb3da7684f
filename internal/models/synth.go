package models

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/synth"
	"github.com/decodebench/decodebench/internal/units"
)

const (
	synthPrefix  = "synth:"
	defaultQuant = "q8_0"
	// synthVersion is in the cached file's name. Raise it whenever the bytes would change.
	synthVersion = 1
)

// synthPath writes synth:SHAPE[:QUANT] to the cache, unless it is there.
func synthPath(ctx context.Context, spec string, notify progress.Reporter) (name, path string, err error) {
	shapeName, quant, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(spec, synthPrefix)), ":")
	quant = cmp.Or(quant, defaultQuant)
	model, ok := synth.Shapes[shapeName]
	if !ok {
		return "", "", fmt.Errorf("there is no synth shape %q; choose from %s", shapeName, names(synth.Shapes))
	}
	if _, ok := synth.Quants[quant]; !ok {
		return "", "", fmt.Errorf("synth models do not come in %q; choose from %s", quant, names(synth.Quants))
	}
	name = synthPrefix + shapeName + ":" + quant
	if path, err = cachePath(fmt.Sprintf("synth-%s-%s-v%d.gguf", shapeName, quant, synthVersion)); err != nil {
		return "", "", err
	}
	if cached, err := gguf.Open(path); err == nil {
		return name, path, cached.Close()
	}
	tokenizer, err := EmbeddedHeader()
	if err != nil {
		return "", "", err
	}
	notify.Tell(fmt.Sprintf("Writing %s (%s) to %s", name, units.Bytes(model.Bytes(quant)), host.HideHome(filepath.Dir(path))))
	return name, path, store(path, func(w io.Writer) error { return model.Write(interruptible{ctx, w}, quant, tokenizer) })
}

// EmbeddedHeader returns the embedded model's metadata, whose tokenizer synth models borrow.
func EmbeddedHeader() (gguf.Metadata, error) {
	metadata, _, err := gguf.Parse(embedded)
	return metadata, err
}

func names[T any](m map[string]T) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }
