// Package imports turns the output of other benchmark tools into results. docs/importing.md has
// each tool's columns and its definition of speed.
package imports

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/results"
)

// MaxBytes is the largest input.
const MaxBytes = 64 << 20

// A tool is a program whose output is read.
type tool struct {
	name, definition string
	// marks are sets of columns, of which a row of the tool's has all of one.
	marks [][]string
	read  func(*reader, []*row)
}

const forwardPasses = "tokens ÷ the time of the model's passes over random tokens, inside the engine, with no sampling or drafting"

var tools = []*tool{
	{"llama-benchy", "a request's tokens after the first ÷ the time from its first token to its last, on the client's clock, averaged over requests",
		[][]string{{"benchmarks", "latency_mode"}, {"test", "ttfr_ms"}, {"test_name", "t_s_mean"}}, readBenchy},
	{"llama-bench", forwardPasses, [][]string{{"avg_ts", "n_gen"}, {"test", "t_s"}}, readLlamaBench},
	{"llama-sweep-bench", forwardPasses, [][]string{{"n_kv", "speed_tg"}, {"n_kv", "s_tg_t_s"}}, readSweepBench},
	{"vllm bench serve", "1000 ÷ the mean of the requests' milliseconds for each token after the first (TPOT), on the client's clock, under the run's load",
		[][]string{{"total_input_tokens"}}, readServe},
}

// A run is what all the cells of one result share.
type run struct {
	tool                      *tool
	engine, version, cpu, gpu string
}

// A measurement is a cell as it is read. Its settings become params if they vary within the run.
type measurement struct {
	run
	results.Cell
	results.ImportedFigures
	settings   map[string]string
	parameters int
	when       time.Time
}

// A reader gathers what the tools make of their rows.
type reader struct {
	measurements []*measurement
	notes        []string
}

func (r *reader) add(from *row, model string) *measurement {
	m := &measurement{run: run{tool: from.tool}, settings: map[string]string{}, Cell: results.Cell{
		Engine: results.Unknown, Model: model, Backend: results.Unknown, Workload: results.Unknown,
		Drafter: results.Unknown, Draft: -1, KVType: results.Unknown, Threads: -1,
	}}
	r.measurements = append(r.measurements, m)
	return m
}

func (r *reader) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// Read returns the header of a result for each tool, build and machine in text, and says what it
// left out. model names the model of cells that do not name theirs.
func Read(text, model string) (headers []results.Header, notes []string, err error) {
	r := &reader{}
	rows, err := r.scan(text)
	if err != nil {
		return nil, nil, err
	}
	for _, t := range tools {
		t.read(r, slices.DeleteFunc(slices.Clone(rows), func(x *row) bool { return x.tool != t }))
	}
	for _, x := range rows {
		if x.err != nil {
			return nil, nil, fmt.Errorf("line %d: %w", x.line, x.err)
		}
	}
	if len(r.measurements) == 0 {
		return nil, nil, errors.New("it has no decode speed; import a run with a test that only generates, such as tg128. " + strings.Join(r.notes, " "))
	}
	var order []run
	runs := map[run][]*measurement{}
	for _, m := range r.measurements {
		if runs[m.run] == nil {
			order = append(order, m.run)
		}
		m.Model = cmp.Or(m.Model, model, results.Unknown)
		if runs[m.run] = append(runs[m.run], m); len(runs[m.run]) > configs.MaxCells {
			return nil, nil, fmt.Errorf("it has a run of more than the limit of %d cells; split the file", configs.MaxCells)
		}
	}
	for _, key := range order {
		headers = append(headers, headerOf(runs[key]))
	}
	return headers, r.notes, nil
}

func headerOf(all []*measurement) results.Header {
	first, shared := all[0], sharedSettings(all)
	h := results.Header{Config: json.RawMessage("{}"), Stamp: stampOf(all), Import: &results.Import{
		Source: first.tool.name, Definition: first.tool.definition,
		Engine: results.Engine{Spec: first.Engine, Name: cmp.Or(first.engine, results.Unknown), Version: first.version, Settings: shared},
	}}
	seen := map[string]int{}
	for _, m := range all {
		m.Params = maps.Clone(m.settings)
		maps.DeleteFunc(m.Params, func(name, _ string) bool { return shared[name] != "" && !slices.Contains(loadSettings, name) })
		key := fmt.Sprintf("%#v", m.Cell)
		if seen[key]++; seen[key] > 1 { // nothing says that they were alike, so they are not pooled
			m.Params["repeat"] = strconv.Itoa(seen[key])
		}
		h.Cells = append(h.Cells, results.PlannedCell{Cell: m.Cell, Imported: &m.ImportedFigures})
	}
	return h
}

// loadSettings change what a speed means, so a cell shows them even if all share them.
var loadSettings = []string{"concurrency", "request_rate"}

func sharedSettings(all []*measurement) map[string]string {
	shared := maps.Clone(all[0].settings)
	for _, m := range all {
		maps.DeleteFunc(shared, func(name, value string) bool { return m.settings[name] != value })
	}
	return shared
}

func stampOf(all []*measurement) results.Stamp {
	first := all[0]
	stamp := results.Stamp{Host: results.Host{CPU: first.cpu}, Model: results.Model{Name: first.Model, Parameters: int64(first.parameters)}}
	models, backend := map[string]bool{}, results.Unknown
	for _, m := range all {
		if models[m.Model] = true; m.Backend != "cpu" {
			backend = m.Backend
		}
		if !m.when.IsZero() && (stamp.Started.IsZero() || m.when.Before(stamp.Started)) {
			stamp.Started = m.when
		}
	}
	if len(models) > 1 {
		stamp.Model = results.Model{Name: fmt.Sprintf("%d models", len(models))}
	}
	for name := range strings.SplitSeq(first.gpu, ", ") {
		if name != "" {
			stamp.Host.Devices = append(stamp.Host.Devices, results.Device{Backend: backend, Index: len(stamp.Host.Devices), Name: name})
		}
	}
	return stamp
}
