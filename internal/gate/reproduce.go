package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/results"
)

// checkCommand returns the command line that repeats one check in one cell, without credentials.
func (s *Session) checkCommand(c Checking, plan *bench.Plan, name string, launch bench.Launch, cell results.Cell) string {
	words, config := []string{"decodebench", "check"}, s.Config
	add := func(flag, value, usual string) {
		if value != usual {
			words = append(words, "--"+flag, redact.Credentials(value))
		}
	}
	spec := cell.Engine
	if i := slices.IndexFunc(config.Engines, func(text string) bool { return redact.Text(text) == spec }); i >= 0 {
		spec = config.Engines[i]
	} else if c.Subject != nil && c.Subject.Revision == nil {
		spec = c.Subject.Name
	}
	if c.Subject != nil && c.Subject.Revision != nil {
		words = append(words, c.Subject.Name)
	}
	add("only", name, "")
	add("engine", spec, native.Name)
	add("build", config.Gate.Build, "")
	add("model", config.Model, configs.Default().Model)
	add("context", strconv.Itoa(cell.Context), "")
	chosen := func(setting, value, usual string) {
		if !slices.Contains(launch.Engine.Fixed, setting) {
			add(strings.ReplaceAll(setting, "_", "-"), value, usual)
		}
	}
	if chosen("draft", map[bool]string{true: "0,"}[cell.Draft > 0 && config.Drafts[0] == 0]+cell.Draft.String(), ""); cell.Draft > 0 {
		chosen("drafter", launch.Settings.Drafter, "")
	}
	chosen("backend", cell.Backend, "cpu")
	chosen("kv_type", cell.KVType, "f16")
	chosen("threads", cell.Threads.String(), "")
	if !slices.Contains(launch.Engine.Fixed, "context") {
		add("allocate", strconv.Itoa(cell.AllocatedContext), "")
	}
	add("workload", config.Workloads[slices.Index(plan.Workloads, launch.Workload)], "code")
	for _, param := range config.Params {
		if value, used := launch.Engine.Params[param.Name]; used {
			add("param", param.Name+"="+value, "")
		}
	}
	for _, variable := range config.Env {
		add("env", variable, "")
	}
	add("start", config.Start, "")
	add("temperature", fmt.Sprint(config.Temperature), fmt.Sprint(configs.Default().Temperature))
	add("seed", fmt.Sprint(config.Seed), "")
	add("reference", c.Reference, "")
	return shellquote.Join(words...)
}
