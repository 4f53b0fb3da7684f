package cli

import (
	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/report"
)

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "model", Short: "Look into models", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(modelInfoCommand())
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
		model, err := models.Resolve(cmd.Context(), config.Model, notifier(cmd))
		if err != nil {
			return err
		}
		return report.Model(cmd.OutOrStdout(), config.Format, model)
	}
	return cmd
}
