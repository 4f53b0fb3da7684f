package publish

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/results"
)

var (
	// freeKeys are the objects whose keys are not the format's own.
	freeKeys = strings.Fields("params settings details binaries where")
	// fixedFields hold a hash, a time or a word of the format, and are kept if they look like one.
	fixedFields = strings.Fields("sha256 commit revision output_hash started committed")
	wordFields  = strings.Fields("format status role backend kv_type os arch features chosen metric inconclusive")

	hashOrTime = regexp.MustCompile(`^(?:[0-9a-f]*|[0-9T:.+-]+Z?)$`)
	// usualRevision matches the names of revisions that are nobody's.
	usualRevision = regexp.MustCompile(`^(?:\.|(?:origin/)?(?:HEAD|main|master|v?[\d.]+|[0-9a-f]{7,})[~^\d]*)$`)
	rootedPath    = regexp.MustCompile(`^(?:[A-Za-z]:[/\\]|[/\\~]|\.\.?[/\\])`)
)

// A scrubber takes what identifies a person or a host out of one result.
type scrubber struct {
	identity  *redact.Identity
	revisions map[string]string // the hash for each branch's name
	done      map[placed]string
	// taken has, for each axis, what each scrubbed value was before.
	taken map[placed]string
}

type placed struct {
	place
	text string
}

// scrub returns a result's text, a record to a line, as it may be published.
func scrub(text string, here redact.Identity) string {
	s := &scrubber{identity: here.Clone(), revisions: map[string]string{}, done: map[placed]string{}, taken: map[placed]string{}}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, mapStrings(line, s.learn))
		}
	}
	if len(lines) > 0 {
		s.learnRevisions(lines[0])
	}
	clear(s.done)
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(mapStrings(line, s.hide))
		out.WriteString("\n")
	}
	return out.String()
}

// isFixed reports whether a string is the format's own, and so is kept whatever anyone is called.
func isFixed(at place, text string) bool {
	switch {
	case at.key == "":
		return !slices.Contains(freeKeys, at.parent) && isWord(text)
	case slices.Contains(fixedFields, at.key) || at.parent == "binaries":
		return hashOrTime.MatchString(text)
	}
	return !slices.Contains(freeKeys, at.parent) && (slices.Contains(wordFields, at.key) || at.parent == "end") && (isWord(text) || text == "decodebench-result")
}

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' })
}

func (s *scrubber) learn(at place, text string) string {
	if isFixed(at, text) || s.done[placed{at, text}] != "" {
		return text
	}
	if s.done[placed{at, text}] = text; at.key == "env" {
		s.identity.LearnVariable(text)
	} else {
		s.identity.Learn(at.key, text)
	}
	return text
}

func (s *scrubber) learnRevisions(header string) {
	var first struct {
		Header struct{ Sides []results.Side }
	}
	if !strings.Contains(header, `"sides"`) || json.Unmarshal([]byte(header), &first) != nil {
		return
	}
	for _, side := range first.Header.Sides {
		if side.Commit != "" && !usualRevision.MatchString(side.Name) {
			s.revisions[side.Name] = fmt.Sprintf("%.12s", side.Commit)
		}
	}
}

func (s *scrubber) hide(at place, text string) string {
	if isFixed(at, text) {
		return text
	}
	hidden, seen := s.done[placed{at, text}]
	if !seen {
		hidden = s.keepApart(at, text, s.hideValue(at, text))
		s.done[placed{at, text}] = hidden
	}
	return hidden
}

func (s *scrubber) hideValue(at place, text string) string {
	draftModel, isDraftModel := strings.CutPrefix(text, "model:")
	switch {
	// No rule finds a person in prose, and a commit's hash leads to its subject.
	case at == place{"sides", "subject"}:
		return ""
	case at == place{"accept", "reason"}:
		return redact.Mark
	case at == place{"sides", "name"} && s.revisions[text] != "":
		text = s.revisions[text]
	case at.key == "env":
		return s.identity.HideVariable(text)
	case strings.Contains(text, "://"):
	// These are one path, whatever spaces it has.
	case at.key == "model" && rootedPath.MatchString(text), at.key == "workload" && strings.ContainsAny(text, `/\`):
		text = redact.FileName(text)
	case at.key == "drafter" && isDraftModel && rootedPath.MatchString(draftModel):
		text = "model:" + redact.FileName(draftModel)
	}
	return s.identity.Hide(at.key, text)
}

// keepApart numbers a value that has come to look like another of its axis, such as a program of
// the same name in a second folder. Their cells would otherwise be taken for one.
func (s *scrubber) keepApart(at place, text, hidden string) string {
	var axis place
	switch {
	case at.key == "engine" || at.key == "spec" || at == place{"sides", "name"}:
		axis.key = "engine"
	case at.key == "drafter" && at.parent != "settings":
		axis.key = "drafter"
	case at == place{"cells", "workload"} || at == place{"workloads", "name"}:
		axis.key = "workload"
	case at.parent == "params" && at.key != "" || at == place{"param", "values"}:
		axis.key = "param"
	default:
		return hidden
	}
	for n, name := 2, hidden; ; n++ {
		if was, isTaken := s.taken[placed{axis, name}]; !isTaken || was == text {
			s.taken[placed{axis, name}] = text
			return name
		}
		name = fmt.Sprintf("%s #%d", hidden, n)
	}
}
