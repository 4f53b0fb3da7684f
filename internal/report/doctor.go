package report

import (
	"fmt"
	"io"

	"github.com/decodebench/decodebench/internal/doctor"
)

// Checks prints what doctor found.
func Checks(w io.Writer, format string, checks []doctor.Check) error {
	switch format {
	case JSON:
		return writeJSON(w, map[string]any{"checks": checks})
	case CSV:
		return writeCSV(w, checks)
	}
	d := &document{markdown: format == Markdown}
	for _, section := range [][2]string{{"engine", "Engines"}, {"backend", "Backends"}, {"noise", "Noise"}} {
		var lines []string
		for _, c := range checks {
			if c.Area != section[0] {
				continue
			}
			if lines = append(lines, fmt.Sprintf("%-7s  %s: %s", c.Status, c.Name, c.Detail)); c.Remedy != "" {
				lines = append(lines, "         remedy: "+c.Remedy)
			}
		}
		d.list(section[1], lines)
	}
	return d.writeTo(w)
}
