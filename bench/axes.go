package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/workloads"
)

// sidesOf returns a side for each of the engine's launch settings.
func (p *Plan) sidesOf(e *Engine) (sides []*side, _ error) {
	contexts, err := p.contextsFor(e)
	if err != nil {
		return nil, err
	}
	var backends []string
	for _, backend := range p.Config.Backends {
		if backend == configs.AllBackends {
			backends = append(backends, e.Backends...)
		} else if !slices.Contains(p.Config.Backends, configs.AllBackends) || !slices.Contains(e.Backends, backend) {
			backends = append(backends, backend)
		}
	}
	for _, backend := range axis(p, e, "backend", backends, e.Found.Backend, engine.Unknown) {
		for _, workload := range p.Workloads {
			for _, kvType := range axis(p, e, "kv_type", p.Config.KVTypes, e.Found.KVType, engine.Unknown) {
				for _, threads := range axis(p, e, "threads", p.Config.Threads, e.Found.Threads, engine.UnknownCount) {
					settings := engine.Settings{Model: e.Model.Path, Backend: backend, KVType: kvType, Threads: threads}
					sides = append(sides, p.depths(e, workload, settings, contexts)...)
				}
			}
		}
	}
	return sides, nil
}

// axis returns a setting's values for one engine. A fixed setting takes the place of a preset's
// values, and of a single value that cannot be confirmed. Values that the user chose otherwise
// stay, so that the cells which cannot run say so.
func axis[T comparable](p *Plan, e *Engine, name string, values []T, found, unknown T) []T {
	if slices.Contains(e.Fixed, name) && (!p.Config.Chose(name) || found == unknown && len(values) == 1) {
		return []T{found}
	}
	return values
}

// depths returns a side for each way of drafting. They are neighbours, so that they run together.
func (p *Plan) depths(e *Engine, workload *workloads.Workload, settings engine.Settings, contexts []int) (sides []*side) {
	drafts, drafters := p.Config.Drafts, p.Config.Drafters
	if slices.Contains(e.Fixed, "draft") && !p.Config.Chose("draft") {
		drafts = []int{e.Found.Draft}
	}
	if e.Found.Drafter != engine.DrafterNone {
		drafters = axis(p, e, "drafter", drafters, e.Found.Drafter, engine.Unknown)
	}
	if drafts[0] <= 0 {
		settings.Drafter = engine.DrafterNone
		if slices.Contains(e.Fixed, "draft") && e.Found.Draft == engine.UnknownCount { // measured as it is, and labelled so
			settings.Draft, settings.Drafter = engine.UnknownCount, e.Found.Drafter
		}
		sides = append(sides, &side{engine: e, workload: workload, settings: settings, contexts: contexts})
	}
	for _, settings.Drafter = range drafters {
		for _, settings.Draft = range drafts {
			if settings.Draft > 0 {
				sides = append(sides, &side{engine: e, workload: workload, settings: settings, contexts: contexts})
			}
		}
	}
	return sides
}

// contextsFor drops a preset's contexts that the engine cannot hold. One that the user chose and
// that is beyond the model is an error.
func (p *Plan) contextsFor(e *Engine) ([]int, error) {
	contexts := p.Config.Contexts
	for _, limit := range []int{e.Model.Context, e.fixedContext(), p.Config.Allocate} {
		if tooLong := slices.IndexFunc(contexts, func(c int) bool { return c+p.headroom() > limit }); tooLong > 0 && !p.Config.Chose("context") {
			contexts = contexts[:tooLong]
		}
	}
	switch last, longest := contexts[len(contexts)-1], e.Model.Context-p.headroom(); {
	case e.Model.Context == 0 || max(p.Config.Allocate, last+p.headroom()) <= e.Model.Context:
		return contexts, nil
	case last <= longest:
		return nil, fmt.Errorf("--allocate %d is beyond the %d that %s holds; lower it", p.Config.Allocate, e.Model.Context, e.Model.Name)
	case longest < 1:
		return nil, fmt.Errorf("%d tokens of output and draft do not fit in %s, which holds %d; lower --tokens", p.headroom(), e.Model.Name, e.Model.Context)
	default:
		return nil, fmt.Errorf("context %s, with %d tokens for output and draft, is beyond the %d that %s holds; use --context %d or less",
			units.Tokens(last), p.headroom(), e.Model.Context, e.Model.Name, longest)
	}
}

// fixedContext returns the context that the engine has whatever is asked, or 0.
func (e *Engine) fixedContext() int {
	if slices.Contains(e.Fixed, "context") {
		return e.Found.Context
	}
	return 0
}

// checkFixed returns an error if settings differ from those that the engine is bound to.
func (e *Engine) checkFixed(settings engine.Settings) error {
	if err := checkHonoured(settings, e.Found, e.Fixed...); err != nil {
		return err
	}
	if limit := e.fixedContext(); limit > 0 && settings.Context > limit {
		return engine.Mark(engine.Unsupported("the server holds %d tokens, output included; start it with a larger context", limit), engine.ErrTooLarge)
	}
	return nil
}

// labels are the settings that a cell is labelled with.
var labels = []string{"backend", "draft", "drafter", "kv_type", "threads"}

// checkHonoured keeps a cell from being labelled with a setting that did not run.
func checkHonoured(asked, got engine.Settings, names ...string) error {
	want, have := server.Named(asked), server.Named(got)
	for _, name := range labels {
		flag := "--" + strings.ReplaceAll(name, "_", "-")
		switch {
		case !slices.Contains(names, name) || want[name] == have[name] || name == "drafter" && asked.Draft == 0:
		case have[name] == engine.Unknown || have[name] == fmt.Sprint(engine.UnknownCount):
			return engine.Unsupported("the engine does not reveal its %s, so %s cannot be confirmed; leave out %s to measure it as it is", name, want[name], flag)
		default:
			return engine.Unsupported("the engine runs with %s %q, not %q; give it that setting if it has it, or leave out %s", name, have[name], want[name], flag)
		}
	}
	return nil
}
