package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/report"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Print saved results again, in any format",
		Example: `  decodebench report .decodebench/runs/*.jsonl --format csv
  decodebench report result.jsonl --format html > report.html
  decodebench report cpu.jsonl gpu.jsonl --format svg > speed.svg
  decodebench report old.jsonl --format gobench > old.txt`,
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
		var runs []report.Run
		for _, path := range paths {
			run, cutBytes, err := report.OpenRun(path, config.Format)
			if err != nil {
				return err
			}
			if cutBytes > 0 {
				tell(cmd, fmt.Sprintf("warning: the last line of %s was cut short and is left out; sweep --resume goes on from there.", path))
			}
			runs = append(runs, run)
		}
		return printRuns(cmd, config.Format, runs...)
	}
	return cmd
}

// printRuns prints the report. Where that has no room for warnings, the person gets them on stderr.
func printRuns(cmd *cobra.Command, format string, runs ...report.Run) error {
	if format != report.Table && format != report.Markdown && format != report.HTML {
		for _, run := range runs {
			for _, warning := range report.Warnings(run.Summary) {
				tell(cmd, "warning: "+warning)
			}
		}
	}
	return report.Runs(cmd.OutOrStdout(), format, runs...)
}
