package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/report"
)

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "model", Short: "Look into and download models", Args: cobra.NoArgs,
		Example: "  decodebench model info model.gguf",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(modelInfoCommand(), modelPullCommand())
	return cmd
}

func modelInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "info [MODEL]",
		Short:   "Print a model's architecture, whether it has MTP, and its KV bytes per token",
		Example: "  decodebench model info model.gguf\n  decodebench model info synth:qwen3.5-0.8b:q4_k_m",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := addSettings(cmd, "model", "format")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := flags.over(configs.Default())
		if err != nil {
			return err
		}
		if len(args) > 0 {
			config.Model = args[0]
		}
		model, err := models.Resolve(cmd.Context(), config.Model, reporter(cmd))
		if err != nil {
			return err
		}
		return report.Model(cmd.OutOrStdout(), config.Format, model)
	}
	return cmd
}

func modelPullCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pull MODEL",
		Short:   "Download or write a model, unless it is in the cache, and print its path",
		Example: "  decodebench model pull hf:unsloth/Qwen3.5-0.8B-MTP-GGUF:Q4_K_M",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := models.Resolve(cmd.Context(), args[0], reporter(cmd))
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), model.Paths[0])
			}
			return err
		},
	}
}
