package main

import (
	"context"
	"io"
	"log"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/report"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/recorded"
)

func reportCommand() *cobra.Command {
	var choice runChoice
	var v verifier
	var options report.Options
	cmd := &cobra.Command{
		Use:   "report [PATH...] " + runChoiceUsage + " -o FILE.html",
		Short: "Verify and replay runs or a study, and write one HTML file about them",
		Long: "Writes a self-contained report. Several bundles are read as the shards of one study.\n" +
			"If a check of the record fails, the report is still written, says so at the top, " +
			"and the exit status is not 0.",
	}
	choice.addFlags(cmd)
	v.addFlags(cmd)
	output := outputFlag(cmd, "the HTML `FILE` to write")
	cmd.Flags().StringArrayVar(&options.Signals, "signal", nil,
		"a `SIGNAL` to plot beside the guarded loads, in place of qpos; may be repeated")
	cmd.Flags().StringVar(&options.Camera, "camera", "", "the model's camera, by `NAME`, for the pictures")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		inputs, err := choice.inputs(cmd, arguments)
		if err != nil {
			return err
		}
		kept := append([]string{cmd.Flag("seal").Value.String(), v.signerPath}, inputs...)
		path, err := destination(*output, kept...)
		if err != nil {
			return err
		}
		options.Choice, options.Verifier = choice.Choice, v.Verifier
		page, err := makeReport(cmd.Context(), inputs, options)
		if err == nil {
			err = export.WriteWhole(path, page.Write)
		}
		if err != nil {
			return err
		}
		return concludeReport(cmd.OutOrStdout(), *output, page)
	}
	return cmd
}

func makeReport(ctx context.Context, paths []string, options report.Options) (*report.Report, error) {
	var o opener
	defer o.close()
	for _, path := range paths {
		if _, cause := o.open(path, eventlog.OpenLog); cause != nil {
			verdict, err := verify.Unopened(path, cause)
			if err != nil {
				return nil, inLog(err, path, paths)
			}
			options.Unopened = append(options.Unopened, verdict)
		}
	}
	renderer := viewer.NewRenderer(nil)
	defer renderer.Close()
	options.Draw = recorded.ReportPictures(renderer, viewer.Options{Camera: options.Camera})
	events, runs := newMeter("events"), newMeter("runs")
	defer events.clear()
	defer runs.clear()
	options.Verifier.Progress, options.Progress = events.update, runs.update
	return report.Make(ctx, o.logs, options)
}

func concludeReport(w io.Writer, output string, page *report.Report) error {
	printf(w, "wrote %s: %s\n", output, page.Headline())
	for _, line := range page.Remarks() {
		printf(w, "  %s\n", line)
	}
	if page.NoFrames != "" {
		log.Print(wording.Printable("some pictures are missing: " + page.NoFrames))
	}
	switch page.Verdict() {
	case replay.Identical:
		return nil
	case replay.DifferentEngine:
		return reported{exitDifferentEngine}
	}
	return reported{exitDamaged}
}
