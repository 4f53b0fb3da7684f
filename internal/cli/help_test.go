package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/testkit"
)

// takes returns an error unless a command line names a command, its flags, and values that they take.
func takes(words []string) error {
	cmd, rest, err := rootCommand().Find(words)
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	config := configs.Default()
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if values, ok := flag.Value.(*flagValues); ok && err == nil {
			err = config.Set(flag.Name, values.texts...)
		}
	})
	return err
}

func TestEveryCommandHasExamplesThatItTakes(t *testing.T) {
	for commands := []*cobra.Command{rootCommand()}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		cmd, own := commands[0], 0
		for line := range strings.Lines(cmd.Example) {
			line, _, _ = strings.Cut(line, " >")
			_, line, _ = strings.Cut(strings.TrimSpace(line), "decodebench ")
			line, _, _ = strings.Cut(line, " | ")
			words, err := shellquote.Split(line)
			testkit.Must(t, err)
			if err := takes(words); err != nil {
				t.Errorf("%s: %v", line, err)
			}
			own += strings.Count(line, cmd.Name())
		}
		if cmd.Example == "" || own == 0 && cmd.HasParent() {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
	if takes([]string{"sweep", "--context", "many"}) == nil || takes([]string{"sweep", "--speed"}) == nil {
		t.Error("a wrong example would be taken")
	}
}

func TestShellsCompleteCommandsAndValues(t *testing.T) {
	for line, want := range map[string]string{
		"completion bash": "__start_decodebench", "completion zsh": "#compdef", "completion fish": "complete -c", "completion powershell": "Register-ArgumentCompleter",
		"__complete che": "check", "__complete gate --config c": "ci-gpu", "__complete check --only l": "limit-tail", "--version": "decodebench version ",
	} {
		var out bytes.Buffer
		if status := Run(t.Context(), strings.Fields(line), nil, &out, &out); status != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: status %d, and no %q", line, status, want)
		}
	}
}
