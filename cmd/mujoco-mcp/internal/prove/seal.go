package prove

import (
	"fmt"
	"io"
	"log"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// SealCommand returns the command seal.
func SealCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "seal [PATH]",
		Short: "Print a signed statement of the log's size and root hash",
		Long: "Prints a seal. Keep it away from the store: verify --seal then proves that the log\n" +
			"up to here was neither cut short nor rewritten. A small store is verified first;\n" +
			"of a large one, the seal has the hashes that were taken as the events were written.",
		Args: cobra.MaximumNArgs(1),
	}
	keyOnly := cmd.Flags().Bool("public-key", false, "print only this user's public key, for verify --signer")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		key, err := settings.SigningKey()
		if err != nil {
			return err
		}
		if *keyOnly {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), key.Public)
			return err
		}
		return stores.WithLog(arguments, func(r *replay.Replayer) error {
			seal, err := r.Log.Seal(key)
			if err != nil {
				return err
			}
			checked, err := r.Log.VerifyBriefly(cmd.Context(), seal)
			if err != nil {
				return err
			}
			if checked.Partial {
				log.Print("this store is large, so its events were not checked. The seal is of the events as they " +
					"were written, and verify --seal fails if one has been damaged since")
			}
			_, err = io.WriteString(cmd.OutOrStdout(), wording.Printable(seal.Text))
			return err
		})
	}
	return cmd
}
