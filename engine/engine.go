// Package engine is the contract between the benchmark runner and any inference engine.
//
// An engine describes itself, generates, and closes. What only some engines can do is an optional
// interface. A setting or an ability that an engine cannot honour is an error that wraps
// [errors.ErrUnsupported], never a measurement of something else.
package engine

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Token is an index into a model's vocabulary.
type Token = int32

// The drafters that engines share.
const (
	DrafterNone  = "none"  // plain decoding
	DrafterMTP   = "mtp"   // the model's own multi-token prediction block
	DrafterNgram = "ngram" // what followed the same tokens earlier in the context
)

// Settings are fixed for the life of an engine.
type Settings struct {
	Model   string `json:"model"` // path of a GGUF file
	Backend string `json:"backend"`
	// Context is the number of tokens to allocate: prompt, output and draft window together.
	Context int    `json:"context"`
	Draft   int    `json:"draft"`   // most tokens drafted per step; 0 is plain decoding
	Drafter string `json:"drafter"` // DrafterNone when Draft is 0
	KVType  string `json:"kv_type"`
	Threads int    `json:"threads"`
	// Checkpoints is how many prefixes (see [Request.Prefix]) the engine should be able to keep.
	Checkpoints int `json:"checkpoints"`
}

// A Launcher starts engines.
type Launcher interface {
	// Launch returns an engine with its model loaded. The context bounds only the start.
	Launch(ctx context.Context, settings Settings) (Engine, error)
}

// An Engine is a loaded model that serves one request at a time.
type Engine interface {
	Info() Info
	// Generate calls deliver as soon as tokens arrive, on the calling goroutine: the caller's
	// clock is the measurement. Once ctx has ended a request, the engine may only be closed.
	Generate(ctx context.Context, request Request, deliver func(Delivery)) (Result, error)
	Close() error
}

// Info is what an engine says of itself once loaded.
type Info struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Settings are those in effect, which the runner holds against those it asked for.
	Settings Settings          `json:"settings"`
	Details  map[string]string `json:"details,omitempty"` // other facts that bear on speed
	Warnings []string          `json:"warnings,omitempty"`
}

// A Request asks for one generation.
type Request struct {
	Prompt []Token `json:"prompt,omitempty"`
	Text   string  `json:"text,omitempty"` // the prompt, where Prompt is empty
	// Prefix is how many leading tokens of the prompt later requests will share. An engine that
	// can only go back to a checkpoint takes one there.
	Prefix    int `json:"prefix,omitempty"`
	MaxTokens int `json:"max_tokens"`
	// Temperature scales the whole distribution, with no top-k, top-p or penalty. 0 is greedy.
	Temperature float64 `json:"temperature"`
	Seed        uint32  `json:"seed"`
	IgnoreEOS   bool    `json:"ignore_eos"` // never sample a token that ends generation
}

// A Delivery is tokens that arrived together.
type Delivery struct {
	Tokens int     // the engine's count
	IDs    []Token // nil if unknown; valid only during the callback
	// Steps is the passes of the target model that made these tokens, or 0 if unknown.
	Steps    int
	Drafted  int
	Accepted int
}

// A Result is the engine's own account of a generation.
type Result struct {
	PromptTokens int `json:"prompt_tokens"` // resident when decoding started
	CachedTokens int `json:"cached_tokens"` // of those, how many were not computed again
	// Prefill ends with the first step, and Decode runs from there to the end of the last.
	// Both are 0 if the engine does not time itself.
	Prefill time.Duration `json:"prefill_ns,omitempty"`
	Decode  time.Duration `json:"decode_ns,omitempty"`
	Memory  Memory        `json:"memory,omitzero"`
}

// Memory is the decode state's size in bytes. A nil figure is unknown.
type Memory struct {
	KV          *int64 `json:"kv_bytes,omitempty"` // the target's K and V for the prompt's tokens
	KVAllocated *int64 `json:"kv_allocated_bytes,omitempty"`
	Recurrent   *int64 `json:"recurrent_bytes,omitempty"` // of one sequence
	DraftKV     *int64 `json:"draft_kv_bytes,omitempty"`  // the drafter's, for the prompt's tokens
}

// Unsupported returns an error that is [errors.ErrUnsupported] and reads as the given reason.
func Unsupported(format string, args ...any) error {
	return unsupported(fmt.Sprintf(format, args...))
}

type unsupported string

func (u unsupported) Error() string { return string(u) }
func (unsupported) Unwrap() error   { return errors.ErrUnsupported }
