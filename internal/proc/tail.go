package proc

import (
	"regexp"
	"slices"
	"strings"
)

const (
	tailBytes  = 64 << 10
	shownLines = 3
	shownRunes = 400
)

var alarming = regexp.MustCompile(`(?i)error|panic|fatal|fail|out of memory`)

// A tail keeps the end of a log. It is read only once the writer has finished.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*tailBytes {
		t.data = slices.Clone(t.data[len(t.data)-tailBytes:])
	}
	return len(p), nil
}

// telling returns, as one line, the last lines that report trouble, or else the last of all.
func (t *tail) telling() string {
	lines := strings.FieldsFunc(string(t.data), func(r rune) bool { return r == '\n' || r == '\r' })
	if slices.ContainsFunc(lines, alarming.MatchString) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !alarming.MatchString(line) })
	}
	joined := []rune(strings.Join(lines[max(0, len(lines)-shownLines):], " / "))
	return string(joined[:min(len(joined), shownRunes)])
}
