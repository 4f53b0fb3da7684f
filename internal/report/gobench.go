package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/decodebench/decodebench/internal/textfile"
	"github.com/decodebench/decodebench/results"
)

// A launch is a cell's decoding in one life of the engine. Its samples share that life's luck, so
// a line for each of them would make benchstat too sure.
type launch struct {
	tokens, drafted, accepted int
	steps                     float64
	time                      time.Duration
}

func launchesOf(file *results.File) (cells [][]launch) {
	for _, observations := range file.Observations() {
		var launches []launch
		for _, group := range grouped(observations, func(o results.Observation) string { return fmt.Sprint(o.Launch) }) {
			var l launch
			for _, o := range group {
				l = launch{l.tokens + o.Tokens, l.drafted + o.Drafted, l.accepted + o.Accepted, l.steps + o.Steps, l.time + o.Time}
			}
			launches = append(launches, l)
		}
		cells = append(cells, launches)
	}
	return cells
}

// values has the launch's share of the figures that its cell has. An operation is a token.
func (l launch) values(c results.CellSummary) (values []benchfmt.Value) {
	add := func(known *float64, unit string, amount, per float64) {
		if known != nil && per > 0 {
			values = append(values, benchfmt.Value{Value: brief(amount / per), Unit: unit})
		}
	}
	add(c.DecodeTPS, "ns/op", float64(l.time), float64(l.tokens))
	add(c.DecodeTPS, "tok/s", float64(l.tokens), l.time.Seconds())
	add(c.StepMS, "ns/step", float64(l.time), l.steps)
	add(c.AcceptanceRate, "accepted/drafted", float64(l.accepted), float64(l.drafted))
	return values
}

// writeGoBench writes a line for each launch of each cell, or one for a cell whose launches are not known.
func writeGoBench(w io.Writer, runs []Run) error {
	buffer := bufio.NewWriter(w)
	fmt.Fprintf(buffer, "Unit tok/s better=higher\nUnit accepted/drafted better=higher\n")
	out, withEngine := benchfmt.NewWriter(buffer), enginesVary(runs)
	for _, r := range runs {
		line := benchfmt.Result{Config: benchConfig(r)}
		for i, c := range r.Cells {
			var launches []launch
			if i < len(r.launches) {
				launches = r.launches[i]
			}
			if len(launches) == 0 && c.DecodeTPS != nil && *c.DecodeTPS > 0 {
				launches = []launch{{tokens: 1, time: time.Duration(float64(time.Second) / *c.DecodeTPS)}}
			}
			line.Name = benchName(c, withEngine)
			for _, l := range launches {
				if line.Iters, line.Values = l.tokens, l.values(c); len(line.Values) == 0 {
					continue
				}
				if err := out.Write(&line); err != nil {
					return err
				}
			}
		}
	}
	return buffer.Flush()
}

// enginesVary reports whether one side has several engines. Otherwise names leave the engine out,
// so that benchstat sets one build against another.
func enginesVary(runs []Run) bool {
	ofRole := map[string]string{}
	for _, r := range runs {
		for _, c := range r.Cells {
			if first, seen := ofRole[c.Role]; seen && first != c.Engine {
				return true
			}
			ofRole[c.Role] = c.Engine
		}
	}
	return false
}

// benchConfig has what must agree for benchstat to put two runs in one table.
func benchConfig(r Run) (all []benchfmt.Config) {
	pairs := [][2]string{{"goos", r.Stamp.Host.OS}, {"goarch", r.Stamp.Host.Arch}, {"cpu", r.Stamp.Host.CPU}, {"model", r.Stamp.Model.Name}}
	if len(r.Stamp.Host.Devices) > 0 {
		pairs = append(pairs, [2]string{"gpu", hardware(r.Stamp.Host)})
	}
	if config := r.Settings(); isImported(r.Summary) {
		pairs = append(pairs, [2]string{"sampling", "imported"})
	} else {
		pairs = append(pairs, [2]string{"sampling", fmt.Sprintf("%d tokens at temperature %g", config.Tokens, config.Temperature)})
	}
	for _, pair := range pairs {
		if pair[1] != "" {
			all = append(all, benchfmt.Config{Key: pair[0], Value: []byte(textfile.Printable(pair[1])), File: true})
		}
	}
	return all
}

var nameSyntax = strings.NewReplacer(" ", "_", "/", "_")

// benchName ends in the draft depth, since a name that ended in -N would be read as a count of CPUs.
func benchName(c results.CellSummary, withEngine bool) benchfmt.Name {
	name := benchfmt.Name("Decode")
	add := func(key, value string, wanted bool) {
		if wanted && value != "" {
			name = fmt.Appendf(name, "/%s=%s", nameSyntax.Replace(textfile.Printable(key)), nameSyntax.Replace(textfile.Printable(value)))
		}
	}
	add("side", c.Role, true)
	add("engine", c.Engine, withEngine)
	for _, key := range slices.Sorted(maps.Keys(c.Params)) {
		add(key, c.Params[key], true)
	}
	add("backend", c.Backend, true)
	add("workload", c.Workload, true)
	add("kv", c.KVType, true)
	add("threads", c.Threads.String(), true)
	add("drafter", c.Drafter, c.Draft != 0)
	add("context", fmt.Sprint(contextOf(c)), true)
	add("draft", c.Draft.String(), true)
	return name
}
