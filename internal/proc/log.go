package proc

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	headBytes  = 1 << 20
	tailBytes  = 64 << 10
	shownLines = 4
	shownRunes = 600
)

var alarming = regexp.MustCompile(`(?i)error|panic|fatal|fail|out of memory|exception|abort|unable to|cannot|not supported|invalid`)

// A log keeps the start of what is written to it, where an engine describes itself, and the end.
type log struct {
	mutex      sync.Mutex
	head, tail []byte
}

func (l *log) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	room := min(len(p), headBytes-len(l.head))
	l.head = append(l.head, p[:room]...)
	if l.tail = append(l.tail, p[room:]...); len(l.tail) > 2*tailBytes {
		l.tail = slices.Clone(l.tail[len(l.tail)-tailBytes:])
	}
	return len(p), nil
}

func (l *log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return string(l.head) + string(l.tail)
}

// telling returns, as one line, the last lines that report trouble, or else the last of all.
func (l *log) telling() string {
	text := l.String()
	lines := strings.FieldsFunc(text[max(0, len(text)-tailBytes):], func(r rune) bool { return r == '\n' || r == '\r' })
	if slices.ContainsFunc(lines, alarming.MatchString) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !alarming.MatchString(line) })
	}
	joined := []rune(strings.Join(lines[max(0, len(lines)-shownLines):], " / "))
	return string(joined[:min(len(joined), shownRunes)])
}
