package results

import (
	"encoding/json"
	"strconv"
)

// A Cell is one combination of settings.
type Cell struct {
	Engine           string            `json:"engine"`
	Model            string            `json:"model"`
	Backend          string            `json:"backend"`
	Workload         string            `json:"workload"`
	Context          int               `json:"context"`
	Drafter          string            `json:"drafter"`
	Draft            Count             `json:"draft"`
	KVType           string            `json:"kv_type"`
	Threads          Count             `json:"threads"`
	Temperature      float64           `json:"temperature"`
	AllocatedContext int               `json:"allocated_context"`
	Params           map[string]string `json:"params"` // the engine's own parameters
	// Role is Base or Head in a comparison, and empty in a sweep.
	Role string `json:"role,omitempty"`
}

// The roles.
const (
	Base = "base"
	Head = "head"
)

// Unknown is a setting that a server does not reveal.
const Unknown = "unknown"

// A Count is a numeric setting. One that a server does not reveal is negative, and null in JSON.
type Count int

func (c Count) String() string {
	if c < 0 {
		return Unknown
	}
	return strconv.Itoa(int(c))
}

// MarshalJSON implements [json.Marshaler].
func (c Count) MarshalJSON() ([]byte, error) {
	if c < 0 {
		return []byte("null"), nil
	}
	return json.Marshal(int(c))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Count) UnmarshalJSON(data []byte) error {
	*c = -1
	return json.Unmarshal(data, (*int)(c))
}

// A PlannedCell is a cell and what is known of it before it runs.
type PlannedCell struct {
	Cell
	Computed Memory `json:"computed,omitzero"` // from the model's header
	// StepBytes is what a step must read. If it is nil though the GGUF is known, StepBytesUnknown says why.
	StepBytes        *int64 `json:"step_bytes,omitempty"`
	StepBytesUnknown string `json:"step_bytes_unknown,omitempty"`
	// Attached says that the engine ran already, and so perhaps not on the stamp's machine.
	Attached bool `json:"attached,omitempty"`
	// Probe marks a comparison's shortest context again, with no more allocated than it needs. It is
	// measured only to explain a loss. Probes come last, and a Summary leaves them out.
	Probe bool `json:"probe,omitempty"`
	// Imported takes the place of samples, in a file that has an Import.
	Imported *ImportedFigures `json:"imported,omitempty"`
}

// Memory is the size of decode state in bytes. A nil figure is unknown.
type Memory struct {
	KV          *int64 `json:"kv_bytes,omitempty"`
	KVAllocated *int64 `json:"kv_allocated_bytes,omitempty"`
	Recurrent   *int64 `json:"recurrent_bytes,omitempty"`
	DraftKV     *int64 `json:"draft_kv_bytes,omitempty"`
	Device      *int64 `json:"device_bytes,omitempty"`
}
