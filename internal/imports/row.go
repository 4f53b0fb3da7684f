package imports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/decodebench/decodebench/results"
)

// A row is a line of a table or a JSON object, as text by column. It keeps the first error in reading it.
type row struct {
	tool         *tool
	line         int
	fields       map[string]string
	isJSON       bool
	decimalComma bool // 1,234 is known to be a fraction
	err          error
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// columnName spells "S_TG t/s" as s_tg_t_s.
func columnName(heading string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(heading), "_"), "_")
}

func rowOfJSON(fields map[string]json.RawMessage, line int) *row {
	x := &row{line: line, fields: map[string]string{}, isJSON: true}
	for name, value := range fields {
		var text string
		if value[0] != '"' && value[0] != 'n' || json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		x.fields[columnName(name)] = strings.TrimSpace(text)
	}
	return x
}

func (x *row) has(column string) bool { _, ok := x.fields[column]; return ok }

func (x *row) setOnce(column, value string) { x.fields[column] = cmp.Or(x.fields[column], value) }

func (x *row) fail(format string, args ...any) { x.err = cmp.Or(x.err, fmt.Errorf(format, args...)) }

// column returns the first of some names that the row has a value for, or else the first of them.
func (x *row) column(names ...string) string {
	for _, name := range names {
		if x.fields[name] != "" {
			return name
		}
	}
	return names[0]
}

func (x *row) text(names ...string) string { return x.fields[x.column(names...)] }

// decode reads a column that holds JSON, if it is there.
func (x *row) decode(column string, into any) {
	if text := x.fields[column]; text != "" && json.Unmarshal([]byte(text), into) != nil {
		x.fail("%s is not as %s writes it; import the tool's own file", column, x.tool.name)
	}
}

var (
	// plusMinus matches ±, and what a console of another code page makes of it.
	plusMinus = regexp.MustCompile(`\+/?-|\?+|[^\x00-\x7f\x{202f}’]+`)
	spacing   = strings.NewReplacer(" ", "", "\u202f", "", "'", "", "’", "")
	thousands = regexp.MustCompile(`^[1-9]\d{0,2}(?:[.,]\d{3})+$`)
	noMarks   = strings.NewReplacer(",", "", ".", "")
)

// largest is beyond any speed or time, and far from overflow.
const largest = 1e9

// figure returns a number and, if it is written "mean ± deviation", that too. An empty cell has neither.
func (x *row) figure(names ...string) (mean, deviation *float64) {
	column := x.column(names...)
	parts := plusMinus.Split(x.fields[column], 2)
	if x.fields[column] == "" {
		return nil, nil
	} else if len(parts) == 2 {
		deviation = new(x.parse(column, parts[1]))
	}
	return new(x.parse(column, parts[0])), deviation
}

func (x *row) number(names ...string) *float64 { mean, _ := x.figure(names...); return mean }

func (x *row) parse(column, text string) float64 {
	digits := spacing.Replace(text)
	switch comma, point := strings.LastIndex(digits, ","), strings.LastIndex(digits, "."); {
	case comma < 0:
	case point > comma:
		digits = strings.ReplaceAll(digits, ",", "")
	case point < 0 && thousands.MatchString(digits) && !x.decimalComma:
		x.fail("%s is %q, which could be thousands or a fraction; write it with a decimal point", column, text)
	default:
		digits = strings.Replace(strings.ReplaceAll(digits, ".", ""), ",", ".", 1)
	}
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(n >= 0 && n <= largest) {
		x.fail("%s is %.40q, which is not a number from 0 to a billion; mend it, or import the tool's own file", column, x.fields[column])
	}
	return n
}

// count returns a whole number, or −1 for an empty cell.
func (x *row) count(names ...string) int {
	column := x.column(names...)
	digits := spacing.Replace(x.fields[column])
	if digits == "" {
		return -1
	} else if thousands.MatchString(digits) && !x.isJSON {
		digits = noMarks.Replace(digits)
	}
	n, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	if err != nil || n < 0 || n > largest*largest || n != float64(int(n)) {
		x.fail("%s is %.40q, which is not a whole number; mend it, or import the tool's own file", column, x.fields[column])
		return 0
	}
	return int(n)
}

// needed is count for a column that the row must have.
func (x *row) needed(names ...string) int {
	if x.text(names...) == "" {
		x.fail("%s is missing; import all the columns that %s wrote", names[0], x.tool.name)
	}
	return max(0, x.count(names...))
}

// setSpeed gives a cell its speed. Only listed repetitions tell how many there were.
func (x *row) setSpeed(f *results.ImportedFigures, mean, deviation *float64, repetitions []float64) {
	const slowest = 1e-6
	if mean == nil || *mean < slowest || *mean > largest {
		x.fail("the decode speed is missing, 0 or out of range; take this row out")
		return
	}
	if f.DecodeTPS, f.DecodeStdDev, f.Repetitions = *mean, deviation, len(repetitions); len(repetitions) > 1 {
		if spread, _ := stats.StandardDeviationSample(repetitions); spread <= largest { // its one error is for no input
			f.DecodeStdDev = &spread
		}
	}
}

// timeLayouts are the tools', and what a spreadsheet makes of them that cannot be misread.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07:00",
	"2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", "20060102-150405", "2.1.2006 15:04:05", "2.1.2006 15:04",
}

// timeOf returns the zero time for one that is not known. One without a zone is taken as UTC.
func (r *reader) timeOf(x *row, column string) time.Time {
	for _, layout := range timeLayouts {
		if when, err := time.Parse(layout, strings.ToUpper(x.text(column))); err == nil {
			return when.UTC()
		}
	}
	if x.text(column) != "" {
		r.note("The times in %s are not written like 2026-01-31 14:05:00, so the run's date is left out.", column)
	}
	return time.Time{}
}

var absolutePath = regexp.MustCompile(`^(?:[/\\~.]|[A-Za-z]:)|(?i:\.gguf$)`)

// withoutFolders drops the folders of a model that is named by its path, as they may name a person.
func withoutFolders(model string) string {
	if !absolutePath.MatchString(model) {
		return model
	}
	model = strings.TrimRight(model, `/\`)
	return model[strings.LastIndexAny(model, `/\`)+1:]
}
