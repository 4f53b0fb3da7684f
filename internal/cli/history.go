package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/backends"
	"github.com/decodebench/decodebench/internal/history"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/prepare"
	"github.com/decodebench/decodebench/internal/report"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [FILE|FOLDER...]",
		Short: "Show one machine's stored results in commit order, and mark where speed changed",
		Example: `  decodebench history
  decodebench history nightly/ --machine H100 --threshold 3%`,
	}
	flags := addSettings(cmd, "format", "threshold", "drift")
	machine := cmd.Flags().String("machine", "", "`TEXT` in the name of its CPU or GPU (default: this machine, or else the one with the most results)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		config, err := flags.over(configs.Default())
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			if _, err := os.Stat(prepare.RunsFolder); err != nil {
				return fmt.Errorf("there are no results under %s; give their files or folders", prepare.RunsFolder)
			}
			paths = []string{prepare.RunsFolder}
		}
		here := host.Describe()
		here.Devices, _ = backends.Devices(cmd.Context()) // it only chooses the default machine
		h, err := history.Load(cmd.Context(), paths, *machine, config.Gate, here)
		if err != nil {
			return err
		}
		return report.History(cmd.OutOrStdout(), config.Format, h, config.Gate.Threshold(configs.Speed))
	}
	return cmd
}
