package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/results"

	"github.com/decodebench/decodebench/internal/textfile"
)

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// writeCSV writes structs with a column for each JSON field. A null is an empty cell.
func writeCSV[Row any](w io.Writer, rows []Row) error {
	var names []string
	var paths [][]int
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Row]()) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		isSet := func(row Row) bool { return !reflect.ValueOf(row).FieldByIndex(field.Index).IsZero() }
		if name != "" && (options != "omitempty" || slices.ContainsFunc(rows, isSet)) {
			names, paths = append(names, name), append(paths, field.Index)
		}
	}
	records := [][]string{names}
	for _, row := range rows {
		var record []string
		for _, path := range paths {
			record = append(record, csvCell(reflect.ValueOf(row).FieldByIndex(path)))
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func csvCell(value reflect.Value) string {
	if value = reflect.Indirect(value); !value.IsValid() {
		return ""
	}
	if count, ok := value.Interface().(results.Count); ok && count < 0 {
		return ""
	}
	switch value.Kind() {
	case reflect.String:
		return inert(value.String())
	case reflect.Float64:
		return strconv.FormatFloat(value.Float(), 'f', -1, 64)
	case reflect.Slice, reflect.Map:
		if value.Len() == 0 {
			return ""
		}
		data, _ := json.Marshal(value.Interface()) // they hold strings and finite numbers
		return string(data)
	default:
		return fmt.Sprint(value.Interface())
	}
}

// inert keeps a spreadsheet from reading text as a formula.
func inert(text string) string {
	if text = textfile.Printable(text); strings.IndexAny(strings.TrimLeft(text, " "), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
