package imports

import (
	"encoding/csv"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A table is Markdown, or values with another separator, under a header.
type table struct {
	tool      *tool
	separator rune
	columns   []string // "" for one that is ignored
	heading   map[string]string
}

// headerWords are what a line must have one of to be worth trying as a header.
var headerWords = []string{"t/s", "avg_ts", "avg ts", "t_s_mean", "speed_tg"}

func (s *scanner) readTableLine(line, lower string) error {
	if slices.ContainsFunc(headerWords, func(word string) bool { return strings.Contains(lower, word) }) {
		if t := tableUnder(line); t != nil {
			t.heading, s.heading = s.heading, nil
			s.table, s.unsigned = t, len(s.rows)
			return nil
		}
	}
	t := s.table
	if t == nil || strings.Count(line, string(t.separator)) < 2 {
		return nil
	}
	cells := split(line, t.separator)
	if !looksMeasured(cells) {
		return nil
	}
	if t.lacksOpenCL(cells) {
		t.columns = slices.Insert(t.columns, slices.Index(t.columns, "metal"), "opencl")
		s.note("The header lacks the column opencl, which the rows have after cuda.")
	}
	if len(cells) < len(t.columns) || strings.Join(cells[len(t.columns):], "") != "" {
		return fmt.Errorf("the row has %d cells, and its header %d; mend it, or take it out, and quote a number that has a comma", len(cells), len(t.columns))
	}
	x := &row{tool: t.tool, line: s.line, fields: map[string]string{}, decimalComma: t.separator == ';'}
	maps.Copy(x.fields, t.heading)
	for i, column := range t.columns {
		if column != "" {
			x.fields[column] = cells[i]
		}
	}
	return s.keep(x)
}

// lacksOpenCL recognises the header of llama-bench's own documentation, which lost that column when
// the backend was removed, above a row from before: a further 0 or 1 stands where the CPU's name should.
func (t *table) lacksOpenCL(cells []string) bool {
	cpu := slices.Index(t.columns, "cpu_info")
	return cpu >= 4 && slices.Equal(t.columns[cpu-4:cpu], []string{"cuda", "metal", "gpu_blas", "blas"}) &&
		len(cells) > len(t.columns) && cells[len(t.columns)] != "" && (cells[cpu] == "0" || cells[cpu] == "1")
}

// tableUnder returns the table that a line is the header of, or nil.
func tableUnder(line string) *table {
	for _, separator := range "|\t;," {
		t := &table{separator: separator}
		for _, cell := range split(line, separator) {
			t.columns = append(t.columns, columnName(cell))
		}
		if t.tool = toolOf(func(c string) bool { return slices.Contains(t.columns, c) }); t.tool == nil {
			continue
		}
		if separator == '|' && !slices.Contains([]string{"model", "test", "pp"}, t.columns[0]) { // a log's prefix
			t.columns[0] = ""
		}
		for separator != '|' && t.columns[len(t.columns)-1] == "" { // in Markdown, the last bar shows that a row is whole
			t.columns = t.columns[:len(t.columns)-1]
		}
		return t
	}
	return nil
}

func split(line string, separator rune) (cells []string) {
	if separator == '|' {
		cells = strings.Split(strings.ReplaceAll(line, `\|`, "\x00"), "|")
	} else {
		values := csv.NewReader(strings.NewReader(line))
		values.Comma, values.LazyQuotes, values.TrimLeadingSpace = separator, true, separator != '\t'
		cells, _ = values.Read() // a line that is no CSV has no cells
	}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.Trim(cell, " \t*`\""), "\x00", "|")
	}
	return cells
}

var (
	numeric  = regexp.MustCompile(`^[\d.,]+$`)
	testName = regexp.MustCompile(`(?i)(?:^|\s)(?:(?:pp|tg) ?\d+|ctx_(?:pp|tg))\b`)
)

// looksMeasured tells a row from a rule, a title or a line of a log.
func looksMeasured(cells []string) bool {
	const fewestNumbers = 4
	numbers, isTest, hasSpeed := 0, false, false
	for _, cell := range cells {
		if numeric.MatchString(cell) {
			numbers++
		}
		isTest, hasSpeed = isTest || testName.MatchString(cell), hasSpeed || cell != "" && '0' <= cell[0] && cell[0] <= '9'
	}
	return numbers >= fewestNumbers || isTest && hasSpeed
}
