package cli

import (
	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/doctor"
	"github.com/decodebench/decodebench/internal/report"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Show the engines and devices found, and what would make measurements noisy",
		Example: "  decodebench doctor\n  decodebench doctor --format json",
		Args:    cobra.NoArgs,
	}
	flags := addSettings(cmd, "format")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := flags.over(configs.Default())
		if err != nil {
			return err
		}
		return report.Checks(cmd.OutOrStdout(), config.Format, doctor.Examine(cmd.Context()))
	}
	return cmd
}
