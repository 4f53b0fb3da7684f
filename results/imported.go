package results

import (
	"errors"
	"math"

	"github.com/decodebench/decodebench/internal/estimate"
)

// An Import says which other tool measured a file's cells. Such a file has no launches or samples.
type Import struct {
	Source string `json:"source"`
	// Definition says what the tool means by decode speed. Tools that mean the same have the same text.
	Definition string `json:"definition"`
	Engine     Engine `json:"engine"`
}

// ImportedFigures are what another tool reported for a cell. A nil figure is one that it did not.
type ImportedFigures struct {
	DecodeTPS    float64  `json:"decode_tps"`
	DecodeStdDev *float64 `json:"decode_tps_stddev,omitempty"`
	// Repetitions is how many independent speeds DecodeTPS is the mean of, or 0 if that is not known.
	Repetitions          int       `json:"repetitions,omitempty"`
	PrefillTPS           *float64  `json:"prefill_tps,omitempty"`
	TTFTMS               *float64  `json:"ttft_ms,omitempty"`
	LatencyMS            *float64  `json:"latency_ms,omitempty"`
	GapP50MS             *float64  `json:"gap_p50_ms,omitempty"`
	GapP99MS             *float64  `json:"gap_p99_ms,omitempty"`
	TokensPerStep        *float64  `json:"tokens_per_step,omitempty"`
	AcceptanceRate       *float64  `json:"acceptance_rate,omitempty"`
	AcceptanceByPosition []float64 `json:"acceptance_by_position,omitempty"`
	Warnings             []string  `json:"warnings,omitempty"`
}

// The bounds of an imported speed, within which every ratio of two is finite.
const slowestImported, fastestImported = 1e-6, 1e9

func (h *Header) checkImport() error {
	for _, c := range h.Cells {
		switch f := c.Imported; {
		case (f == nil) != (h.Import == nil):
			return errors.New("imported and measured cells are mixed")
		case f != nil && (f.DecodeTPS < slowestImported || f.DecodeTPS > fastestImported || f.Repetitions < 0 || f.DecodeStdDev != nil && *f.DecodeStdDev < 0):
			return errors.New("an imported speed is out of range")
		}
	}
	return nil
}

// takeImported stands in for measure.
func (c *cellData) takeImported(from *Import) {
	f := c.planned.Imported
	c.Source, c.Definition, c.Samples = from.Source, from.Definition, f.Repetitions
	c.DecodeTPS, c.PrefillTPS, c.TTFTMS, c.LatencyMS, c.GapP50MS, c.GapP99MS = new(f.DecodeTPS), f.PrefillTPS, f.TTFTMS, f.LatencyMS, f.GapP50MS, f.GapP99MS
	c.TokensPerStep, c.AcceptanceRate, c.AcceptanceByPosition = f.TokensPerStep, f.AcceptanceRate, f.AcceptanceByPosition
	c.warn("Imported from %s, where speed is %s; compare it only with speeds of that definition.", from.Source, from.Definition)
	for _, warning := range f.Warnings {
		c.warn("%s", warning)
	}
	c.unknown(c.unreported(), "temperature", "launches")
	if c.AllocatedContext == 0 {
		c.unknown(c.unreported(), "allocated_context")
	}
	if f.Repetitions == 0 {
		c.unknown(c.unreported(), "samples")
	}
	if factor := f.margin(); math.IsInf(factor, 1) {
		c.unknown("the imported file does not list two or more independent repetitions", "decode_tps_low", "decode_tps_high")
	} else {
		c.DecodeTPSLow, c.DecodeTPSHigh = new(f.DecodeTPS/factor), new(f.DecodeTPS*factor)
		c.warn("The interval is over the repetitions of a single launch, and another may differ by more than it says.")
	}
}

// margin returns the factor from the mean to each end of its interval, which is infinite if there is none.
func (f *ImportedFigures) margin() float64 {
	if f.Repetitions < 2 || f.DecodeStdDev == nil || *f.DecodeStdDev > f.DecodeTPS {
		return math.Inf(1)
	}
	share := *f.DecodeStdDev / f.DecodeTPS
	return math.Exp(estimate.Mean{N: f.Repetitions, Variance: share * share, Freedom: float64(f.Repetitions - 1)}.Margin(estimate.Tail))
}

// unreported is the usual reason for which a figure is unknown.
func (c *cellData) unreported() string {
	if c.planned.Imported != nil {
		return "the imported file does not have it"
	}
	return "the engine does not report it"
}
