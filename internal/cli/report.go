package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/report"
	"github.com/decodebench/decodebench/results"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report FILE...",
		Short:   "Print saved results again, in any format",
		Example: "  decodebench report .decodebench/runs/*.jsonl --format csv",
	}
	flags := addSettings(cmd, "format")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		config, err := flags.over(configs.Default())
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			return errors.New("report needs a result file; sweep saves them under .decodebench/runs/")
		}
		var summaries []results.Summary
		for _, path := range paths {
			file, err := results.Open(path)
			if err != nil {
				return err
			}
			if file.CutBytes > 0 {
				tell(cmd, fmt.Sprintf("warning: the last line of %s was cut short and is left out; sweep --resume goes on from there.", path))
			}
			summaries = append(summaries, file.Summarize())
		}
		return printSweeps(cmd, config.Format, summaries...)
	}
	return cmd
}

// printSweeps prints the report. Where that is for a program, the person gets the warnings on stderr.
func printSweeps(cmd *cobra.Command, format string, summaries ...results.Summary) error {
	if format == report.JSON || format == report.CSV {
		for _, summary := range summaries {
			for _, warning := range report.Warnings(summary) {
				tell(cmd, "warning: "+warning)
			}
		}
	}
	return report.Sweeps(cmd.OutOrStdout(), format, summaries...)
}
