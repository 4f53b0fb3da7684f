package cli

import (
	"os/signal"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/protocol"
	"github.com/decodebench/decodebench/internal/version"
)

// garbagePercent is small because the heap is nearly all weights and KV, which cost nothing to scan.
const garbagePercent = 5

func engineCommand() *cobra.Command {
	return &cobra.Command{
		Use:     launch.Subcommand,
		Short:   "Serve the built-in engine over the stdio protocol",
		Example: "  decodebench sweep --engine 'stdio:old/decodebench engine'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			signal.Reset() // there is nothing to save, and a read of stdin cannot be interrupted
			debug.SetGCPercent(garbagePercent)
			server := protocol.Server{
				Name: native.Name, Version: version.Current().String(), Launcher: native.Launcher{},
				Abilities: []string{protocol.Resume, protocol.Pin, protocol.Save, protocol.Grammar},
			}
			return server.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
