package report

import (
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
	return strings.TrimSpace(build) + ", " + s.Started.UTC().Format("2006-01-02 15:04 UTC")
}

func hostAndModel(s results.Stamp) []string {
	lines := []string{"Machine: " + machine(s.Host)}
	for _, device := range s.Host.Devices {
		lines = append(lines, fmt.Sprintf("Device: %s, %s, %s", device.Backend, device.Name, size(device.MemoryBytes)))
	}
	if lines = append(lines, "Model: "+s.Model.Name); s.Model.SHA256 != "" {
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
	if len(s.Cells) > 0 {
		lines = append(lines, fmt.Sprintf("Settings: %s", strings.Join(append(g.fixed, fmt.Sprint("temperature ", s.Cells[0].Temperature)), ", ")))
	}
	return lines
}

func machine(h results.Host) string {
	parts := []string{h.CPU, fmt.Sprintf("%d cores", h.Cores)}
	if features := slices.DeleteFunc(slices.Clone(headlineFeatures), func(f string) bool { return !slices.Contains(h.Features, f) }); len(features) > 0 {
		parts = append(parts, strings.Join(features, " "))
	}
	parts = append(parts, units.Bytes(h.MemoryBytes), h.OS+"/"+h.Arch)
	if h.BandwidthGBps != nil {
		parts = append(parts, fmt.Sprintf("reads %s GB/s", figure(*h.BandwidthGBps)))
	}
	if h.CPULimit != nil {
		parts = append(parts, fmt.Sprintf("limited to %g cores", *h.CPULimit))
	}
	if h.MemoryLimitBytes != nil {
		parts = append(parts, "limited to "+size(h.MemoryLimitBytes))
	}
	return strings.Join(parts, ", ")
}
