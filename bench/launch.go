package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/decodebench/decodebench/internal/validate"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/results"
)

// warmUpTokens is the length of the generation that pages the weights in and wakes the threads.
const warmUpTokens = 16

// A launch is one life of a side's engine.
type launch struct {
	*run
	side       *side
	group      *group
	id         int
	engine     engine.Engine // nil once closed
	prompter   *prompter
	quota      []int // by rung: the samples to take
	primesDown bool  // whether a shorter context may no longer be cached on the way down
	suspends   bool  // whether the engine is a process that we can pause and watch
	device     deviceUse
	// peakOfLaunch says that the peak of memory could not be reset for the current cell.
	peakOfLaunch bool

	calls validate.Schema // of a workload that has a grammar
	// For a workload of turns: where states are saved, and the length of the pinned prefix.
	stateFolder string
	pinned      int
	cannotPin   bool
}

func (r *run) newLaunch(s *side, g *group) *launch {
	l := &launch{run: r, side: s, group: g, quota: make([]int, len(r.Config.Contexts))}
	for rung, cell := range s.cells {
		if r.isOpen(cell) {
			l.quota[rung] = r.wanted(r.taken[cell])
		}
	}
	return l
}

// living returns the side's cells from a rung up that have not failed.
func (l *launch) living(rung int) []int {
	return slices.DeleteFunc(slices.Clone(l.side.cells[rung:]), func(cell int) bool { return l.retired[cell] })
}

// start leaves the engine warm and suspended, or else closed. While the longest context does not
// fit, it gives that one up and tries again.
func (l *launch) start(ctx context.Context) error {
	for cells := l.living(0); len(cells) > 0; cells = l.living(0) {
		if err := l.stopped(ctx); err != nil {
			return err
		}
		l.progress.report(l.side, 0, "loading")
		record := results.Launch{Round: l.round, Side: l.side.index, Group: l.group.id, HostLoad: host.Load()}
		longest := cells[len(cells)-1]
		err := l.aroundLoading(ctx, func() error { return l.load(ctx, l.cells[longest].Context, &record) })
		if err == nil {
			l.id, err = l.log.AddLaunch(record)
			return err
		}
		if errors.Is(err, engine.ErrTooLarge) && l.Config.Allocate == 0 {
			cells = []int{longest}
		}
		wasAlone := l.side.alone
		if err := l.fail(ctx, err, cells...); err != nil || l.side.alone != wasAlone {
			return err
		}
	}
	return nil
}

// fail closes the engine, whose state is now unknown, and retires cells. The side's other cells
// get a new launch in the next round. Nothing is retired if the run itself has stopped, or if
// memory ran out beside other launches: then the side is tried again alone.
func (l *launch) fail(ctx context.Context, cause error, cells ...int) error {
	l.close()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if errors.Is(cause, engine.ErrTooLarge) && l.group.size > 1 && !l.side.engine.Attached {
		l.side.alone = true
		return nil
	}
	return l.retire(cause, cells...)
}

func (l *launch) close() {
	if l.engine != nil {
		_ = l.engine.Close() // its samples are already saved
		l.engine = nil
	}
	if l.stateFolder != "" {
		_ = os.RemoveAll(l.stateFolder) // it is in the cache
	}
}

func (l *launch) load(ctx context.Context, longest int, record *results.Launch) error {
	loading, dog := l.watch(ctx, "loading", 0)
	defer dog.stop()
	settings, began := l.side.settings, l.Clock()
	settings.Context = l.allocation(l.side, longest)
	if err := l.prepareWorkload(&settings); err != nil {
		return err
	}
	started, err := l.side.engine.Launch(loading, settings)
	if err != nil {
		return err
	}
	info := started.Info()
	l.engine, record.LoadTime, record.AllocatedContext = started, l.Clock().Sub(began), info.Settings.Context
	if err := checkHonoured(settings, info.Settings, labels...); err != nil {
		return err
	}
	if err := l.tokenize(loading); err != nil {
		return err
	}
	record.Engine, record.Warnings = l.describe(info), l.warnings(info)
	if err := l.warmUp(ctx, longest); err != nil {
		return err
	}
	l.identify(record) // only now: some libraries are loaded when they are first used
	return nil
}

func (l *launch) prepareWorkload(settings *engine.Settings) (err error) {
	switch w := l.side.workload; {
	case w.Grammar != nil:
		l.calls, err = validate.Compile(w.Grammar.Schema)
	case w.Turns:
		l.stateFolder, err = host.StateFolder()
		settings.StateFolder, settings.Checkpoints = l.stateFolder, settings.Checkpoints+1 // a restored state takes one
	}
	return err
}

func (l *launch) describe(info engine.Info) results.Engine {
	settings := map[string]string{"ignore_eos": "true"}
	if !l.prompter.asText {
		settings["chat_template"] = strconv.FormatBool(l.prompter.Chat())
	}
	maps.Copy(settings, info.Details)
	maps.Copy(settings, server.Named(info.Settings))
	settings["model"], settings["drafter"] = filepath.Base(info.Settings.Model), drafterLabel(info.Settings.Drafter)
	settings["draft"], settings["threads"] = results.Count(info.Settings.Draft).String(), results.Count(info.Settings.Threads).String()
	for name, value := range settings {
		settings[name] = redact.Text(value)
	}
	return results.Engine{Spec: l.side.engine.Name, Name: info.Name, Version: info.Version, Settings: settings, Command: redact.Text(info.Command)}
}

func (l *launch) warnings(info engine.Info) (warnings []string) {
	for _, warning := range slices.Concat(info.Warnings, l.side.workload.Warnings) {
		warnings = append(warnings, redact.Text(warning))
	}
	if who := l.group.busy[l.side.settings.Backend]; who != "" && !l.side.engine.Attached {
		warnings = append(warnings, fmt.Sprintf("The device was in use (%s), which may have slowed this cell; stop what else runs on it.", who))
	}
	rounds := l.round
	if l.judged() { // it may go on for long, and once there are many texts new seeds are enough
		rounds = min(rounds, enoughLaunches)
	}
	if rounds*l.leastPerLaunch() > l.prompter.Tasks() {
		warnings = append(warnings, fmt.Sprintf(
			"The workload has only %d prompts, so some were used again with new seeds; give it more.", l.prompter.Tasks()))
	}
	if l.prompter.asText {
		return warnings
	}
	for number := range l.samplesPerLaunch() {
		if shortest, err := l.promptOf(l.Config.Contexts[0], number); err == nil && shortest.Cut {
			return append(warnings, "Some of the workload's prompts lost their middle, to fit in the context or in 1024 tokens; use shorter prompts to avoid that.")
		}
	}
	return warnings
}

// warmUp runs on a prompt that no sample starts with, so that it leaves nothing in the cache.
func (l *launch) warmUp(ctx context.Context, longest int) error {
	prompt, err := l.promptOf(longest, 0)
	if err != nil {
		return err
	}
	l.primesDown = prompt.Filler > 0 || l.side.workload.Turns
	request := l.request(prompt.Tokens[max(0, len(prompt.Tokens)-2*warmUpTokens):], 0)
	request.MaxTokens, request.Grammar = min(warmUpTokens, l.Config.Tokens), l.side.workload.Grammar
	if _, _, err := l.generate(ctx, request); err != nil && !errors.Is(err, engine.ErrSpoiled) {
		return err
	}
	return l.suspend()
}
