package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/check"
)

// suggestions are the usual values of flags. Those that may also be a path go on to complete files.
var suggestions = map[string]struct {
	values []string
	files  bool
}{
	"engine":       {values: strings.Fields("native llamacpp ollama vllm sglang openai: stdio:")},
	"backend":      {values: strings.Fields("cpu cuda metal vulkan rocm all")},
	"kv-type":      {values: strings.Fields("f16 q8_0")},
	"drafter":      {values: strings.Fields("mtp ngram model:")},
	"inconclusive": {values: strings.Fields("pass fail")},
	"only":         {values: check.Names()},
	"workload":     {strings.Fields("code prose tools tool-call multi-turn"), true},
	"config":       {configs.Presets(), true},
}

// addCompletions teaches the shells the values of cmd's flags, and of its subcommands'.
func addCompletions(cmd *cobra.Command) {
	for name, s := range suggestions {
		if cmd.Flags().Lookup(name) == nil {
			continue
		}
		directive := cobra.ShellCompDirectiveNoFileComp
		if s.files {
			directive = cobra.ShellCompDirectiveDefault
		}
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(s.values, directive)) // the flag exists, and has none yet
	}
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}
