package engine

import "time"

// A Profile is an engine's own account of where decoding went, after the first step. Any part may
// be missing.
type Profile struct {
	Timings []Timing `json:"timings,omitempty"` // wall time; no two overlap
	CPU     []byte   `json:"cpu,omitempty"`     // in pprof's format, as is Heap
	Heap    []byte   `json:"heap,omitempty"`
}

// A Timing is the time of one operation, such as attention, in one phase of the steps: draft,
// verify, sample or rollback.
type Timing struct {
	Phase     string        `json:"phase,omitempty"`
	Operation string        `json:"operation"`
	Time      time.Duration `json:"ns"`
}
