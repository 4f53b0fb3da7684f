package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/report"
)

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Join the shards of a sweep or a gate into one result",
		Example: `  decodebench merge shard-*.jsonl --out all.jsonl
  decodebench gate all.jsonl`,
	}
	flags := addSettings(cmd, "out", "format", "force")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		config, err := flags.over(configs.Default())
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			return errors.New("merge needs the result file of each shard; see merge --help")
		}
		file, path, err := (&gate.Session{Config: config}).Merge(paths)
		if err != nil {
			return err
		}
		if tell(cmd, "Merged into "+path); compare.HasBase(file) {
			return report.Comparison(cmd.OutOrStdout(), config.Format, compare.Within(file, gate.Defaults(nil, gate.Side{File: file}).Gate))
		}
		return printRuns(cmd, config.Format, report.NewRun(file, path, config.Format))
	}
	return cmd
}
