package engine

import (
	"context"
	"time"
)

// An engine that learns only once it runs whether it has one of these abilities implements the
// interface, and returns [errors.ErrUnsupported] if not.

// A Tokenizer is an [Engine] that can turn text into its model's tokens, and takes those as a prompt.
type Tokenizer interface {
	// Tokenize adds no BOS, and reads the spelling of a control token as plain text.
	Tokenize(ctx context.Context, text string) ([]Token, error)
	// Frame returns what surrounds the one user message of a chat.
	Frame(ctx context.Context, thinking bool) (Frame, error)
}

// A Frame is the tokens around a user's message, from BOS to where the reply begins.
type Frame struct {
	Before []Token `json:"before"`
	After  []Token `json:"after"`
	Chat   bool    `json:"chat"` // whether they come from the model's chat template
}

// A Scorer is an [Engine] that can show its logits.
type Scorer interface {
	// Logits returns, for each of the last count tokens, the logits of the token after it.
	Logits(ctx context.Context, tokens []Token, count int) ([][]float32, error)
}

// A Process is an [Engine] that runs in a process which the runner may pause and watch.
type Process interface {
	// Suspend keeps the engine off the CPU until Resume. A suspended engine can still be closed.
	Suspend() error
	Resume() error
	// ResetPeakRSS starts a new peak, where the system can.
	ResetPeakRSS() error
	PeakRSS() (bytes int64, err error)
}

// A Linked is an [Engine] that can say which files its code comes from.
type Linked interface {
	// LoadedFiles returns the paths of its programs and shared libraries, or nil if they are unknown.
	LoadedFiles() []string
}

// A Constrained is a [Launcher] some of whose settings are not the runner's to choose, such as
// those of an attached server. A launch reports what they are.
type Constrained interface {
	// Fixed returns the JSON names of those settings.
	Fixed() []string
}

// A BackendLister is a [Launcher] that knows which backends it can use on this machine.
type BackendLister interface {
	Backends(ctx context.Context) ([]string, error)
}

// An Estimator is a [Launcher] that can judge settings without starting an engine.
type Estimator interface {
	// MemoryNeeded returns the most bytes that a launch will hold, or why it cannot run.
	MemoryNeeded(settings Settings) (int64, error)
	// Forecast roughly times a launch on this machine at each context length. It may take a
	// moment to calibrate.
	Forecast(settings Settings, contexts []int) ([]Forecast, error)
}

// A Forecast is the expected time of an engine's work at one context length.
type Forecast struct {
	Load    time.Duration
	Prefill time.Duration // from an empty cache
	Step    time.Duration
}
