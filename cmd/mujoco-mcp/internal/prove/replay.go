package prove

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/recording"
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
	python := cli.PythonFlag(cmd,
		"check recorded scripts on the MuJoCo of the Python at `PATH`, and run the record's programs under it; those can do all that you can")
	cmd.MarkFlagsMutuallyExclusive("session", "run")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		var result *verify.Replayed
		err := stores.WithLog(arguments, func(r *replay.Replayer) (err error) {
			result, err = replayLog(cmd.Context(), r, record.Scope{Session: session, Run: uint64(run)}, *python)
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
			printReplay(cmd.OutOrStdout(), result)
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

// replayLog runs no real Python unless python names one.
func replayLog(ctx context.Context, r *replay.Replayer, scope record.Scope, python string) (*verify.Replayed, error) {
	own, err := settings.Read()
	if err == nil {
		err = own.AllowPython(python)
	}
	if err != nil {
		return nil, err
	}
	if python != "" {
		player := &recording.Player{Python: python, Environment: os.Environ()}
		defer player.Close()
		r.PlayEpisode = player.Play
	}
	meter := cli.NewMeter("steps")
	result, err := verify.Replay(ctx, r, scope, meter.Update)
	meter.Clear()
	if err != nil || python == "" {
		return result, err
	}
	allowed := programs.NewPython(own.Recorder.Python)
	defer allowed.Close()
	meter = cli.NewMeter("programs")
	defer meter.Clear()
	return result, r.CheckPrograms(ctx, scope, allowed, result.Result, meter.Update)
}

func printReplay(w io.Writer, result *verify.Replayed) {
	counts := fmt.Sprintf("%s, %s and %s",
		wording.Count(result.Runs, "run"), wording.Count(result.Events, "event"), wording.Count(result.Steps, "step"))
	switch result.Verdict {
	case replay.Diverged:
		cli.Printf(w, "%s: %s\n", result.Verdict, result.FirstDivergence.Error())
		return
	case replay.DifferentEngine:
		cli.Printf(w, "%s: this engine does not confirm the record\n", result.Verdict)
		for _, both := range result.SideBySide {
			for _, line := range both.Lines(both.Name()) {
				cli.Printf(w, "%s\n", line)
			}
		}
		cli.Printf(w, "%s\n", result.FirstDivergence.Error())
	case replay.Consistent:
		cli.Printf(w, "%s: %s agree within tolerance\n", result.Verdict, counts)
		cli.Printf(w, "recorded on another engine: %s\n", result.Deviation.EngineChange)
	default:
		cli.Printf(w, "%s: %s reproduce bit for bit\n", result.Verdict, counts)
	}
	if result.Deviation != nil {
		cli.Printf(w, "deviation: %s\n", result.Deviation.Size())
	}
	for _, line := range result.Findings() {
		cli.Printf(w, "%s\n", line)
	}
	if result.CheckedPrograms > 0 {
		closeness := ""
		if result.Deviation != nil {
			closeness = ", within tolerance"
		}
		cli.Printf(w, "%s ran again under real Python, and gave the same tapes, outcomes and metrics%s\n",
			wording.Count(result.CheckedPrograms, "program"), closeness)
	}
	if result.External > 0 {
		cli.Printf(w, "%s (Isaac Sim): not sent again, and not verified\n", wording.Count(result.External, "external event"))
	}
}
