// Package engine is the contract between the benchmark runner and any inference engine.
//
// An engine describes itself, generates, and closes. What only some engines can do is an optional
// interface. A setting or an ability that an engine cannot honour is an error that wraps
// [errors.ErrUnsupported], never a measurement of something else.
package engine

import (
	"context"
	"encoding/json"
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

// DrafterModel, followed by a path, names a second, smaller model that drafts.
const DrafterModel = "model:"

// What an engine reports for a setting or a count that it cannot find out. Asking for one of
// these leaves the setting to the engine.
const (
	Unknown      = "unknown"
	UnknownCount = -1
)

// Settings are fixed for the life of an engine.
type Settings struct {
	// Model is the path of a file, or a server's name for its model. Empty is a server's only one.
	Model   string `json:"model"`
	Backend string `json:"backend"`
	// Context is the number of tokens to allocate: prompt, output and draft window together.
	Context int    `json:"context"`
	Draft   int    `json:"draft"`   // most tokens drafted per step; 0 is plain decoding
	Drafter string `json:"drafter"` // DrafterNone when Draft is 0
	KVType  string `json:"kv_type"`
	Threads int    `json:"threads"`
	// Checkpoints is how many prefixes (see [Request.Prefix]) the engine should be able to keep.
	Checkpoints int `json:"checkpoints"`
	// StateFolder is where a [Saver]'s files will be. It is empty if there will be none.
	StateFolder string `json:"state_folder,omitempty"`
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

// A GenerateFunc is an engine's Generate, or what stands in for it.
type GenerateFunc func(ctx context.Context, request Request, deliver func(Delivery)) (Result, error)

// Info is what an engine says of itself once loaded.
type Info struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Settings are those in effect, which the runner holds against those it asked for. Context may
	// be more than was asked, and is 0 if unknown.
	Settings Settings `json:"settings"`
	// Command is a shell line that starts the engine with these settings, if the adapter started it.
	Command  string            `json:"command,omitempty"`
	Details  map[string]string `json:"details,omitempty"` // other facts that bear on speed
	Warnings []string          `json:"warnings,omitempty"`
	// Exact promises that the same tokens give the same logits, to the bit, however they are
	// batched, cached or drafted, and that a draw depends on the seed and the position alone.
	Exact bool `json:"exact,omitempty"`
}

// A Request asks for one generation.
type Request struct {
	Prompt []Token `json:"prompt,omitempty"`
	// Text is the prompt, where Prompt is empty. An engine with no [Tokenizer] takes it as a user's
	// message and puts it in its chat template, with the thinking mode as given.
	Text     string `json:"text,omitempty"`
	Thinking bool   `json:"thinking,omitempty"`
	// Prefix is how many leading tokens of the prompt later requests will share. An engine that
	// can only go back to a checkpoint takes one there.
	Prefix int `json:"prefix,omitempty"`
	// MaxTokens may be 0, to prefill and no more, only for a [Continuer].
	MaxTokens int `json:"max_tokens"`
	// Temperature scales the whole distribution, with no top-k, top-p or penalty. 0 is greedy.
	Temperature float64 `json:"temperature"`
	Seed        uint32  `json:"seed"`
	IgnoreEOS   bool    `json:"ignore_eos"` // never end early, if the engine can help it
	// Fresh has the whole prompt computed, whatever is cached, if the engine can do that.
	Fresh bool `json:"fresh,omitempty"`
	// LogProbs asks for so many of the likeliest tokens at each position; see [Delivery.LogProbs].
	LogProbs int `json:"logprobs,omitempty"`
	// Grammar constrains the reply, which then ends with its JSON value. An engine that cannot
	// honour it refuses the request.
	Grammar *Grammar `json:"grammar,omitempty"`
	// Profile asks for [Result.Profile], which an engine may not have.
	Profile bool `json:"profile,omitempty"`
}

// A Grammar is the form that a reply must take.
type Grammar struct {
	Schema json.RawMessage `json:"schema"` // a JSON Schema
	// Trigger, if set, leaves the reply free until it has written this text.
	Trigger string `json:"trigger,omitempty"`
}

// A LogProb is a token's log-probability under the model, before any temperature or constraint.
type LogProb struct {
	Token Token   `json:"id"`
	Value float32 `json:"logprob"`
}

// A Delivery is tokens that arrived together.
type Delivery struct {
	Tokens int     // the engine's count; see also [Result.Recount]
	Text   string  // what the tokens spell, from an engine that gives no IDs
	IDs    []Token // nil if unknown; valid only during the callback
	// Steps is the passes of the target model that made these tokens, or 0 if unknown.
	Steps    int
	Drafted  int
	Accepted int
	// LogProbs has the likeliest tokens, in order, in the place of each token delivered. It may end
	// early, or be nil, if the engine cannot tell them.
	LogProbs [][]LogProb
}

// A Result is the engine's own account of a generation.
type Result struct {
	PromptTokens int `json:"prompt_tokens"` // resident when decoding started
	CachedTokens int `json:"cached_tokens"` // of those, how many were not computed again, or UnknownCount
	// Stopped says that the model ended its reply early, and the engine has no way to prevent that.
	Stopped bool `json:"stopped,omitempty"`
	// Recount replaces the deliveries' Tokens, one for one, where only the end of the reply told them.
	Recount []int `json:"-"`
	// Totals are for an engine that counts steps and drafts by the request, not by the delivery.
	Totals *Totals `json:"-"`
	// Prefill ends with the first step, and Decode runs from there to the end of the last.
	// Both are 0 if the engine does not time itself.
	Prefill time.Duration `json:"prefill_ns,omitempty"`
	Decode  time.Duration `json:"decode_ns,omitempty"`
	Memory  Memory        `json:"memory,omitzero"`
	// Text is what a reply under a Grammar spells, from an engine whose deliveries have no text.
	Text    string   `json:"text,omitempty"`
	Profile *Profile `json:"profile,omitempty"`
}

// Totals count the steps of a generation after its first.
type Totals struct {
	Steps, Drafted, Accepted int
	// DraftedAt[i] and AcceptedAt[i] count the steps that drafted, and that accepted, more than i
	// tokens. They are nil if unknown.
	DraftedAt, AcceptedAt []int
}

// Memory is the decode state's size in bytes. A nil figure is unknown.
type Memory struct {
	KV          *int64 `json:"kv_bytes,omitempty"` // the target's K and V for the prompt's tokens
	KVAllocated *int64 `json:"kv_allocated_bytes,omitempty"`
	Recurrent   *int64 `json:"recurrent_bytes,omitempty"` // of one sequence
	DraftKV     *int64 `json:"draft_kv_bytes,omitempty"`  // the drafter's, for the prompt's tokens
	Device      *int64 `json:"device_bytes,omitempty"`    // all that the engine holds on GPUs
}
