package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/report"
)

var (
	commonFormats  = []string{report.Table, report.JSON, report.CSV, report.Markdown}
	resultFormats  = []string{report.HTML, report.SVG, report.GoBench}
	verdictFormats = []string{report.HTML, report.SVG, report.JUnit}

	// moreFormats are those that a command prints besides the common ones.
	moreFormats = map[string][]string{
		"sweep": resultFormats, "report": resultFormats, "import": resultFormats,
		"compare": verdictFormats, "gate": verdictFormats,
		"merge": {report.HTML, report.SVG}, // it prints a result or a verdict
	}
	formatUses = map[string]string{
		report.HTML: "results and verdicts", report.SVG: "results and verdicts",
		report.GoBench: "the results of sweep, report and import", report.JUnit: "the verdict of compare and gate",
	}
)

func formatsOf(command string) []string { return slices.Concat(commonFormats, moreFormats[command]) }

// checkFormat refuses a format that the command cannot print, before any time is spent.
func (s *settings) checkFormat(config configs.Config) error {
	printer, formats := s.command, formatsOf(s.command)
	if config.DryRun {
		printer, formats = "a dry run", commonFormats
	}
	if use, isSpecial := formatUses[config.Format]; isSpecial && !slices.Contains(formats, config.Format) {
		return fmt.Errorf("the format %s is for %s; for %s, choose from %s", config.Format, use, printer, strings.Join(formats, ", "))
	}
	return nil
}
