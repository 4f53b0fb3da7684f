// Package cli is the command line: a file for each command, with its flags and wiring.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/decodebench/decodebench/internal/redact"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/version"
)

// The exit statuses.
const (
	exitDone         = 0
	exitFailed       = 1
	exitCannot       = 2
	exitInconclusive = 3
	exitInterrupted  = 130
)

// An exitStatus is the error of a command that has done its job, and printed a verdict other than a pass.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "decodebench",
		Short: "Benchmark LLM decode throughput across context length, draft depth and backend",
		Example: `  decodebench sweep
  decodebench check --engine llamacpp --model m.gguf
  decodebench gate origin/main HEAD --build ./build.sh --engine llamacpp:build/bin/llama-server --model m.gguf`,
		Version:       version.Current().String(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(sweepCommand(), reportCommand(), compareCommand(), gateCommand(), bisectCommand(), historyCommand(),
		checkCommand(), profileCommand(), publishCommand(), importCommand(),
		mergeCommand(), initCommand(), modelCommand(), doctorCommand(), engineCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	addCompletions(root)
	return root
}

// Run runs a command line and returns its exit status. It is interrupted when ctx ends.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	var status exitStatus
	switch err := root.ExecuteContext(ctx); {
	case ctx.Err() != nil:
		tell(root, "decodebench: interrupted")
		return exitInterrupted
	case errors.As(err, &status):
		return int(status)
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
