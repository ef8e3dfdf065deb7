// Package files has the commands that hand runs over: export, report and view.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/gate"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/handover"
)

// ExportCommand returns the command export.
func ExportCommand() *cobra.Command {
	var choice runChoice
	var request handover.Request
	cmd := &cobra.Command{
		Use:   "export [PATH...] " + runChoiceUsage + " -o FILE",
		Short: "Write runs as a signed bundle, a table of their steps or results, a report, a video, or their model's files",
	}
	choice.addFlags(cmd)
	output := cli.OutputFlag(cmd, "the `FILE` to write; for the format model, a new folder")
	cli.ChoiceFlag(cmd, (*string)(&request.Format), "format", "", "by default, FILE's extension", request.Format.Values()...)
	cmd.Flags().StringArrayVar(&request.Signals, "signal", nil,
		"a `SIGNAL` for the table or the report, such as qpos, site:tip.pos or load:peg; may be repeated\n"+
			"(default for a table: qpos, qvel, ctrl, sensors, and each guarded body's load and wrench)")
	cmd.Flags().BoolVar(&request.PerTrial, "per-trial", false,
		"one row for each trial or other run: its outcome, metrics, drawn conditions and any signal's last value")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		inputs, err := choice.inputs(cmd, arguments)
		if err != nil {
			return err
		}
		request.Choice, request.Format = choice.Choice, cmp.Or(request.Format, export.FormatOf(*output))
		path := *output
		if request.Format == export.Model {
			err = checkNewFolder(path)
		} else {
			path, err = stores.Destination(*output, inputs...)
		}
		if err = cmp.Or(err, checkFormat(request, *output)); err != nil {
			return err
		}
		return handOver(cmd, inputs, *output, path, request)
	}
	return cmd
}

func checkFormat(request handover.Request, output string) error {
	format := request.Format
	if format == "" {
		return fmt.Errorf("cannot tell a format from %q; give --format with one of %s", output, strings.Join(format.Values(), ", "))
	}
	return cmp.Or(
		format.CheckOption(export.Signals, "--signal", len(request.Signals) > 0),
		format.CheckOption(export.PerTrial, "--per-trial", request.PerTrial))
}

func checkNewFolder(dir string) error {
	switch {
	case dir == "" || dir == "-":
		return errors.New("-o needs the name of a new folder")
	case eventlog.IsStore(filepath.Dir(filepath.Clean(dir))):
		return fmt.Errorf("cannot write %s: its folder is a store; choose a place outside it", dir)
	}
	return nil
}

// handOver writes the file at path, which the user named output, and says what went into it.
// It fails after writing a report whose record is not sound, or whose study misses its criteria.
func handOver(cmd *cobra.Command, inputs []string, output, path string, request handover.Request) (err error) {
	ctx, unit := cmd.Context(), "rows"
	if request.Format == export.HTML {
		unit = "runs"
	} else if request.Format.IsVideo() {
		unit = "frames"
	}
	events, work := cli.NewMeter("events"), cli.NewMeter(unit)
	request.Key, request.Progress, request.Verifier.Progress = settings.SigningKey, work.Update, events.Update
	request.Renderer = viewer.NewRenderer(nil)
	defer request.Renderer.Close()
	var written *handover.Written
	write := func(logs []*replay.Replayer) (err error) {
		written, err = handover.Write(ctx, logs, path, request)
		return err
	}
	if request.Format == export.HTML { // a report shows damage, where other formats go around it
		err = stores.WithOpenable(inputs, func(logs []*replay.Replayer, unopened []*verify.Verdict) error {
			request.Unopened = unopened
			return write(logs)
		})
	} else {
		err = stores.WithSalvaged(ctx, inputs, write)
	}
	events.Clear()
	work.Clear()
	if err != nil {
		return err
	}
	cli.Printf(cmd.OutOrStdout(), "wrote %s: %s\n", output, written.Headline)
	for _, line := range written.Remarks {
		cli.Printf(cmd.OutOrStdout(), "  %s\n", line)
	}
	noteDeviation(cmd, written.Deviation)
	for _, warning := range written.Warnings {
		log.Print(wording.Printable("warning: " + warning))
	}
	return conclude(cmd.OutOrStdout(), written)
}

// conclude prints a report's verdicts on its studies, unless its record is not sound, and gives the exit status.
func conclude(out io.Writer, written *handover.Written) error {
	if written.Verdict == replay.Diverged {
		return cli.Reported{Status: cli.ExitDamaged}
	}
	var criteria gate.Gate
	for _, judged := range written.Judged {
		criteria.Judge(judged.Study, judged.Verdict)
		if err := gate.Print(out, judged.Study, judged.Verdict); err != nil {
			return err
		}
		if judged.IsSuspect {
			criteria.CheckAloud(out, judged.Study, "the trials are those planned", false, judged.Study+" may have other trials than were planned")
		}
	}
	if err := criteria.Conclude(); err != nil || written.Verdict != replay.DifferentEngine {
		return err
	}
	return cli.Reported{Status: cli.ExitDifferentEngine}
}

// noteDeviation says how far what was shown is from the record, if another engine made that.
func noteDeviation(cmd *cobra.Command, deviation *replay.Deviation) {
	if deviation != nil {
		cli.Printf(cmd.OutOrStdout(), "note: %s\n", deviation)
	}
}
