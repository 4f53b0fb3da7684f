package imports

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/acarl005/stripansi"
)

// maxRows bounds the work on one input.
const maxRows = 20000

const unrecognised = "it has no results of llama-bench, llama-sweep-bench, llama-benchy or vllm bench serve; give the tool's output, with a table's header"

// A scanner finds the tools' rows among whatever else was pasted with them.
type scanner struct {
	*reader
	rows  []*row
	line  int
	table *table // whose header came last
	block *row   // the lines of "Name: value" that are being read
	// heading has the settings that a log line gave for the table after it.
	heading map[string]string
	// unsigned is the first row that no footer has followed yet.
	unsigned int
}

func (r *reader) scan(text string) ([]*row, error) {
	if strings.Contains(text, "\x1b") {
		text = stripansi.Strip(text)
	}
	text = strings.ReplaceAll(text, "\u00a0", " ") // as copied from a web page
	s := &scanner{reader: r, line: 1}
	for text != "" {
		line, _, _ := strings.Cut(text, "\n")
		size, err := len(line)+1, error(nil)
		if start := objectStart(text, len(line)); start >= 0 {
			size, err = s.readObjects(text, start)
		} else {
			err = s.readLine(line)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", s.line, err)
		}
		size = min(size, len(text))
		s.line, text = s.line+strings.Count(text[:size], "\n"), text[size:]
	}
	if len(s.rows) == 0 {
		return nil, errors.New(strings.Join(append([]string{unrecognised}, r.notes...), ". "))
	}
	return s.rows, nil
}

func (s *scanner) keep(x *row) error {
	if x.has("b") || x.has("pl") {
		return errors.New("this is llama-batched-bench's output, whose speed is that of many sequences together; it cannot be imported")
	}
	if s.rows = append(s.rows, x); len(s.rows) > maxRows {
		return fmt.Errorf("there are more than the limit of %d rows; split the file", maxRows)
	}
	return nil
}

// objectStart returns where a JSON object starts within the first so many bytes, or −1.
func objectStart(text string, within int) int {
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:within], '{')
		if next < 0 {
			return -1
		}
		if at += next; strings.HasPrefix(strings.TrimLeft(text[at+1:], " \t\n"), `"`) {
			return at
		}
	}
}

// knownKey is in the part of any tool's object that comes first.
var knownKey = regexp.MustCompile(`"(?:build_commit|avg_ts|n_kv_max|n_kv|latency_mode|tokenizer_id|total_input_tokens)"\s*:`)

// readObjects reads the objects that follow one another from start, and returns where they end. An
// array is read as the objects in it, since a tool that crashes leaves it open.
func (s *scanner) readObjects(text string, start int) (end int, _ error) {
	for {
		var fields map[string]json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(text[start:]))
		err := decoder.Decode(&fields)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			s.note("The JSON from line %d on is cut short, and is left out.", s.line)
			return len(text), nil
		} else if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
			if end = start + max(1, int(syntax.Offset)-1); knownKey.MatchString(text[start:end]) {
				return 0, fmt.Errorf("the JSON that starts here is damaged on line %d (%w); mend it, or take it out", s.line+strings.Count(text[:end], "\n"), err)
			}
			return end + max(0, strings.IndexByte(text[end:], '\n')), nil
		}
		x := rowOfJSON(fields, s.line)
		if x.has("header") && strings.Contains(x.text("header"), "decodebench-result") {
			return 0, errors.New("this is a decodebench result already; give it to report")
		}
		if x.tool = toolOf(x.has); x.tool != nil {
			if err := s.keep(x); err != nil {
				return 0, err
			}
		}
		end = start + int(decoder.InputOffset())
		rest := strings.TrimLeft(text[end:], ", \t")
		if start = len(text) - len(rest); !strings.HasPrefix(rest, "{") {
			return end, nil
		}
	}
}

func toolOf(has func(column string) bool) *tool {
	for _, t := range tools {
		if slices.ContainsFunc(t.marks, func(columns []string) bool {
			return !slices.ContainsFunc(columns, func(c string) bool { return !has(c) })
		}) {
			return t
		}
	}
	return nil
}

// longestLine is more than any row of a table. Logs have longer lines.
const longestLine = 8 << 10

var (
	buildFooter = regexp.MustCompile(`\bbuild: (\w+) \((\d+)\)`)
	dateFooter  = regexp.MustCompile(`\bdate: (.+?) \| latency mode`)
	assignment  = regexp.MustCompile(`(\w+) = ([\w-]+)`)
	labelled    = regexp.MustCompile(`([a-z][\w ()%/]*):\s+(\S+)\s*$`)
)

func (s *scanner) readLine(line string) error {
	if len(line) > longestLine {
		return nil
	}
	switch lower := strings.ToLower(line); {
	case strings.Contains(lower, "serving benchmark result"):
		s.block = &row{line: s.line, fields: map[string]string{}, tool: toolOf(func(c string) bool { return c == "total_input_tokens" })}
		return s.keep(s.block)
	case s.block != nil && strings.Contains(line, "====="):
		s.block = nil
	case s.block != nil && labelled.MatchString(lower):
		match := labelled.FindStringSubmatch(lower)
		s.block.setOnce(serveKey(match[1]), match[2])
	case strings.Contains(lower, "build: ") && buildFooter.MatchString(lower):
		match := buildFooter.FindStringSubmatch(lower)
		s.sign(map[string]string{"build_commit": match[1], "build_number": match[2]})
	case strings.Contains(lower, "latency mode") && dateFooter.MatchString(lower):
		s.sign(map[string]string{"timestamp": dateFooter.FindStringSubmatch(lower)[1]})
	case strings.Contains(lower, "n_kv_max = "):
		s.heading = map[string]string{}
		for _, match := range assignment.FindAllStringSubmatch(lower, -1) {
			s.heading[match[1]] = match[2]
		}
	default:
		return s.readTableLine(line, lower)
	}
	return nil
}

// sign gives a footer's fields to the rows of the table above it.
func (s *scanner) sign(fields map[string]string) {
	for _, x := range s.rows[s.unsigned:] {
		for name, value := range fields {
			x.setOnce(name, value)
		}
	}
	s.unsigned = len(s.rows)
}
