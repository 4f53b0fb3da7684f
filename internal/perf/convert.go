package perf

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

const (
	unknown = "[unknown]"
	// maxLineBytes holds the name of any C++ template.
	maxLineBytes = 1 << 20
)

// perf script prints a sample as its time and period, and then a line for each frame, leaf first.
var (
	sampleLine = regexp.MustCompile(`^\s*(\d+)\.(\d{9}):\s+(\d+)\s*$`)
	// A symbol and a file may both hold brackets, so the file is known by how it starts.
	frameLine = regexp.MustCompile(`^\s+([0-9a-f]{1,16}) (.*?) \(([/\[].*|[^()]*)\)$`)
)

// IsUnnamed reports whether a function's name stands for code that has no symbol.
func IsUnnamed(function string) bool {
	return strings.HasPrefix(function, "[") && strings.HasSuffix(function, "]")
}

// A builder makes a profile in which each file, function and address comes once.
type builder struct {
	*profile.Profile
	mappings  map[string]*profile.Mapping
	functions map[string]*profile.Function
	locations map[frame]*profile.Location
}

type frame struct {
	address      uint64
	symbol, file string
}

// convert reads the output of perf script, and keeps the samples from between two moments.
func convert(script io.Reader, from, to time.Time) (*profile.Profile, error) {
	cpu := &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}
	b := builder{&profile.Profile{
		SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: int64(time.Second / frequency),
		TimeNanos: from.UnixNano(), DurationNanos: int64(to.Sub(from)),
	}, map[string]*profile.Mapping{}, map[string]*profile.Function{}, map[frame]*profile.Location{}}

	var sample *profile.Sample // nil outside the window
	lines := bufio.NewScanner(script)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		line := lines.Text()
		if match := sampleLine.FindStringSubmatch(line); match != nil {
			sample = nil
			if at := time.Unix(number(match[1]), number(match[2])); !at.Before(from) && !at.After(to) {
				sample = &profile.Sample{Value: []int64{1, number(match[3])}}
				b.Sample = append(b.Sample, sample)
			}
		} else if match := frameLine.FindStringSubmatch(line); match != nil {
			address, _ := strconv.ParseUint(match[1], 16, 64) // the pattern has checked it
			b.addFrame(sample, frame{address, match[2], match[3]})
		} else if strings.TrimSpace(line) != "" {
			return nil, fmt.Errorf("perf script printed %.80q, which is not a sample; try another version of perf", line)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("cannot read what perf script printed: %w", err)
	}
	for _, s := range b.Sample {
		if len(s.Location) == 0 {
			b.addFrame(s, frame{0, unknown, unknown})
		}
	}
	return b.Compact(), nil
}

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // too many digits give the largest
	return n
}

func (b *builder) addFrame(sample *profile.Sample, f frame) {
	// Code with no frame pointers has callers that are not addresses at all.
	if sample == nil || f.file == unknown && len(sample.Location) > 0 {
		return
	}
	if b.locations[f] == nil {
		b.locations[f] = &profile.Location{
			ID: uint64(len(b.Location) + 1), Address: f.address, Mapping: b.mapping(f.file), Line: []profile.Line{{Function: b.function(f)}},
		}
		b.Location = append(b.Location, b.locations[f])
	}
	sample.Location = append(sample.Location, b.locations[f])
}

func (b *builder) mapping(file string) *profile.Mapping {
	if b.mappings[file] == nil {
		b.mappings[file] = &profile.Mapping{ID: uint64(len(b.Mapping) + 1), File: file, HasFunctions: true}
		b.Mapping = append(b.Mapping, b.mappings[file])
	}
	return b.mappings[file]
}

// function names code that has no symbol after its file, in square brackets.
func (b *builder) function(f frame) *profile.Function {
	name := f.symbol
	if name == unknown || name == "" {
		name = "[" + strings.Trim(path.Base(f.file), "[]") + "]"
	}
	if b.functions[name] == nil {
		b.functions[name] = &profile.Function{ID: uint64(len(b.Function) + 1), Name: name}
		b.Function = append(b.Function, b.functions[name])
	}
	return b.functions[name]
}
