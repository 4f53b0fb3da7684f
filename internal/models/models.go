// Package models turns the MODEL of a command line into a GGUF file, and says what is in it.
package models

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/synth"
)

// A Model is a GGUF file whose header has been read.
type Model struct {
	Name  string   // for tables; it has no folder in it
	Paths []string // the first is the one to give to an engine
	shape.Shape

	Traffic       shape.Traffic
	WeightBytes   int64
	Parameters    int64
	WeightType    gguf.Type // the type that holds the most weights
	RandomWeights bool
	Revision      string // the hub's commit, for a model that came from there
}

// NamesAFile reports whether spec is for Resolve, rather than a name that some engine knows.
func NamesAFile(spec string) bool {
	info, err := os.Stat(host.ExpandHome(spec))
	return spec == Embedded || strings.HasPrefix(spec, synthPrefix) || strings.HasPrefix(spec, "hf:") ||
		strings.EqualFold(filepath.Ext(spec), ".gguf") || err == nil && !info.IsDir()
}

// Resolve finds or makes the model that spec names. It tells notify of work that takes a while.
func Resolve(ctx context.Context, spec string, notify progress.Reporter) (Model, error) {
	var name, path string
	var err error
	switch {
	case spec == Embedded:
		name = embeddedName
		path, err = embeddedPath()
	case strings.HasPrefix(spec, synthPrefix):
		name, path, err = synthPath(ctx, spec, notify)
	case strings.HasPrefix(spec, "hf:"):
		return pull(ctx, spec, notify)
	default:
		name = filepath.Base(spec)
		path, err = filepath.Abs(host.ExpandHome(spec))
	}
	if err != nil {
		return Model{}, err
	}
	return read(name, path)
}

func read(name, path string) (Model, error) {
	file, err := gguf.Open(path)
	if err != nil {
		return Model{}, err
	}
	defer file.Close()
	m := Model{Name: name, Paths: file.Paths, WeightBytes: file.WeightBytes(), RandomWeights: gguf.Value(file.Metadata, synth.Marker, false)}
	if m.Shape, err = shape.Read(file.Metadata); err != nil {
		return m, gguf.Corrupt(path, err)
	}
	m.Traffic = shape.ReadTraffic(file, m.Shape)
	byType := map[gguf.Type]int{}
	for _, t := range file.Tensors {
		m.Parameters += int64(t.Values())
		if byType[t.Type] += t.Values(); byType[t.Type] > byType[m.WeightType] {
			m.WeightType = t.Type
		}
	}
	return m, nil
}

// SHA256 hashes the file, or the parts of a split model one after another.
func (m Model) SHA256(ctx context.Context) (string, error) {
	sum := sha256.New()
	for _, path := range m.Paths {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(interruptible{ctx, sum}, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// An interruptible writer fails once its context ends.
type interruptible struct {
	ctx context.Context
	io.Writer
}

func (w interruptible) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}
