package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/report"
)

func exitOf(verdict compare.Verdict, config configs.Config) error {
	switch {
	case verdict == compare.Regression || verdict == compare.Inconclusive && config.Gate.Inconclusive == "fail":
		return exitStatus(exitFailed)
	case verdict == compare.Inconclusive && config.Gate.Inconclusive != "pass":
		return exitStatus(exitInconclusive)
	}
	return nil
}

// printComparison writes the verdict to stdout, to each --report, and to the summary of a GitHub job.
func printComparison(cmd *cobra.Command, config configs.Config, c compare.Comparison) error {
	if config.Format != report.Table && config.Format != report.Markdown {
		tell(cmd, string(c.Verdict)+": "+c.Summary)
	}
	err := report.Comparison(cmd.OutOrStdout(), config.Format, c)
	for _, path := range config.Gate.Reports {
		if saveErr := saveReport(host.ExpandHome(path), configs.FormatOfFile(path), os.O_TRUNC, c); saveErr != nil {
			err = errors.Join(err, fmt.Errorf("cannot write the report: %w; choose another --report, and derive the verdict again from the saved samples", saveErr))
		}
	}
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		if saveErr := saveReport(path, report.Markdown, os.O_APPEND, c); saveErr != nil {
			tell(cmd, fmt.Sprintf("warning: cannot add to GITHUB_STEP_SUMMARY: %v", saveErr))
		}
	}
	return err
}

func saveReport(path, format string, mode int, c compare.Comparison) error {
	var page bytes.Buffer
	if err := errors.Join(report.Comparison(&page, format, c), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err != nil {
		return err
	}
	if mode == os.O_APPEND {
		page.WriteString("\n")
	}
	_, err = page.WriteTo(file)
	return errors.Join(err, file.Close())
}
