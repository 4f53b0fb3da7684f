// Package native is the built-in inference engine: GGUF models on the CPU, in pure Go and assembly.
//
// With one seed its output is the same, token for token, at every draft depth and thread count,
// and whether the prompt was computed afresh or found in the cache.
package native

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/model"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
	"github.com/decodebench/decodebench/engine/native/internal/tokenizer"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/version"
)

// Name is what the engine calls itself.
const Name = "native"

// Launcher starts the engine in this process. Its engines are also an [engine.Tokenizer], Scorer,
// Continuer, Pinner and Saver, and share no state with one another.
type Launcher struct{}

// A session is a loaded model and its one sequence.
type session struct {
	info      engine.Info
	file      *gguf.File
	tokenizer *tokenizer.Tokenizer
	workers   *pool.Pool
	sequence  *model.Sequence
	kernels   *kernel.Set
	kvType    gguf.Type

	constraints constraints
	fingerprint func() [32]byte

	resident    []engine.Token   // exactly the tokens that the sequence holds
	unfed       []engine.Token   // the last token of a reply, if the sequence does not hold it yet
	replyStart  int              // where in those two the last reply begins
	checkpoints []model.Snapshot // of prefixes of resident, the shortest first
	pinned      *pin
	window      []engine.Token // a step's input: the last token made, then the drafts
	made        []engine.Token // a step's output
}

// Launch loads the model and allocates everything that generation will need.
func (Launcher) Launch(_ context.Context, settings engine.Settings) (engine.Engine, error) {
	b, err := inspect(settings)
	if err != nil {
		return nil, err
	}
	words, err := tokenizer.New(b.file.Metadata)
	if err != nil {
		return nil, errors.Join(gguf.Corrupt(settings.Model, err), b.file.Close())
	}
	s := &session{
		file: b.file, tokenizer: words, workers: pool.New(settings.Threads), kernels: kernel.Sets()[0],
		kvType:   b.options.KVType,
		resident: make([]engine.Token, 0, settings.Context),
		window:   make([]engine.Token, b.options.Window),
		made:     make([]engine.Token, b.options.Window),
	}
	s.sequence = model.NewSequence(model.Load(b.file, b.shape, b.withMTP), s.kernels, s.workers, b.options)
	s.fingerprint = sync.OnceValue(func() [32]byte { return fingerprintOf(b.file, b.shape.RopeBase, b.shape.Epsilon) })
	if settings.StateFolder != "" { // so that the first save takes no longer than the rest
		s.fingerprint()
	}
	s.info = engine.Info{
		Name: Name, Version: version.Current().String(), Settings: settings, Exact: true,
		Details: map[string]string{"kernels": s.kernels.Name}, Warnings: s.warnings(),
	}
	return s, nil
}

func (s *session) warnings() []string {
	var warnings []string
	if len(kernel.Sets()) == 1 {
		warnings = append(warnings,
			"The built-in engine has no assembly for this CPU and runs in plain Go; compare these figures with one another only.")
	}
	if _, err := s.tokenizer.Frame(false); err != nil {
		warnings = append(warnings, fmt.Sprintf(
			"The model's chat template could not be used (%v), so prompts are plain text and acceptance may differ from a chat's.", err))
	}
	return warnings
}

func (s *session) Info() engine.Info { return s.info }

func (s *session) Tokenize(_ context.Context, text string) ([]engine.Token, error) {
	return s.tokenizer.Encode(text)
}

func (s *session) Frame(_ context.Context, thinking bool) (engine.Frame, error) {
	frame, _ := s.tokenizer.Frame(thinking) // the plain frame serves, and Info has the warning
	return frame, nil
}

func (s *session) Close() error {
	if s.workers != nil {
		s.workers.Close()
		s.workers = nil
	}
	return s.file.Close()
}
