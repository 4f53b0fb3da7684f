package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/units"
)

// repeatCommands returns the command that repeats a sweep from its file, and then the same in
// plain flags. Those are left out if they would have a reader run a stranger's command or address.
func (r Run) repeatCommands() []string {
	if isImported(r.Summary) || len(r.Sides) > 1 {
		return nil
	}
	path := cmp.Or(r.path, "FILE")
	if !filepath.IsLocal(path) { // a report is passed on, and its reader has other folders
		path = filepath.Base(path)
	}
	commands := []string{"decodebench sweep --like " + shellquote.Join(filepath.ToSlash(path))}
	c := r.Settings()
	hasPlace := func(spec string) bool { return strings.Contains(spec, ":") }
	if len(r.Sides)+len(c.Env)+len(c.Params) > 0 || c.Start != "" || slices.ContainsFunc(c.Engines, hasPlace) || c.Check() != nil {
		return commands
	}
	words, usual := []string{"decodebench", "sweep"}, defaultFlags()
	for _, flag := range flagsOf(c) {
		if flag[0] == "--context" || !slices.Contains(usual, flag) {
			words = append(words, known(flag[:]...)...)
		}
	}
	return append(commands, shellquote.Join(words...))
}

var defaultFlags = sync.OnceValue(func() [][2]string { return flagsOf(configs.Default()) })

// flagsOf returns the flags and values that give a configuration's grid and sampling.
func flagsOf(c configs.Config) (flags [][2]string) {
	add := func(name, value string) {
		if value != "" {
			flags = append(flags, [2]string{"--" + name, value})
		}
	}
	counts := func(write func(int) string, values ...int) string {
		return strings.Join(columnOf(values, "", false, write).values, ",")
	}
	orAuto := func(n int) string { return cmp.Or(ifKnown(n, strconv.Itoa(n)), configs.Auto) }
	for _, spec := range c.Engines {
		add("engine", spec)
	}
	add("model", c.Model)
	add("context", counts(units.Tokens, c.Contexts...))
	add("draft", counts(strconv.Itoa, c.Drafts...))
	add("drafter", strings.Join(c.Drafters, ","))
	add("backend", strings.Join(c.Backends, ","))
	add("workload", strings.Join(c.Workloads, ","))
	add("kv-type", strings.Join(c.KVTypes, ","))
	add("threads", counts(orAuto, c.Threads...))
	add("allocate", orAuto(c.Allocate))
	add("temperature", fmt.Sprint(c.Temperature))
	add("seed", fmt.Sprint(c.Seed))
	add("tokens", strconv.Itoa(c.Tokens))
	add("runs", orAuto(c.Runs))
	add("budget", ifKnown(int64(c.Budget), c.Budget.String()))
	if c.Thinking {
		flags = append(flags, [2]string{"--thinking"})
	}
	return flags
}
