// Package results is the result file: its records, reading and writing them, and the figures that
// are derived from them. docs/results.md describes the format.
package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// FormatVersion is the version of the files written here. Every earlier one is still read.
const FormatVersion = 1

const formatName = "decodebench-result"

// maxDrafted bounds the positions for which acceptance is counted.
const maxDrafted = 1 << 22

// A File is everything that a run recorded, in the order that it happened.
type File struct {
	Header   Header
	Launches []Launch
	Samples  []Sample
	Failures []Failure
	// End is nil unless the last record says that the run stopped by itself.
	End *End
	// CutBytes is the size of a last line that was only partly written, and is left out.
	CutBytes int
}

// A Header is a file's first record.
type Header struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	Stamp   Stamp           `json:"stamp"`
	Config  json.RawMessage `json:"config"` // the resolved configuration
	Cells   []PlannedCell   `json:"cells"`  // other records refer to these by index
}

// A Cell is one combination of settings.
type Cell struct {
	Engine           string            `json:"engine"`
	Model            string            `json:"model"`
	Backend          string            `json:"backend"`
	Workload         string            `json:"workload"`
	Context          int               `json:"context"`
	Drafter          string            `json:"drafter"`
	Draft            int               `json:"draft"`
	KVType           string            `json:"kv_type"`
	Threads          int               `json:"threads"`
	Temperature      float64           `json:"temperature"`
	AllocatedContext int               `json:"allocated_context"`
	Params           map[string]string `json:"params"` // the engine's own parameters
}

// A PlannedCell is a cell and what is known of it before it runs.
type PlannedCell struct {
	Cell
	Computed Memory `json:"computed,omitzero"` // from the model's header
}

// Memory is the size of decode state in bytes. A nil figure is unknown.
type Memory struct {
	KV          *int64 `json:"kv_bytes,omitempty"`
	KVAllocated *int64 `json:"kv_allocated_bytes,omitempty"`
	Recurrent   *int64 `json:"recurrent_bytes,omitempty"`
	DraftKV     *int64 `json:"draft_kv_bytes,omitempty"`
	Device      *int64 `json:"device_bytes,omitempty"`
}

// A Launch is one life of an engine process.
type Launch struct {
	ID    int `json:"id"`    // counts from 1
	Round int `json:"round"` // counts from 1; a round launches each side once
	Side  int `json:"side"`  // cells that differ only in context share a side
	// Group is shared by the launches that were alive together and took turns.
	Group    int           `json:"group"`
	Engine   Engine        `json:"engine"`
	LoadTime time.Duration `json:"load_ns"`
	HostLoad *float64      `json:"host_load,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
}

// An Engine is what an engine said of itself.
type Engine struct {
	Spec     string            `json:"spec"` // as in Cell.Engine
	Name     string            `json:"name"`
	Version  string            `json:"version"`
	Settings map[string]string `json:"settings"` // those in effect
}

// A Sample is one generation.
type Sample struct {
	Cell   int `json:"cell"`
	Launch int `json:"launch"`
	// Number counts the cell's samples within the launch from 0. Samples of one round and number
	// have the same task and seed, in every cell.
	Number int  `json:"number"`
	Block  int  `json:"block"`          // counts a group's passes over its sides
	Order  int  `json:"order"`          // the side's turn within the block
	Down   bool `json:"down,omitempty"` // taken on the way back from the longest context
	// Prime marks a request that only prefilled the document. It counts towards prefill_tps alone.
	Prime bool   `json:"prime,omitempty"`
	Task  int    `json:"task"`
	Seed  uint32 `json:"seed"`

	PromptTokens int `json:"prompt_tokens"`
	CachedTokens int `json:"cached_tokens"`
	FillerTokens int `json:"filler_tokens,omitempty"`

	OutputHash string `json:"output_hash,omitempty"`
	// Distinct is the share of the output's 4-grams that are distinct, or nil if it has none.
	Distinct   *float64   `json:"distinct,omitempty"`
	Deliveries []Delivery `json:"deliveries"`

	EnginePrefill time.Duration `json:"engine_prefill_ns,omitempty"` // by the engine's own clock
	EngineDecode  time.Duration `json:"engine_decode_ns,omitempty"`
	Reported      Memory        `json:"reported,omitzero"`
	PeakRSS       *Peak         `json:"peak_rss,omitempty"`
}

// A Peak is a high-water mark of memory.
type Peak struct {
	Bytes    int64 `json:"bytes"`
	OfLaunch bool  `json:"of_launch,omitempty"` // it could not be reset for the cell
}

// A Delivery is tokens that arrived together. It is stored as an array of its fields, in order.
type Delivery struct {
	At       time.Duration // since the request was made
	Tokens   int
	Steps    int // 0 if unknown
	Drafted  int
	Accepted int
}

// MarshalJSON implements [json.Marshaler].
func (d Delivery) MarshalJSON() ([]byte, error) {
	return json.Marshal([]int64{int64(d.At), int64(d.Tokens), int64(d.Steps), int64(d.Drafted), int64(d.Accepted)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Delivery) UnmarshalJSON(data []byte) error {
	var n []int64
	if err := json.Unmarshal(data, &n); err != nil {
		return err
	}
	if len(n) < 5 {
		return errors.New("a delivery has fewer than five numbers")
	}
	*d = Delivery{time.Duration(n[0]), int(n[1]), int(n[2]), int(n[3]), int(n[4])}
	return nil
}

// Check returns an error if d's counts cannot be true at a draft depth.
func (d Delivery) Check(depth int) error {
	switch {
	case d.At < 0 || d.Tokens < 1 || d.Steps < 0 || d.Steps > d.Tokens || d.Accepted < 0 || d.Accepted > d.Drafted:
		return errors.New("a delivery's counts of tokens, steps and drafts contradict one another")
	case d.Drafted > maxDrafted || d.Drafted > depth*cmp.Or(d.Steps, d.Tokens):
		return fmt.Errorf("%d tokens were drafted at once at draft depth %d", d.Drafted, depth)
	}
	return nil
}

// A Status says whether a cell was measured.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Unsupported Status = "unsupported"
	Failed      Status = "failed"
)

// A Failure says why a cell could not be measured. It stands unless a later round has a sample.
type Failure struct {
	Cell   int    `json:"cell"`
	Round  int    `json:"round"` // the latest that had begun
	Status Status `json:"status"`
	Reason string `json:"reason"`
}

// An End says why a run stopped.
type End struct {
	Reason  string        `json:"reason"` // one of the Ended constants
	Elapsed time.Duration `json:"elapsed_ns"`
}

// The reasons for which a run stops by itself.
const (
	EndedRuns   = "runs"   // every cell that works has its samples
	EndedTight  = "tight"  // every interval is tight
	EndedBudget = "budget" // the time is spent
)

// Rounds returns the number of the latest round.
func (f *File) Rounds() (latest int) {
	for _, l := range f.Launches {
		latest = max(latest, l.Round)
	}
	for _, failure := range f.Failures {
		latest = max(latest, failure.Round)
	}
	return latest
}
