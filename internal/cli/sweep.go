package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/prepare"
	"github.com/decodebench/decodebench/internal/report"
	"github.com/decodebench/decodebench/results"
)

func sweepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Measure decode speed, draft acceptance and KV footprint over a grid of settings",
		Example: `  decodebench sweep
  decodebench sweep --model model.gguf --context 512..32k --draft 0,2 --kv-type f16,q8_0
  decodebench sweep --engine llamacpp --model hf:unsloth/Qwen3.5-0.8B-MTP-GGUF:Q4_K_M --backend cpu,cuda
  decodebench sweep --engine 'llamacpp:llama-server -fa {fa}' --param fa=on,off --model model.gguf
  decodebench sweep --engine openai:http://127.0.0.1:8000 --context 512..8k
  decodebench sweep --config long-context --dry-run
  decodebench sweep --like published.jsonl --model model.gguf`,
	}
	flags := addConfig(cmd, func(k configs.Key) bool { return !k.Gate || k.Name == "force" })
	likePath := cmd.Flags().String("like", "", "repeat the run in a result `FILE` on this machine; other flags override its settings")
	cmd.Flags().Lookup("force").Usage = "with --like, go on although the model or a workload differs"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, resumed, err := sweepConfig(flags, args)
		if err != nil {
			return err
		}
		switch {
		case cmd.Flags().Changed("like"):
			return repeatSweep(cmd, flags, config, *likePath)
		case cmd.Flags().Changed("force"):
			return errors.New("--force is for --like; leave it out")
		}
		sweep, err := prepare.Resolve(cmd.Context(), config, reporter(cmd))
		if err != nil {
			return err
		}
		if config.DryRun {
			return report.Estimate(cmd.OutOrStdout(), config.Format, sweep.Estimate())
		}
		return runSweep(cmd, sweep, resumed)
	}
	return cmd
}

// sweepConfig returns the configuration, and the path of the run to resume if there is one.
func sweepConfig(flags *settings, args []string) (config configs.Config, resumed string, err error) {
	if config, err = flags.over(configs.Default()); err != nil {
		return config, "", err
	}
	if config.Resume == configs.Auto && len(args) > 0 { // a flag whose value is optional takes it only after =
		config.Resume, args = args[0], args[1:]
	}
	if len(args) > 0 {
		return config, "", fmt.Errorf("sweep takes flags only, not %q; write a list with commas and no spaces, and see sweep --help", args[0])
	}
	if config.Resume == "" {
		return config, "", nil
	}
	if resumed, config, err = prepare.Saved(config); err != nil {
		return config, "", err
	}
	config, err = flags.over(config)
	return config, resumed, err
}

func runSweep(cmd *cobra.Command, sweep prepare.Sweep, path string) (err error) {
	var log *results.Log
	if path == "" {
		log, path, err = sweep.Create(cmd.Context())
	} else {
		log, err = sweep.Reopen(cmd.Context(), path)
	}
	if err != nil {
		return err
	}
	return measureSweep(cmd, sweep, log, path)
}

// repeatSweep runs the sweep of a result, under the settings that the user has given.
func repeatSweep(cmd *cobra.Command, flags *settings, given configs.Config, like string) error {
	original, config, err := prepare.Like(like, given, reporter(cmd))
	if err != nil {
		return err
	}
	if config, err = flags.over(config); err != nil {
		return err
	}
	sweep, err := prepare.Resolve(cmd.Context(), config, reporter(cmd))
	if err != nil {
		return err
	}
	header, err := sweep.Repeating(cmd.Context(), original)
	if err != nil {
		return err
	}
	if config.DryRun {
		return report.Estimate(cmd.OutOrStdout(), config.Format, sweep.Estimate())
	}
	path := prepare.PathFor(config.Out, header)
	log, err := results.Create(path, header)
	if err != nil {
		return err
	}
	return measureSweep(cmd, sweep, log, path)
}

func measureSweep(cmd *cobra.Command, sweep prepare.Sweep, log *results.Log, path string) error {
	err := sweep.Measure(cmd.Context(), log, path)
	run := report.NewRun(log.File, path, sweep.Config.Format)
	if err == nil && !slices.ContainsFunc(run.Cells, func(c results.CellSummary) bool { return c.Status == results.OK }) {
		reasons := run.Cells[0].Warnings
		err = errors.New("no cell was measured. " + reasons[len(reasons)-1])
	}
	return errors.Join(err, printRuns(cmd, sweep.Config.Format, run))
}
