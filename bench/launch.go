package bench

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// warmUpTokens is the length of the generation that pages the weights in and wakes the threads.
const warmUpTokens = 16

// A launch is one life of a side's engine.
type launch struct {
	*run
	side      *side
	id        int
	engine    engine.Engine // nil once closed
	prompts   *workloads.Prompts
	quota     []int // by rung: the samples to take
	hasFiller bool
	// peakOfLaunch says that the peak of memory could not be reset for the current cell.
	peakOfLaunch bool
}

// A promptKey identifies one tokenization. Draft depths of one engine share it.
type promptKey struct {
	engine   string
	workload *workloads.Workload
}

func (r *run) newLaunch(s *side) *launch {
	l := &launch{run: r, side: s, quota: make([]int, len(r.Config.Contexts))}
	for rung, cell := range s.cells {
		if r.isOpen(cell) {
			l.quota[rung] = r.wanted(r.taken[cell])
		}
	}
	return l
}

// start leaves the engine warm and suspended, or else closed with its cells retired.
func (l *launch) start(ctx context.Context, group int) error {
	if err := l.stopped(ctx); err != nil {
		return err
	}
	l.progress.report(l.side, 0, "loading")
	record := results.Launch{Round: l.round, Side: l.side.index, Group: group, HostLoad: host.Load()}
	err := l.load(ctx, &record)
	if err == nil {
		err = l.warmUp(ctx)
	}
	if err != nil {
		return l.fail(ctx, err, slices.DeleteFunc(slices.Clone(l.side.cells), func(cell int) bool { return !l.isOpen(cell) })...)
	}
	l.id, err = l.log.AddLaunch(record)
	return err
}

// fail closes the engine, whose state is now unknown, and retires cells unless the run itself has
// stopped. The side's other cells get a new launch in the next round.
func (l *launch) fail(ctx context.Context, cause error, cells ...int) error {
	l.close()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return l.retire(cause, cells...)
}

func (l *launch) close() {
	if l.engine != nil {
		_ = l.engine.Close() // its samples are already saved
		l.engine = nil
	}
}

func (l *launch) load(ctx context.Context, record *results.Launch) error {
	began := l.Clock()
	started, err := l.side.engine.Launch(ctx, l.side.settings)
	if err != nil {
		return err
	}
	l.engine, record.LoadTime = started, l.Clock().Sub(began)
	info := started.Info()
	if err := checkHonoured(l.side.settings, info.Settings); err != nil {
		return err
	}
	if err := l.tokenize(ctx); err != nil {
		return err
	}
	record.Engine, record.Warnings = l.describe(info), l.warnings(info)
	return nil
}

// checkHonoured keeps a cell from being labelled with a setting that did not run.
func checkHonoured(asked, got engine.Settings) error {
	want, have := settingsByName(asked), settingsByName(got)
	for _, name := range []string{"backend", "draft", "drafter", "kv_type", "threads"} {
		if want[name] != have[name] {
			return engine.Unsupported("the engine runs with %s %q, not %q; ask for what it supports", name, have[name], want[name])
		}
	}
	return nil
}

func settingsByName(s engine.Settings) map[string]string {
	return map[string]string{
		"model": filepath.Base(s.Model), "backend": s.Backend, "context": strconv.Itoa(s.Context), "draft": strconv.Itoa(s.Draft),
		"drafter": s.Drafter, "kv_type": s.KVType, "threads": strconv.Itoa(s.Threads),
	}
}

func (l *launch) describe(info engine.Info) results.Engine {
	settings := map[string]string{}
	for name, value := range info.Details {
		settings[name] = host.HideHome(value)
	}
	maps.Copy(settings, settingsByName(info.Settings))
	settings["chat_template"], settings["ignore_eos"] = strconv.FormatBool(l.prompts.Chat()), "true"
	return results.Engine{Spec: l.side.engine.Name, Name: info.Name, Version: info.Version, Settings: settings}
}

func (l *launch) warnings(info engine.Info) (warnings []string) {
	for _, warning := range slices.Concat(info.Warnings, l.side.workload.Warnings) {
		warnings = append(warnings, host.HideHome(warning))
	}
	if l.round*l.samplesPerLaunch() > l.prompts.Tasks() {
		warnings = append(warnings, fmt.Sprintf(
			"The workload has only %d prompts, so some were used again with new seeds; give it more.", l.prompts.Tasks()))
	}
	for number := range l.samplesPerLaunch() {
		if shortest, err := l.promptFor(0, number); err == nil && shortest.Cut {
			return append(warnings, "Some of the workload's prompts lost their middle, to fit in the context or in 1024 tokens; use shorter prompts to avoid that.")
		}
	}
	return warnings
}

func (l *launch) tokenize(ctx context.Context) (err error) {
	key := promptKey{l.side.engine.Name, l.side.workload}
	if l.prompts = l.run.prompts[key]; l.prompts == nil {
		words, ok := l.engine.(engine.Tokenizer)
		if !ok {
			return engine.Unsupported("the engine has no tokenizer, so no prompt can be cut to length; use another engine")
		}
		options := workloads.Options{Longest: slices.Max(l.Config.Contexts), Seed: l.Config.Seed, Thinking: l.Config.Thinking}
		if l.prompts, err = l.side.workload.Tokenize(ctx, words, options); err != nil {
			return err
		}
		l.run.prompts[key] = l.prompts
	}
	longest, err := l.promptFor(len(l.side.cells)-1, 0)
	l.hasFiller = longest.Filler > 0
	return err
}

// warmUp runs on a prompt that no sample starts with, so that it leaves nothing in the cache.
func (l *launch) warmUp(ctx context.Context) error {
	prompt, err := l.promptFor(len(l.side.cells)-1, 0)
	if err != nil {
		return err
	}
	request := engine.Request{
		Prompt: prompt.Tokens[max(0, len(prompt.Tokens)-2*warmUpTokens):], MaxTokens: min(warmUpTokens, l.Config.Tokens),
		Temperature: l.Config.Temperature, IgnoreEOS: true,
	}
	if _, err := l.engine.Generate(ctx, request, func(engine.Delivery) {}); err != nil {
		return err
	}
	return l.suspend()
}

func (l *launch) suspend() error {
	if process, ok := l.engine.(engine.Process); ok {
		return process.Suspend()
	}
	return nil
}
