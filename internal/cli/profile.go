package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/profile"
	"github.com/decodebench/decodebench/internal/report"
)

// profileHelp is for the flags whose meaning or default differs from a sweep's.
var profileHelp = map[string]string{
	"context": "prompt `TOKENS`: 512,2k; 512..32k doubles; 1k..8k+1k steps (default 512,8k)",
	"draft":   "most tokens drafted per step, as `DEPTHS`: 0,1,3 or 0..4 (default 0)",
	"tokens":  "generate `N` tokens in each sample (default 128, or 500 with the embedded model)",
	"runs":    "take `N` samples of each cell (default auto: until the budget is spent)",
	"budget":  "most wall `TIME` to measure for (default auto: about 15s, or one round if that is longer; none with --runs)",
	"out":     "save the profiles in this new or empty `FOLDER` (default under .decodebench/profiles/)",
	"format":  "`FORMAT` of the report: table, json, csv or md (default table)",
}

func profileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile [BASE] [HEAD]",
		Short: "Show where a decode step's time goes, and what grows with context or differs between two sides",
		Long: "Profile records decoding alone, and saves files that go tool pprof opens.\n\n" +
			"Each side is a git revision (. is the working tree) or an engine such as llamacpp:PATH. With none, it\nprofiles each --engine.",
		Example: `  decodebench profile --http :0
  decodebench profile --model model.gguf --context 512,32k --draft 0,3
  decodebench profile llamacpp --model model.gguf
  decodebench profile main . --build ./build.sh --engine llamacpp:build/bin/llama-server --model m.gguf`,
	}
	flags := addConfig(cmd, func(k configs.Key) bool {
		return k.Name == "build" || k.Name == "alternate" || !k.Gate && allBut("shard", "resume", "dry-run")(k)
	})
	for name, help := range profileHelp {
		cmd.Flags().Lookup(name).Usage = help
	}
	address := cmd.Flags().String("http", "", "then serve pprof's viewer on this loopback `ADDRESS`, such as :8080, until Ctrl-C")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		session, sides, err := profileSession(cmd, flags, args)
		if err != nil {
			return err
		}
		var viewer profile.Viewer
		if cmd.Flags().Changed("http") {
			if viewer, err = profile.Listen(*address); err != nil {
				return fmt.Errorf("--http: %w", err)
			}
			defer viewer.Close()
		}
		found, err := profile.Run(cmd.Context(), session, sides...)
		if found != nil {
			err = errors.Join(err, printProfile(cmd, session.Config.Format, *found))
		}
		switch {
		case err != nil || viewer.Listener == nil:
			return err
		case found.CPUFile == "":
			return errors.New("there is no CPU profile for --http to show; the report's notes say how to get one")
		}
		stderr, isFile := cmd.ErrOrStderr().(*os.File)
		return viewer.Serve(cmd.Context(), found.CPUFile, isFile && term.IsTerminal(int(stderr.Fd())), reporter(cmd).Tell)
	}
	return cmd
}

func profileSession(cmd *cobra.Command, flags *settings, args []string) (session gate.Session, sides []gate.Side, err error) {
	if len(args) > 2 {
		return session, nil, fmt.Errorf("profile takes at most a base and a head, not %d arguments; quote an engine that has arguments, and see profile --help", len(args))
	}
	session.Notify = reporter(cmd)
	if session.Config, err = flags.over(profile.Defaults()); err != nil {
		return session, nil, err
	}
	for _, name := range args {
		side, err := session.Identify(cmd.Context(), name)
		if err != nil {
			return session, nil, err
		}
		sides = append(sides, side)
	}
	revisions := slices.ContainsFunc(sides, func(side gate.Side) bool { return side.Revision != nil })
	switch changed := cmd.Flags().Changed; {
	case !revisions && changed("build"):
		err = errors.New("--build is for a side that is a git revision; leave it out")
	case !revisions && len(sides) > 0 && changed("engine"):
		err = errors.New("--engine is for a side that is a git revision, or for no side; leave it out")
	case len(sides) < 2 && changed("alternate"):
		err = errors.New("--alternate is for a base and a head; leave it out")
	}
	return session, sides, err
}

// printProfile prints the report. Where that is for a program, the person gets the warnings on stderr.
func printProfile(cmd *cobra.Command, format string, found profile.Report) error {
	if format == report.JSON || format == report.CSV {
		var told []string
		for _, cell := range found.Cells {
			for _, warning := range cell.Warnings {
				if !slices.Contains(told, warning) {
					told = append(told, warning)
					tell(cmd, "warning: "+warning)
				}
			}
		}
		tell(cmd, "The profiles are in "+found.Folder)
	}
	return report.Profile(cmd.OutOrStdout(), format, found)
}
