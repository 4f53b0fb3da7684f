package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

func title(s results.Stamp) string { return modelName(s) + " on " + hardware(s.Host) }

// ends returns the shortest and the longest context that has a speed, or fewer if there are not two.
func ends(timed []curve) []int {
	contexts := contextsOf(timed)
	if len(contexts) > 2 {
		return []int{contexts[0], contexts[len(contexts)-1]}
	}
	return contexts
}

// lead says in a sentence how fast a run was.
func lead(curves []curve) string {
	timed := timedCurves(curves)
	var parts []string
	for _, context := range ends(timed) {
		best := fastestAt(timed, context)
		part := fmt.Sprintf("%s tok/s at a context of %s", figure(*best.at(context).DecodeTPS), units.Tokens(context))
		if len(timed) > 1 {
			part += " (" + best.name() + ")"
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return "No cell has a speed; the notes say why."
	}
	return "Decoding reaches " + strings.Join(parts, ", and ") + "."
}

func tiles(s results.Summary, curves []curve) (all []page.Tile) {
	timed := timedCurves(curves)
	for _, context := range ends(timed) {
		cell := fastestAt(timed, context).at(context)
		tile := page.Tile{Label: "Fastest at " + units.Tokens(context), Value: figure(*cell.DecodeTPS), Unit: "tok/s", Detail: "no interval"}
		if cell.DecodeTPSLow != nil {
			tile.Detail = "95%: " + bounds(cell.DecodeTPSLow, cell.DecodeTPSHigh, figure)
		}
		all = append(all, tile)
	}
	if paired := slices.DeleteFunc(slices.Clone(s.Cells), func(c results.CellSummary) bool { return c.Draft <= 0 || c.Speedup == nil }); len(paired) > 0 {
		best := slices.MaxFunc(paired, func(a, b results.CellSummary) int { return cmp.Compare(*a.Speedup, *b.Speedup) })
		detail := fmt.Sprintf("draft %v at %s", best.Draft, units.Tokens(best.Context))
		if isWithinNoise(best) {
			detail += ", within noise"
		}
		all = append(all, page.Tile{Label: "Best speculation", Value: ratio(*best.Speedup), Unit: "plain", Detail: detail})
	}
	if kv := s.Findings.KVPerToken; len(kv) > 0 {
		cell := s.Cells[kv[0].Cell]
		all = append(all, page.Tile{Label: "KV cache at " + units.Tokens(cell.Context), Value: size(cell.KVBytes), Detail: joined(cell.KVType, units.Bytes(int64(kv[0].Bytes))+" a token")})
	}
	return all
}

func isWithinNoise(c results.CellSummary) bool {
	return c.SpeedupLow == nil || c.SpeedupHigh == nil || *c.SpeedupLow <= 1 && *c.SpeedupHigh >= 1
}

// engineName is the engine's name for itself, or else the kind in its spec.
func engineName(s results.Summary, c results.Cell) string {
	if i := slices.IndexFunc(s.Engines, func(e results.Engine) bool { return e.Spec == c.Engine && e.Name != "" }); i >= 0 {
		return s.Engines[i].Name
	}
	kind, _, _ := strings.Cut(c.Engine, ":")
	return cmp.Or(strings.Replace(kind, "llamacpp", "llama.cpp", 1), results.Unknown)
}

// facts are the few words that place a run.
func facts(s results.Summary) []string {
	var engines, backends, workloads []string
	for _, c := range s.Cells {
		if c.Status == results.OK {
			engines, backends, workloads = append(engines, engineName(s, c.Cell)), append(backends, c.Backend), append(workloads, c.Workload)
		}
	}
	named := func(name string, values []string) string {
		values = slices.DeleteFunc(known(distinct(values)...), func(v string) bool { return v == results.Unknown })
		return ifKnown(len(values), name+" "+joined(values...))
	}
	model := s.Stamp.Model
	return known(named("engine", engines), named("backend", backends), named("workload", workloads),
		joined(ifKnown(model.Parameters, parameters(model.Parameters)+" parameters"), model.WeightType), started(s.Stamp))
}
