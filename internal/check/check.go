// Package check tests from the outside whether an engine's decode state is right. docs/checks.md
// describes each check, and how rounding is told from corruption.
package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/results"
)

// The checks that others have a part in.
const (
	capacityName  = "kv-capacity"
	referenceName = "reference"
)

// checks are in the order that needs the fewest prefills: those that restore a file or drop the
// context come last.
var checks = []struct {
	name string
	run  func(*scene, context.Context) (detail string, err error)
}{
	{"repeatable", (*scene).repeatable},
	{"speculation", (*scene).speculation},
	{"grammar", (*scene).grammar},
	{"prefix-reset", (*scene).prefixReset},
	{"draft-state", (*scene).draftState},
	{"checkpoint", (*scene).checkpoint},
	{"limit-tail", (*scene).limitTail},
	{capacityName, (*scene).kvCapacity},
}

// attempts is how many scenes a check may take. A fault that rounding might explain must show in two.
const attempts = 3

// Names returns the checks' names.
func Names() (names []string) {
	for _, c := range checks {
		names = append(names, c.name)
	}
	return append(names, referenceName)
}

// A Job is a run of checks over a plan's cells, which leaves room for Headroom tokens.
type Job struct {
	Plan      *bench.Plan
	Only      []string   // names; none is all
	Reference *Reference // nil for none
	// Command returns the command line that repeats a check in a cell.
	Command  func(name string, launch bench.Launch, cell results.Cell) string
	Progress func(activity string)

	report    Report
	folder    string
	spellings []string
	plain     map[string]output // see scene.key
	// These are of the launch in progress.
	recitals map[int]*recital
	longest  int
}

// A Reference is an engine that is taken to be right.
type Reference struct {
	bench.Launch
	Named bool // by the user
}

// Run returns a report even if ctx ends. An engine that cannot be started at all is an error.
func (j *Job) Run(ctx context.Context) (Report, error) {
	var err error
	if j.folder, err = host.StateFolder(); err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(j.folder)
	j.plain, j.report = map[string]output{}, Report{Engines: []string{}, Checks: []Result{}}
	var previous bench.Launch
	for _, launch := range j.Plan.Launches() {
		// The trunk's cache is the same at every draft depth, so one launch of each engine shows its size.
		first := launch.Engine != previous.Engine || launch.Workload != previous.Workload ||
			launch.Settings.Backend != previous.Settings.Backend || launch.Settings.KVType != previous.Settings.KVType
		if err = j.runLaunch(ctx, launch, first); err != nil {
			break
		}
		previous = launch
	}
	j.report.conclude()
	return j.report, err
}

func (j *Job) wants(name string) bool { return len(j.Only) == 0 || slices.Contains(j.Only, name) }

func (j *Job) runLaunch(ctx context.Context, launch bench.Launch, withCapacity bool) error {
	j.readSpellings(launch.Settings.Model)
	j.recitals = map[int]*recital{}
	run := &launchRun{Job: j, launch: launch}
	defer run.close()
	for i, cell := range launch.Cells {
		if launch.Refused[i] == nil {
			j.longest = cell.Context
		}
	}
	capacity := map[int]outcome{}
	for i, cell := range launch.Cells {
		for _, c := range checks {
			isCapacity := c.name == capacityName
			if isCapacity && !withCapacity || !j.wants(c.name) && (!isCapacity || !j.wants(referenceName)) {
				continue
			}
			o := outcome{err: launch.Refused[i]}
			if o.err == nil {
				j.Progress(fmt.Sprintf("%s, context %d, draft %v: %s", launch.Engine.Name, cell.Context, cell.Draft, c.name))
				o = run.attempt(ctx, cell.Context, c.run)
			}
			if err := errors.Join(context.Cause(ctx), run.unstartable, unrunnable(launch.Refused[i])); err != nil {
				return err
			}
			if isCapacity {
				capacity[cell.Context] = o
			} else {
				j.record(c.name, launch, cell.Cell, o)
			}
		}
	}
	run.close()
	if len(capacity) > 0 {
		j.finishCapacity(ctx, launch, capacity)
	}
	return context.Cause(ctx)
}

func (j *Job) finishCapacity(ctx context.Context, launch bench.Launch, alone map[int]outcome) {
	var consulted map[int]outcome
	if j.Reference != nil {
		j.Progress("the reference, " + j.Reference.Engine.Name)
		consulted = j.consult(ctx, j.recitals, launch)
	}
	for _, cell := range launch.Cells {
		reference, ok := consulted[cell.Context]
		if !ok {
			reference.err = engine.Unsupported("that takes a --reference")
		}
		if ctx.Err() == nil && j.wants(capacityName) {
			j.record(capacityName, launch, cell.Cell, alone[cell.Context].withReference(reference))
		}
		if ctx.Err() == nil && j.wants(referenceName) && (ok || len(j.Only) > 0) {
			j.record(referenceName, launch, cell.Cell, reference)
		}
	}
}

func (j *Job) readSpellings(path string) {
	if j.spellings != nil || !strings.EqualFold(path[max(0, len(path)-len(".gguf")):], ".gguf") {
		return
	}
	if file, err := gguf.Open(path); err == nil { // without them, tokens go by their ids
		defer file.Close()
		for _, spelling := range gguf.Value[[]string](file.Metadata, "tokenizer.ggml.tokens", nil) {
			j.spellings = append(j.spellings, strings.NewReplacer("Ġ", " ", "Ċ", "\n", "ĉ", "\t", "▁", " ").Replace(spelling))
		}
	}
}
