package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/redact"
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
	like, stored := config, configs.OfResult(file.Header.Config)
	like.Contexts, like.Drafts, like.Backends, like.KVTypes, like.Threads = stored.Contexts, stored.Drafts, stored.Backends, stored.KVTypes, stored.Threads
	like.Temperature, like.Seed, like.Thinking, like.Tokens, like.Runs, like.Allocate = stored.Temperature, stored.Seed, stored.Thinking, stored.Tokens, stored.Runs, stored.Allocate
	if within(stored.Workloads, "code", "prose", "tools") {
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
