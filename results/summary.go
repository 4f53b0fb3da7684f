package results

import (
	"encoding/json"
	"maps"
	"slices"
)

// A Summary is the figures that a file's samples come to.
type Summary struct {
	FormatVersion int             `json:"format_version"`
	Stamp         Stamp           `json:"stamp"`
	Engines       []Engine        `json:"engines"` // each distinct launch setting
	Config        json.RawMessage `json:"config"`
	Sides         []Side          `json:"sides,omitempty"`
	// Ended is why the run stopped, or "interrupted".
	Ended    string        `json:"ended"`
	Cells    []CellSummary `json:"cells"`
	Findings Findings      `json:"findings"`
}

// Interrupted is the Ended of a run that did not stop by itself.
const Interrupted = "interrupted"

// A CellSummary is one cell's figures; docs/measuring.md defines them. A nil figure is unknown,
// and Unknown has the reason under its JSON name.
type CellSummary struct {
	// Cell has the context as the engine counted it, and the allocated context as it reported it.
	Cell
	RequestedContext int      `json:"requested_context"`
	Status           Status   `json:"status"`
	Warnings         []string `json:"warnings"`
	Samples          int      `json:"samples"` // that the figures come from
	Launches         int      `json:"launches"`
	Looped           int      `json:"looped_samples"` // left out besides
	// Source is the tool that measured an imported cell, and Definition what it means by DecodeTPS.
	Source     string `json:"source,omitempty"`
	Definition string `json:"definition,omitempty"`

	DecodeTPS            *float64  `json:"decode_tps"`
	DecodeTPSLow         *float64  `json:"decode_tps_low"`
	DecodeTPSHigh        *float64  `json:"decode_tps_high"`
	StepMS               *float64  `json:"step_ms"`
	TokensPerStep        *float64  `json:"tokens_per_step"`
	AcceptanceRate       *float64  `json:"acceptance_rate"`
	AcceptanceByPosition []float64 `json:"acceptance_by_position"`
	Speedup              *float64  `json:"speedup"`
	SpeedupLow           *float64  `json:"speedup_low"`
	SpeedupHigh          *float64  `json:"speedup_high"`
	GapP50MS             *float64  `json:"gap_p50_ms"`
	GapP99MS             *float64  `json:"gap_p99_ms"`
	PrefillTPS           *float64  `json:"prefill_tps"`
	TTFTMS               *float64  `json:"ttft_ms"`
	EngineDecodeTPS      *float64  `json:"engine_decode_tps"` // by the engine's own clock
	TokensPerJoule       *float64  `json:"tokens_per_joule"`
	PowerW               *float64  `json:"power_w"`

	KVBytes          *int64 `json:"kv_bytes"`
	KVAllocatedBytes *int64 `json:"kv_allocated_bytes"`
	RecurrentBytes   *int64 `json:"recurrent_bytes"`
	DraftKVBytes     *int64 `json:"draft_kv_bytes"`
	PeakRSSBytes     *int64 `json:"peak_rss_bytes"`
	PeakDeviceBytes  *int64 `json:"peak_device_bytes"`
	FillerTokens     int    `json:"filler_tokens"`

	Sources map[string]Source `json:"sources"` // of each memory figure
	Unknown map[string]string `json:"unknown"`

	BytesPerStep   *int64   `json:"bytes_per_step"`
	BandwidthGBps  *float64 `json:"bandwidth_gbps"`
	BandwidthShare *float64 `json:"bandwidth_share"`
	FitsInCache    bool     `json:"fits_in_cache"`
	// StepCost is the time of a step over that of a plain one.
	StepCost            *float64 `json:"step_cost"`
	StepCostLow         *float64 `json:"step_cost_low"`
	StepCostHigh        *float64 `json:"step_cost_high"`
	BreakEvenAcceptance *float64 `json:"break_even_acceptance"`

	LatencyMS         *float64 `json:"latency_ms"`
	ValidShare        *float64 `json:"valid_share"`
	ReprefilledTokens *float64 `json:"reprefilled_tokens"`
	SaveMS            *float64 `json:"save_ms"`
	RestoreMS         *float64 `json:"restore_ms"`
	StateBytes        *int64   `json:"state_bytes"`
}

// A Source says where a memory figure comes from.
type Source string

// The sources.
const (
	Measured         Source = "measured"
	MeasuredOfLaunch Source = "measured for the launch"
	Reported         Source = "reported"
	Computed         Source = "computed"
)

// Summarize derives every figure from the file's samples.
func (f *File) Summarize() Summary {
	s := Summary{
		FormatVersion: f.Header.Version, Stamp: f.Header.Stamp, Config: f.Header.Config, Sides: f.Header.Sides, Ended: Interrupted,
		Engines: []Engine{}, Cells: []CellSummary{},
	}
	if f.End != nil {
		s.Ended = f.End.Reason
	}
	if f.Header.Import != nil {
		s.Engines = append(s.Engines, f.Header.Import.Engine)
	}
	for _, l := range f.Launches {
		if !slices.ContainsFunc(s.Engines, l.Engine.equal) {
			s.Engines = append(s.Engines, l.Engine)
		}
	}
	cells := slices.DeleteFunc(f.sortIntoCells(), func(c *cellData) bool { return c.planned.Probe })
	for _, c := range cells {
		if f.Header.Import != nil {
			c.takeImported(f.Header.Import)
		} else {
			c.measure()
		}
	}
	pairWithPlain(cells)
	s.Findings = find(cells)
	s.Findings.Anomalies = findAnomalies(cells)
	for _, c := range cells {
		c.relabel() // only now: cells are paired by what was asked for
		c.explainTheRest()
		s.Cells = append(s.Cells, c.CellSummary)
	}
	return s
}

func (e Engine) equal(other Engine) bool {
	return e.Spec == other.Spec && e.Name == other.Name && e.Version == other.Version && e.Command == other.Command && maps.Equal(e.Settings, other.Settings)
}

func (f *File) sortIntoCells() []*cellData {
	var cells []*cellData
	for _, planned := range f.Header.Cells {
		c := &cellData{file: f, planned: planned, CellSummary: CellSummary{
			Cell: planned.Cell, RequestedContext: planned.Context, Status: OK, Warnings: []string{}, Sources: map[string]Source{}, Unknown: map[string]string{},
		}}
		if c.Params == nil {
			c.Params = map[string]string{}
		}
		cells = append(cells, c)
	}
	for i := range f.Samples {
		s := &f.Samples[i]
		c := cells[s.Cell]
		if c.requests = append(c.requests, s); s.Retaken {
			c.Looped++
		} else if !s.Prime {
			c.samples = append(c.samples, s)
		}
	}
	for _, failure := range f.Failures {
		cells[failure.Cell].failures = append(cells[failure.Cell].failures, failure)
	}
	return cells
}
