package prove

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// ReplayCommand returns the command replay.
func ReplayCommand() *cobra.Command {
	var session string
	var run cli.RunFlag
	cmd := &cobra.Command{
		Use:   "replay [PATH]",
		Short: "Re-execute the physics and compare it with the record",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := cli.JSONFlag(cmd)
	cmd.Flags().StringVar(&session, "session", "", "only the session with this `ID`")
	cmd.Flags().Var(&run, "run", "only this run")
	cmd.MarkFlagsMutuallyExclusive("session", "run")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		var result *verify.Replayed
		err := stores.WithLog(arguments, func(r *replay.Replayer) (err error) {
			meter := cli.NewMeter("steps")
			defer meter.Clear()
			result, err = verify.Replay(cmd.Context(), r, record.Scope{Session: session, Run: uint64(run)}, meter.Update)
			return err
		})
		if damage, unopenable := errors.AsType[*eventlog.Damage](err); unopenable {
			altered := &replay.Result{Verdict: replay.Diverged, FirstDivergence: replay.DivergenceOfDamage(damage)}
			result, err = &verify.Replayed{Result: altered}, nil
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			err = cli.PrintJSON(cmd.OutOrStdout(), result)
		default:
			printReplay(cmd.OutOrStdout(), result.Result)
			for _, notice := range result.Errata {
				cli.Printf(cmd.OutOrStdout(), "warning: %s\n", notice)
			}
		}
		if d := result.FirstDivergence; d != nil {
			return cli.Reported{Status: cli.DivergenceStatus(d)}
		}
		return err
	}
	return cmd
}

func printReplay(w io.Writer, result *replay.Result) {
	if d := result.FirstDivergence; d != nil {
		cli.Printf(w, "%s: %s\n", result.Verdict, d.Error())
		return
	}
	cli.Printf(w, "%s: %s, %s and %s reproduce bit for bit\n", result.Verdict,
		wording.Count(result.Runs, "run"), wording.Count(result.Events, "event"), wording.Count(result.Steps, "step"))
	for _, line := range result.Findings() {
		cli.Printf(w, "%s\n", line)
	}
	if result.External > 0 {
		cli.Printf(w, "%s (Isaac Sim): not sent again, and not verified\n", wording.Count(result.External, "external event"))
	}
}
