package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// headlineFeatures are the vector features worth a place in a heading. The stamp has them all.
var headlineFeatures = []string{"avx2", "avxvnni", "avx512f", "avx512vnni", "avx512bf16", "amxint8", "asimddp", "i8mm", "sve"}

// shortHash is how many digits of a hash a heading shows.
const shortHash = 12

func toolLine(s results.Stamp) string {
	build := fmt.Sprintf("decodebench %s %.*s", s.Tool.Version, shortHash, s.Tool.Commit)
	if s.Tool.Modified {
		build += "+dirty"
	}
	return joined(strings.TrimSpace(build), started(s))
}

func started(s results.Stamp) string {
	if s.Started.IsZero() {
		return ""
	}
	return s.Started.UTC().Format("2006-01-02 15:04 UTC")
}

// joined lists the parts that are known.
func joined(parts ...string) string { return strings.Join(known(parts...), ", ") }

func known(parts ...string) []string {
	return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
}

// ifKnown returns text, unless the count that it tells of is 0.
func ifKnown[N int | int64](count N, text string) string {
	if count == 0 {
		return ""
	}
	return text
}

var trademarks = strings.NewReplacer("(R)", "", "(TM)", "")

// hardware names a machine by its devices, or else by its CPU.
func hardware(h results.Host) string {
	var devices []string
	for _, d := range h.Devices {
		devices = append(devices, d.Name)
	}
	if kinds := distinct(devices); len(kinds) == 1 && len(devices) > 1 {
		return fmt.Sprintf("%d × %s", len(devices), kinds[0])
	}
	return cmp.Or(strings.Join(known(devices...), " + "), joined(trademarks.Replace(h.CPU), ifKnown(h.Cores, fmt.Sprintf("%d cores", h.Cores))), "unknown hardware")
}

func modelName(s results.Stamp) string { return cmp.Or(s.Model.Name, "unknown model") }

// distinct keeps the first of each value.
func distinct[T comparable](values []T) (kept []T) {
	seen := map[T]bool{}
	for _, v := range values {
		if !seen[v] {
			seen[v], kept = true, append(kept, v)
		}
	}
	return kept
}

func hostAndModel(s results.Stamp) []string {
	lines := []string{"Machine: " + machine(s.Host)}
	for _, device := range s.Host.Devices {
		lines = append(lines, "Device: "+joined(device.Backend, device.Name, strings.TrimPrefix(size(device.MemoryBytes), unknown)))
	}
	if lines = append(lines, "Model: "+cmp.Or(s.Model.Name, results.Unknown)); s.Model.SHA256 != "" {
		lines[len(lines)-1] += fmt.Sprintf(", %s, %s parameters in %s, SHA-256 %.*s",
			s.Model.Architecture, parameters(s.Model.Parameters), s.Model.WeightType, shortHash, s.Model.SHA256)
	}
	return lines
}

func stampLines(s results.Summary, g grid) []string {
	lines := append([]string{toolLine(s.Stamp)}, hostAndModel(s.Stamp)...)
	for _, e := range s.Engines {
		if line := strings.TrimSpace("Engine: " + e.Name + " " + e.Version); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if isImported(s) { // its temperature is not known
		lines = append(lines, "Settings: "+joined(g.fixed...))
	} else if len(s.Cells) > 0 {
		lines = append(lines, fmt.Sprintf("Settings: %s", strings.Join(append(g.fixed, fmt.Sprint("temperature ", s.Cells[0].Temperature)), ", ")))
	}
	return lines
}

func machine(h results.Host) string {
	parts := []string{h.CPU, ifKnown(h.Cores, fmt.Sprintf("%d cores", h.Cores))}
	if features := slices.DeleteFunc(slices.Clone(headlineFeatures), func(f string) bool { return !slices.Contains(h.Features, f) }); len(features) > 0 {
		parts = append(parts, strings.Join(features, " "))
	}
	parts = append(parts, ifKnown(h.MemoryBytes, units.Bytes(h.MemoryBytes)), strings.Trim(h.OS+"/"+h.Arch, "/"))
	if h.BandwidthGBps != nil {
		parts = append(parts, fmt.Sprintf("reads %s GB/s", figure(*h.BandwidthGBps)))
	}
	if h.CPULimit != nil {
		parts = append(parts, fmt.Sprintf("limited to %g cores", *h.CPULimit))
	}
	if h.MemoryLimitBytes != nil {
		parts = append(parts, "limited to "+size(h.MemoryLimitBytes))
	}
	return cmp.Or(joined(parts...), results.Unknown)
}
