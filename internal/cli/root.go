// Package cli is the command line: a file for each command, with its flags and wiring.
package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/decodebench/decodebench/internal/redact"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/version"
)

// The exit statuses. 1 and 3 are kept for verdicts.
const (
	exitDone        = 0
	exitCannot      = 2
	exitInterrupted = 130
)

// Run runs a command line and returns its exit status. It is interrupted when ctx ends.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "decodebench",
		Short:         "Benchmark LLM decode throughput across context length, draft depth and backend",
		Version:       version.Current().String(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(sweepCommand(), reportCommand(), modelCommand(), doctorCommand(), engineCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.ExecuteContext(ctx); {
	case ctx.Err() != nil:
		tell(root, "decodebench: interrupted")
		return exitInterrupted
	case err != nil:
		tell(root, "decodebench: "+strings.Join(strings.Fields(redact.Credentials(err.Error())), " "))
		return exitCannot
	default:
		return exitDone
	}
}

func reporter(cmd *cobra.Command) progress.Reporter { return progress.Reporter{Out: cmd.ErrOrStderr()} }

// tell writes one line to stderr.
func tell(cmd *cobra.Command, line string) { reporter(cmd).Tell(line) }
