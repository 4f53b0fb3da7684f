package cuda

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Driver 535 renamed this field.
const (
	reasonsField    = "clocks_event_reasons.active"
	oldReasonsField = "clocks_throttle_reasons.active"
)

// A row is one card's line of nvidia-smi's CSV, by field name. Unknown values are left out.
type row map[string]string

// A table reads that CSV a line at a time. It is not real CSV: nothing is ever quoted.
type table struct{ header []string }

// read returns nil for a header, and for any other line that is not a card's, such as a warning.
func (t *table) read(line string) row {
	cells := strings.Split(line, ",")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	if slices.Contains(cells, "index") {
		for i, cell := range cells {
			name, _, _ := strings.Cut(cell, " [") // the unit
			cells[i] = strings.Replace(name, oldReasonsField, reasonsField, 1)
		}
		t.header = cells
		return nil
	}
	if len(cells) != len(t.header) {
		return nil
	}
	r := row{}
	for i, cell := range cells {
		if known(cell) {
			r[t.header[i]] = cell
		}
	}
	if _, err := strconv.Atoi(r["index"]); err != nil {
		return nil
	}
	return r
}

func parseTable(text string) []row {
	var t table
	var rows []row
	for line := range strings.Lines(text) {
		if r := t.read(line); r != nil {
			rows = append(rows, r)
		}
	}
	return rows
}

func (r row) index() int {
	index, _ := strconv.Atoi(r["index"])
	return index
}

// known is false for N/A and for any excuse in brackets, such as [Not Supported] or [GPU is lost].
func known(value string) bool {
	return value != "" && value != "N/A" && value != "Not Supported" && value != "ERR!" && value[0] != '['
}

// number reads a figure such as "69.85 W", and gives nil for anything else.
func number(value string) *float64 {
	digits, _, _ := strings.Cut(strings.TrimSpace(value), " ")
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return nil
	}
	return &n
}

// size reads a figure in MiB as bytes.
func size(value string) *int64 {
	if mebibytes := number(value); mebibytes != nil {
		return new(int64(*mebibytes) << 20)
	}
	return nil
}
