package upkeep

import (
	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// BackupCommand returns the command backup.
func BackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup STORE DIR",
		Short: "Copy a store, also while a server writes it",
		Long:  "Makes DIR a verified store with every event that STORE has now. DIR must be new or empty.",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, arguments []string) error {
			copied, err := eventlog.Backup(cmd.Context(), arguments[0], arguments[1])
			if err != nil {
				return err
			}
			cli.Printf(cmd.OutOrStdout(), "wrote %s: %s, verified\n  root %s\n",
				arguments[1], wording.Count(copied.Events, "event"), copied.Root)
			return nil
		},
	}
}
