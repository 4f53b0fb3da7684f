// Package results is the result file: its records, reading and writing them, and the figures that
// are derived from them. docs/results.md describes the format.
package results

import (
	"encoding/json"
	"time"
)

// FormatVersion is the version of the files written here. Every earlier one is still read.
const FormatVersion = 1

const formatName = "decodebench-result"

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
	// Sides say what was compared, or which revision was measured alone.
	Sides []Side `json:"sides,omitempty"`
	// Shards has the stamp of each part, in a file that was merged.
	Shards []Stamp `json:"shards,omitempty"`
	// Import is set in a file that holds another tool's figures.
	Import *Import `json:"import,omitempty"`
}

// A Side is a comparison's base or head.
type Side struct {
	Role string `json:"role"`
	Name string `json:"name"` // as the user gave it
	// The rest is known of a git revision.
	Commit    string    `json:"commit,omitempty"`
	Subject   string    `json:"subject,omitempty"`
	Committed time.Time `json:"committed,omitzero"`
	Modified  bool      `json:"modified,omitempty"` // it is the working tree, which differed from Commit
	Build     string    `json:"build,omitempty"`
}

// A Launch is one life of an engine process.
type Launch struct {
	ID    int `json:"id"`    // counts from 1
	Round int `json:"round"` // counts from 1; a round launches each side once
	Side  int `json:"side"`  // cells that differ only in context share a side
	// Group is shared by the launches that were alive together and took turns.
	Group  int    `json:"group"`
	Engine Engine `json:"engine"`
	// AllocatedContext is the engine's own figure, or 0 if it gave none.
	AllocatedContext int           `json:"allocated_context,omitempty"`
	LoadTime         time.Duration `json:"load_ns"`
	HostLoad         *float64      `json:"host_load,omitempty"`
	Warnings         []string      `json:"warnings,omitempty"`
}

// An Engine is what an engine said of itself.
type Engine struct {
	Spec     string            `json:"spec"` // as in Cell.Engine
	Name     string            `json:"name"`
	Version  string            `json:"version"`
	Settings map[string]string `json:"settings"`          // those in effect
	Command  string            `json:"command,omitempty"` // a shell line that starts it so
	// Binaries has the SHA-256 of the program and of each library that it loaded, by file name. Only
	// the first launch of a comparison's side has them.
	Binaries map[string]string `json:"binaries,omitempty"`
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
	Cell     int    `json:"cell"`
	Round    int    `json:"round"` // the latest that had begun
	Status   Status `json:"status"`
	Reason   string `json:"reason"`
	TooLarge bool   `json:"too_large,omitempty"` // the context did not fit
}

// An End says why a run stopped.
type End struct {
	Reason  string        `json:"reason"` // one of the Ended constants
	Elapsed time.Duration `json:"elapsed_ns"`
}

// The reasons for which a run stops by itself.
const (
	EndedRuns    = "runs"    // every cell that works has its samples
	EndedTight   = "tight"   // every interval is tight
	EndedBudget  = "budget"  // the time is spent
	EndedDecided = "decided" // every verdict is in
)

// EndedImported is the reason of an imported file, whose Elapsed is not known.
const EndedImported = "imported"

// Rounds returns the number of the latest round. An import counts as one.
func (f *File) Rounds() (latest int) {
	if f.Header.Import != nil {
		return 1
	}
	for _, l := range f.Launches {
		latest = max(latest, l.Round)
	}
	for _, failure := range f.Failures {
		latest = max(latest, failure.Round)
	}
	return latest
}
