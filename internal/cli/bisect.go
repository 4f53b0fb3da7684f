package cli

import (
	"errors"

	"github.com/decodebench/decodebench/internal/compare"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/bisect"
	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/report"
)

func bisectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bisect GOOD BAD",
		Short: "Find the commit at which decoding got worse",
		Long: `Bisect gates BAD against GOOD, then searches the commits between them for the worst regression,
measuring that cell alone. --budget is for each comparison. It exits with 0 if it finds one commit,
and 3 if it can give only a range.`,
		Example: "  decodebench bisect v1.2 main --build ./build.sh --engine llamacpp:build/bin/llama-server --model m.gguf",
	}
	flags := addGateConfig(cmd, allBut("resume", "out", "shard", "dry-run", "budgets", "drift", "force", "report", "check", "profile"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 2 {
			return errors.New("bisect takes two git revisions, the good one first; see bisect --help")
		}
		config, err := flags.over(configs.DefaultGate())
		if err != nil {
			return err
		}
		config.Out, config.Shard, config.DryRun = "", configs.Shard{}, false // a config file may have them for the gate
		config.Gate.Check, config.Gate.Profile = false, false
		result, err := bisect.Run(cmd.Context(), &gate.Session{Config: config, Notify: reporter(cmd)}, args[0], args[1])
		if result != nil {
			err = errors.Join(err, report.Bisection(cmd.OutOrStdout(), config.Format, *result))
		}
		if err != nil || result.FirstBad != nil {
			return err
		}
		return exitOf(compare.Inconclusive, config)
	}
	return cmd
}
