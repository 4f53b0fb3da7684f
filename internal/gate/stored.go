package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// Defaults returns the settings that the user's own are to be laid over. One stored file brings the
// thresholds that it was judged by, and a file beside a live side brings its grid. A result may come
// from anyone, so nothing that names a command, a path or an address is taken from it.
func Defaults(base *Side, head Side) configs.Config {
	config := configs.DefaultGate()
	if base == nil && head.File != nil {
		config.Gate = configs.OfResult(head.File.Header.Config).Gate
	}
	if base == nil || (base.File == nil) == (head.File == nil) {
		return config
	}
	file := head.File
	if file == nil {
		file = base.File
	}
	if file.Header.Import != nil {
		return gridOfImport(config, file.Header.Cells)
	}
	like, stored := config, configs.OfResult(file.Header.Config)
	like.Contexts, like.Drafts, like.Backends, like.KVTypes, like.Threads = stored.Contexts, stored.Drafts, stored.Backends, stored.KVTypes, stored.Threads
	like.Temperature, like.Seed, like.Thinking, like.Tokens, like.Runs, like.Allocate = stored.Temperature, stored.Seed, stored.Thinking, stored.Tokens, stored.Runs, stored.Allocate
	if !slices.ContainsFunc(stored.Workloads, func(name string) bool { return !workloads.IsBuiltIn(name) }) {
		like.Workloads = stored.Workloads
	}
	if within(stored.Drafters, engine.DrafterMTP, engine.DrafterNgram) {
		like.Drafters = stored.Drafters
	}
	// Through Set, which refuses what is no backend or KV type.
	if vetted := configs.Default(); like.Check() != nil || vetted.Set("backend", like.Backends...) != nil || vetted.Set("kv-type", like.KVTypes...) != nil {
		return config
	}
	return like
}

// gridOfImport gives config the contexts and draft depths of imported cells that a sweep can have.
func gridOfImport(config configs.Config, cells []results.PlannedCell) configs.Config {
	var contexts, drafts []string
	like, vetted := config, configs.Config{}
	for _, c := range cells {
		if context := strconv.Itoa(c.Context); vetted.Set("context", context) == nil {
			contexts, drafts = append(contexts, context), append(drafts, max(0, c.Draft).String())
		}
	}
	if like.Set("context", contexts...) != nil || like.Set("draft", drafts...) != nil || like.Check() != nil {
		return config
	}
	like.Chosen = config.Chosen // they give way to what the model can hold
	return like
}

func within(values []string, allowed ...string) bool {
	return !slices.ContainsFunc(values, func(v string) bool { return !slices.Contains(allowed, v) })
}

func label(side Side) string { return redact.Text(side.Name) }

func refusal(what string, differences []string) error {
	return fmt.Errorf("%s differ in %s; measure them alike, or add --force", what, strings.Join(differences, ", "))
}

func forcedNote(what string, differences []string) string {
	return fmt.Sprintf("%s differ in %s, and were taken together by --force.", what, strings.Join(differences, ", "))
}
