package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

const (
	// smallModel is the number of parameters under which a model's weights stay in the CPU's caches.
	smallModel = 50e6
	realModel  = "decodebench sweep --model hf:unsloth/Qwen3.5-0.8B-MTP-GGUF:Q8_0 --context 512..8k"
)

// remarks are about the run as a whole.
func remarks(s results.Summary) []string {
	notes := []string{}
	if s.Ended == results.Interrupted && len(s.Sides) > 0 {
		notes = append(notes, "This run was interrupted.")
	} else if s.Ended == results.Interrupted {
		notes = append(notes, "This run is not finished; go on with it by: decodebench sweep --resume FILE")
	}
	if slices.ContainsFunc(s.Cells, func(c results.CellSummary) bool { return c.FitsInCache }) {
		notes = append(notes, "What a step reads fits in the CPU's cache, or nearly, so there the share of memory bandwidth does not apply.")
	}
	model := s.Stamp.Model
	if model.Parameters == 0 || model.Parameters >= smallModel {
		return notes
	}
	notes = append(notes, fmt.Sprintf("%s is a small model (%s parameters): it shows how speed changes, not how fast a real model runs.",
		model.Name, parameters(model.Parameters)))
	if slices.ContainsFunc(s.Findings.BestDraft, func(b results.BestDraft) bool { return b.Verdict == results.PlainWins }) {
		notes = append(notes, "Speculation loses on so small a model: a draft costs much of a step, and checking it saves no reading of weights.")
	}
	return append(notes, "Measure a real one with: "+realModel)
}

// findings returns the answers that a run gives, in words.
func findings(s results.Summary, g grid) []page.List {
	var best, kept, kv, fits, commands []string
	for _, b := range s.Findings.BestDraft {
		plain := s.Cells[b.Plain]
		best = append(best, g.label(plain.Cell, units.Tokens(plain.Context))+": "+verdict(s, g, b))
	}
	for _, k := range s.Findings.SpeedKept {
		shortest, longest := s.Cells[k.Shortest], s.Cells[k.Longest]
		kept = append(kept, fmt.Sprintf("%s: %s of the speed at %s is left at %s", g.label(longest.Cell, "draft "+g.depth(longest.Cell)),
			withBounds(k.Share, k.Low, k.High, percent), units.Tokens(shortest.Context), units.Tokens(longest.Context)))
	}
	for _, k := range s.Findings.KVPerToken {
		cell := s.Cells[k.Cell]
		line := fmt.Sprintf("%s: %s bytes per token, %s at %s", cell.KVType, humanize.CommafWithDigits(k.Bytes, 1), size(cell.KVBytes), units.Tokens(cell.Context))
		if slices.ContainsFunc(g.cells, func(c results.Cell) bool { return c.Engine != cell.Engine }) {
			line = cell.Engine + ", " + line
		}
		kv = append(kv, line)
	}
	for _, i := range s.Findings.LargestFit {
		fits = append(fits, g.label(s.Cells[i].Cell, "draft "+g.depth(s.Cells[i].Cell))+": "+units.Tokens(s.Cells[i].Context))
	}
	for _, f := range s.Findings.Fastest {
		cell := s.Cells[f.Cell]
		commands = append(commands, fmt.Sprintf("%s tok/s at %s (%s):", optional(cell.DecodeTPS, figure), units.Tokens(cell.Context), g.label(cell.Cell, "draft "+g.depth(cell.Cell))), "  "+f.Command)
	}
	return filled(
		page.List{Heading: "Best draft depth", Lines: best},
		page.List{Heading: "Speed at long context", Lines: kept},
		page.List{Heading: "KV cache", Lines: kv},
		page.List{Heading: "Largest context that fitted", Lines: fits},
		page.List{Heading: "Command for the fastest settings", Lines: commands})
}

func filled(lists ...page.List) []page.List {
	return slices.DeleteFunc(lists, func(l page.List) bool { return len(l.Lines) == 0 })
}

func verdict(s results.Summary, g grid, b results.BestDraft) string {
	fastest := s.Cells[b.Fastest]
	speed := fmt.Sprintf("draft %s at %s", g.depth(fastest.Cell), speedupOf(fastest))
	switch {
	case b.Verdict == results.PlainWins:
		return "plain decoding wins; next is " + speed
	case b.Verdict == results.Undecided:
		return "the data cannot tell; the best against plain decoding is " + speed
	case len(b.Ties) == 0:
		return speed
	}
	var ties []string
	for _, cell := range b.Ties {
		ties = append(ties, g.depth(s.Cells[cell].Cell))
	}
	return speed + "; too close to tell from draft " + strings.Join(ties, " or ")
}

func speedupOf(c results.CellSummary) string {
	return optional(c.Speedup, func(v float64) string { return withBounds(v, c.SpeedupLow, c.SpeedupHigh, ratio) })
}
