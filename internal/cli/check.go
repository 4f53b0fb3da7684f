package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/check"
	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/report"
)

// checkKeys are a sweep's settings that bear on what is computed, and not on how it is timed.
var checkKeys = strings.Fields("engine model context draft drafter backend workload kv-type threads allocate param env start temperature seed timeout format build")

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [REVISION]",
		Short: "Test that an engine's decode state is right, at long context",
		Long: `Check looks for faults that give no error: a cache that is too small, a lost token, a wrong checkpoint,
a reset that forgets state, a grammar that sees rejected drafts. It exits with 1 if a check fails,
and with 2 if none could be made.`,
		Example: `  decodebench check
  decodebench check --engine llamacpp --model m.gguf --context 512,8k --draft 0,3
  decodebench check . --reference main --build ./build.sh --engine llamacpp:build/bin/llama-server --model m.gguf`,
	}
	flags := addConfig(cmd, func(k configs.Key) bool { return slices.Contains(checkKeys, k.Name) })
	restateDefaults(cmd, map[string]string{"context": "512,4160,8k", "draft": "0,1,3"})
	var wanted gate.Checking
	cmd.Flags().StringVar(&wanted.Reference, "reference", "", "the engine `SPEC` or git revision that is taken to be right, or none (default native, where it can load the model)")
	cmd.Flags().StringSliceVar(&wanted.Only, "only", nil, "run only these `CHECKS`: "+strings.Join(check.Names(), ", "))
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		session := &gate.Session{Notify: reporter(cmd)}
		if session.Config, err = flags.over(configs.DefaultCheck()); err != nil {
			return err
		}
		if len(args) > 1 {
			return errors.New("check takes one revision at most; give the other with --reference")
		} else if len(args) == 1 {
			side, err := session.Identify(cmd.Context(), args[0])
			if wanted.Subject = &side; err != nil {
				return err
			}
		}
		found, err := session.Check(cmd.Context(), wanted)
		if len(found.Checks) > 0 {
			err = errors.Join(err, report.StateChecks(cmd.OutOrStdout(), session.Config.Format, found))
		}
		switch {
		case err != nil || found.Status == check.Pass:
			return err
		case found.Status == check.Fail:
			return exitStatus(exitFailed)
		}
		return errors.New("no check could be made; see each one's reason")
	}
	return cmd
}
