package prepare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// Like returns the stamp of the result at path, and a configuration that repeats it. The user's
// settings, which given has, are to be laid over that again.
//
// A result may come from anyone. So the configuration is built anew from numbers and from names that
// decodebench knows, and whatever names a command, a file or an address must come from the user.
func Like(path string, given configs.Config, notify progress.Reporter) (results.Stamp, configs.Config, error) {
	config, saved := configs.Default(), configs.Default()
	if given.Resume != "" {
		return results.Stamp{}, config, errors.New("--like starts a new run, and --resume goes on with one; give one of them")
	}
	file, err := results.Open(host.ExpandHome(path))
	if err != nil {
		return results.Stamp{}, config, err
	}
	stamp := file.Header.Stamp
	if file.Header.Import != nil {
		return stamp, config, fmt.Errorf("%s was imported, and decodebench cannot repeat another tool's run; give a sweep's result", path)
	}
	if err = json.Unmarshal(file.Header.Config, &saved); err == nil {
		err = errors.Join(saved.Check(), copyGrid(&config, saved))
	}
	if err != nil {
		return stamp, config, fmt.Errorf("%s has a configuration that cannot be used (%w); upgrade decodebench, or give the settings as flags", path, err)
	}
	if missing := copyNames(&config, saved, given, notify); len(missing) > 0 {
		return stamp, config, fmt.Errorf("a command, path or address in a result is never used unasked; to repeat %s, give your own %s", path, strings.Join(missing, "; "))
	}
	if len(file.Header.Sides) > 0 {
		notify.Tell(path + " was made by compare or gate. Its grid is swept once, and no revision is built.")
	}
	return stamp, config, nil
}

// copyGrid takes the settings that can name nothing outside decodebench. saved has been checked.
func copyGrid(to *configs.Config, saved configs.Config) error {
	err := errors.Join(to.Set("backend", saved.Backends...), to.Set("kv-type", saved.KVTypes...), to.Set("temperature", fmt.Sprint(saved.Temperature)))
	if saved.Allocate != 0 {
		err = errors.Join(err, to.Set("allocate", fmt.Sprint(saved.Allocate)))
	}
	to.Contexts, to.Drafts, to.Seed, to.Thinking = saved.Contexts, saved.Drafts, saved.Seed, saved.Thinking
	to.Tokens, to.Runs, to.Budget, to.Shard = saved.Tokens, saved.Runs, saved.Budget, saved.Shard
	if saved.Chose("threads") { // else they were that machine's cores, and are this one's
		to.Threads = saved.Threads
	}
	to.Chosen = slices.DeleteFunc(slices.Clone(saved.Chosen), func(key string) bool {
		return slices.Contains([]string{"out", "format", "env", "start", "param", "timeout"}, key)
	})
	return err
}

// copyNames takes the names that stand for something built in, and returns the flags that must replace the others.
func copyNames(to *configs.Config, saved, given configs.Config, notify progress.Reporter) (missing []string) {
	flag := func(key string, was []string) string {
		return fmt.Sprintf("--%s (the result has %.200q)", key, was[:min(len(was), 4)])
	}
	take := func(key string, values []string, harmless func(string) bool) bool {
		ok := !slices.ContainsFunc(values, func(v string) bool { return !harmless(v) })
		if !ok && !given.Chose(key) {
			missing = append(missing, flag(key, values))
		}
		return ok
	}
	if take("engine", saved.Engines, isBareEngine) {
		to.Engines = saved.Engines
	}
	// A hub's model is not harmless either: fetching it sends the user's token.
	if take("model", []string{saved.Model}, func(m string) bool { return m == models.Embedded || strings.HasPrefix(m, "synth:") }) {
		to.Model = saved.Model
	}
	if take("workload", saved.Workloads, workloads.IsBuiltIn) {
		to.Workloads = saved.Workloads
	}
	if saved.Chose("drafter") && take("drafter", saved.Drafters, func(d string) bool { return d == engine.DrafterMTP || d == engine.DrafterNgram }) {
		to.Drafters = saved.Drafters
	}
	var params []string
	for _, p := range saved.Params {
		params = append(params, p.Name+"="+strings.Join(p.Values, ","))
	}
	for i, was := range [][]string{saved.Env, {saved.Start}, params} {
		switch key := []string{"env", "start", "param"}[i]; {
		case strings.Join(was, "") == "" || given.Chose(key):
		case given.Chose("engine"): // the user's own engine may have no use for it
			notify.Tell("warning: this run goes without " + flag(key, was) + "; give it if your engine needs it.")
		default:
			missing = append(missing, flag(key, was))
		}
	}
	return missing
}

// isBareEngine reports whether a spec is just a kind, whose program decodebench chooses.
func isBareEngine(spec string) bool {
	command, _ := launch.Usual(strings.ToLower(spec))
	return strings.EqualFold(spec, "native") || len(command) > 0
}

// Repeating returns the sweep's header, if it has the model and workloads of an original.
func (s Sweep) Repeating(ctx context.Context, original results.Stamp) (results.Header, error) {
	header, err := s.Header(ctx)
	if err != nil {
		return header, err
	}
	var differences []string
	differs := func(what, name, hash, wasName, wasHash string) {
		differences = append(differences, fmt.Sprintf("the %s %q has SHA-256 %.12s, and the result's %.200q has %.12q", what, name, hash, wasName, wasHash))
	}
	if now, was := header.Stamp.Model, original.Model; now.SHA256 == "" || was.SHA256 == "" {
		s.notify.Tell(fmt.Sprintf("warning: a model that only a server knows has no hash to check; see that %q is the result's %.200q.", now.Name, was.Name))
	} else if now.SHA256 != was.SHA256 {
		differs("model", now.Name, now.SHA256, was.Name, was.SHA256)
	}
	for _, now := range header.Stamp.Workloads {
		// One that stands for none of the original's was added on purpose.
		i := slices.IndexFunc(original.Workloads, func(was results.Workload) bool {
			return was.Name == now.Name || !workloads.IsBuiltIn(was.Name) && !workloads.IsBuiltIn(now.Name)
		})
		if i >= 0 && !slices.ContainsFunc(original.Workloads, func(was results.Workload) bool { return was.SHA256 == now.SHA256 }) {
			differs("workload", now.Name, now.SHA256, original.Workloads[i].Name, original.Workloads[i].SHA256)
		}
	}
	switch text := strings.Join(differences, "; "); {
	case text != "" && !s.Config.Gate.Force:
		return header, fmt.Errorf("%s; give the same with --model or --workload, or add --force", text)
	case text != "":
		s.notify.Tell("warning: " + text + ", so the two runs are not comparable.")
	}
	return header, nil
}
