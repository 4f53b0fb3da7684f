package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/revision"
	"github.com/decodebench/decodebench/internal/scaffold"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write a config, and a GitHub Actions workflow that gates each pull request",
		Example: "  decodebench init --build 'make server' --engine llamacpp:build/bin/llama-server --model m.gguf",
		Args:    cobra.NoArgs,
	}
	flags := addSettings(cmd, scaffold.Keys...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := flags.over(configs.DefaultGate()); err != nil {
			return err
		}
		top := "."
		if repository, err := revision.Open(cmd.Context(), "."); err == nil && repository.Prefix() != "" { // workflows are read only there
			top = strings.Repeat("../", 1+strings.Count(filepath.ToSlash(filepath.Clean(repository.Prefix())), "/"))
		}
		if err := scaffold.Write(top, flags.given(), reporter(cmd).Tell); err != nil {
			return err
		}
		tell(cmd, "Check the config's build, engine and model, then try: decodebench gate HEAD . --config decodebench.yaml")
		return nil
	}
	return cmd
}
