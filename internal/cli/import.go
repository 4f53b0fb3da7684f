package cli

import (
	"errors"
	"fmt"

	"github.com/decodebench/decodebench/internal/report"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/imports"
	"github.com/decodebench/decodebench/internal/textfile"
	"github.com/decodebench/decodebench/results"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Turn the output of llama-bench, llama-sweep-bench, llama-benchy or vllm bench serve into results",
		Long:  "Import recognises a tool by its output, also among log lines, and saves a result for each tool, build and\nmachine in a file. A FILE of - is standard input.",
		Example: `  decodebench import bench.json
  decodebench import old/*.md --out imported/
  llama-bench -m model.gguf -d 0,8192 -o json | decodebench import - --out bench.jsonl`,
	}
	flags := addSettings(cmd, "out", "format")
	cmd.Flags().Lookup("out").Usage = "save to this new `FILE`, or into a folder that exists or ends in / (default .decodebench/runs/)"
	model := cmd.Flags().String("model", "", "the model's `NAME`, for output that does not give it")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		config, err := flags.over(configs.Default())
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			return errors.New("import needs a file of another tool's output, or - for standard input; see import --help")
		}
		var headers []results.Header
		for _, path := range paths {
			found, err := readImport(cmd, path, *model)
			if err != nil {
				return err
			}
			headers = append(headers, found...)
		}
		saved, err := imports.Save(headers, config.Out)
		var runs []report.Run
		for _, s := range saved {
			done := map[bool]string{false: "Imported", true: "Already imported"}[s.Already]
			tell(cmd, fmt.Sprintf("%s from %s into %s", done, s.Header.Import.Source, s.Path))
			runs = append(runs, report.NewRun(s.File, s.Path, config.Format))
		}
		if err != nil {
			return err
		}
		return printRuns(cmd, config.Format, runs...)
	}
	return cmd
}

func readImport(cmd *cobra.Command, path, model string) (_ []results.Header, err error) {
	var text string
	if path == "-" {
		path = "standard input"
		text, err = textfile.ReadFrom(cmd.InOrStdin(), path, imports.MaxBytes)
	} else {
		text, err = textfile.Read(host.ExpandHome(path), imports.MaxBytes)
	}
	if err != nil {
		return nil, err
	}
	headers, notes, err := imports.Read(text, model)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, note := range notes {
		tell(cmd, fmt.Sprintf("warning: %s: %s", path, note))
	}
	return headers, nil
}
