package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/profile"
	"github.com/decodebench/decodebench/internal/redact"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/report"
)

const sidesHelp = `Each side is a git revision (. is the working tree, and A...B a merge base), an engine such as
llamacpp:PATH, or a result file. Sampling stops once every verdict is in.`

// gateDefaults are those that differ from a sweep's.
var gateDefaults = map[string]string{
	"context": "512,2k,8k",
	"draft":   "0,3",
	"runs":    "auto: until the cell is decided or the budget is spent",
	"budget":  "auto: 20s for each cell, or eight rounds of launches if that is longer; none with --runs",
}

// addGateConfig is addConfig, with a comparison's defaults in the help.
func addGateConfig(cmd *cobra.Command, wanted func(configs.Key) bool) *settings {
	flags := addConfig(cmd, wanted)
	restateDefaults(cmd, gateDefaults)
	return flags
}

// restateDefaults puts a command's own defaults in its flags' help.
func restateDefaults(cmd *cobra.Command, defaults map[string]string) {
	for name, value := range defaults {
		flag := cmd.Flags().Lookup(name)
		meaning, _, _ := strings.Cut(flag.Usage, "(default ")
		flag.Usage = meaning + "(default " + value + ")"
	}
}

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare BASE HEAD",
		Short: "Show how decoding differs between two revisions, engines or results",
		Long:  "Compare prints what gate does, and exits with 0 whatever the verdict.\n\n" + sidesHelp,
		Example: `  decodebench compare main . --build ./build.sh --engine llamacpp:build/bin/llama-server --model m.gguf
  decodebench compare 'llamacpp:llama-server -fa off' 'llamacpp:llama-server -fa on' --model m.gguf
  decodebench compare old.jsonl new.jsonl`,
	}
	flags := addGateConfig(cmd, allBut("resume", "inconclusive"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, _, err := judge(cmd, flags, args)
		return err
	}
	return cmd
}

func gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate [BASE] HEAD",
		Short: "Fail if the head decodes worse than the base, or breaks a budget",
		Long: "Gate exits with 0 for a pass, 1 for a regression or a broken budget, and 3 if it is inconclusive.\n" +
			"With one side it checks budgets, or derives the verdict of a saved comparison again.\n\n" + sidesHelp,
		Example: `  decodebench gate origin/main HEAD --build ./build.sh --engine llamacpp:build/bin/llama-server --model m.gguf
  decodebench gate origin/main...HEAD HEAD --config decodebench.yaml --report gate.xml
  decodebench gate llamacpp --model m.gguf --budgets 'context=8k; min_decode_tps=40'`,
	}
	flags := addGateConfig(cmd, allBut("resume"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		verdict, config, err := judge(cmd, flags, args)
		if err != nil {
			return err
		}
		return exitOf(verdict, config)
	}
	return cmd
}

// judge prints the verdict on the sides that args name. A dry run has none.
func judge(cmd *cobra.Command, flags *settings, args []string) (_ compare.Verdict, config configs.Config, err error) {
	if len(args) < 1 || len(args) > 2 {
		return "", config, fmt.Errorf("%s takes a base and a head, not %d arguments; quote an engine that has arguments, and see %[1]s --help", cmd.Name(), len(args))
	}
	session := &gate.Session{Notify: reporter(cmd)}
	var sides []gate.Side
	for _, name := range args {
		side, err := session.Identify(cmd.Context(), name)
		if err != nil {
			return "", config, err
		}
		sides = append(sides, side)
	}
	var base *gate.Side
	head := sides[len(sides)-1]
	if len(sides) == 2 {
		base = &sides[0]
	}
	if session.Config, err = flags.over(gate.Defaults(base, head)); err != nil {
		return "", config, err
	}
	if err := refuseIdleFlags(cmd, sides); err != nil {
		return "", config, err
	}
	outcome, err := session.Judge(cmd.Context(), base, head)
	switch {
	case outcome.Estimate != nil:
		return "", config, report.Estimate(cmd.OutOrStdout(), session.Config.Format, *outcome.Estimate)
	case outcome.Comparison == nil || outcome.Comparison.Err() != nil:
		return "", config, err
	}
	if session.Config.Gate.Profile && err == nil && base != nil {
		attachProfile(cmd.Context(), *session, *base, head, outcome.Comparison)
	}
	return outcome.Comparison.Verdict, session.Config, errors.Join(err, printComparison(cmd, session.Config, *outcome.Comparison))
}

// attachProfile explains the largest loss of time, if there is one. The verdict stands even if it cannot.
func attachProfile(ctx context.Context, session gate.Session, base, head gate.Side, c *compare.Comparison) {
	losses := slices.DeleteFunc(slices.Clone(c.Changes), func(c compare.Change) bool {
		return c.Verdict != compare.Regression || c.StepTimeChange == nil && c.Metric != compare.StepTime && c.FromContext == nil
	})
	if len(losses) == 0 {
		return
	}
	worst := slices.MaxFunc(losses, func(a, b compare.Change) int {
		return cmp.Compare(*cmp.Or(a.StepTimeChange, new(0.0)), *cmp.Or(b.StepTimeChange, new(0.0)))
	})
	difference, err := profile.Explain(ctx, session, base, head, worst.Cell)
	if err != nil {
		c.Notes = append(c.Notes, "There is no profile: "+redact.Text(err.Error()))
		return
	}
	c.Profile, c.Notes = difference, append(report.ProfileLines(difference), c.Notes...)
}

// refuseIdleFlags keeps a flag that these sides have no use for from seeming to have had an effect.
func refuseIdleFlags(cmd *cobra.Command, sides []gate.Side) error {
	var live, revisions bool
	for _, side := range sides {
		live, revisions = live || side.File == nil, revisions || side.Revision != nil
	}
	for _, key := range configs.Keys() {
		switch {
		case !cmd.Flags().Changed(key.Name):
		case !revisions && (key.Name == "engine" || key.Name == "build"):
			return fmt.Errorf("--%s is for a side that is a git revision; leave it out", key.Name)
		case !live && !key.Gate && key.Name != "format":
			return fmt.Errorf("--%s is for a side that is run, and these are stored; leave it out", key.Name)
		}
	}
	return nil
}
