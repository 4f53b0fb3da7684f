package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/publish"
	"github.com/decodebench/decodebench/internal/textfile"
)

func publishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish [FILE|FOLDER...]",
		Short: "Add results to a folder with a static site, without what identifies you or your machine",
		Long: `Publish checks each result, takes out names, folders, addresses, serial numbers and secrets, and
saves it as one file under runs/. It prints the path of each, and uploads nothing. It then builds the
site, which git ignores; with no results given, it does only that.`,
		Example: `  decodebench publish result.jsonl
  decodebench publish .decodebench/runs --out docs/benchmarks
  decodebench publish`,
	}
	out := cmd.Flags().String("out", "results/published", "the `FOLDER` to publish in")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *out == "" {
			return errors.New("--out: a value is missing; give a folder, such as results/published")
		}
		for i, path := range paths {
			paths[i] = host.ExpandHome(path)
		}
		outcome, err := publish.Publish(cmd.Context(), filepath.Clean(host.ExpandHome(*out)), paths)
		if err != nil {
			return err
		}
		return printPublished(cmd, outcome)
	}
	return cmd
}

func printPublished(cmd *cobra.Command, outcome publish.Outcome) error {
	added := 0
	for _, file := range outcome.Files {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), textfile.Printable(file.To)); err != nil {
			return err
		}
		if file.IsNew {
			added++
		}
	}
	if outcome.Runs > 0 {
		tell(cmd, fmt.Sprintf("Runs added: %d, of %d in the site. Open %s to see it.", added, outcome.Runs, outcome.Index))
	}
	if len(outcome.Problems) == 0 {
		return nil
	}
	last := len(outcome.Problems) - 1
	for _, problem := range outcome.Problems[:last] {
		tell(cmd, "decodebench: "+problem.Error())
	}
	return outcome.Problems[last]
}
