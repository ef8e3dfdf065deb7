package main

import (
	"context"
	"io"
	"log"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/report"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

func reportCommand() *cobra.Command {
	var choice runChoice
	var v verifier
	cmd := &cobra.Command{
		Use:   "report [PATH] " + runChoiceUsage + " -o FILE.html",
		Short: "Verify and replay runs, and write one HTML file about them for an auditor",
		Long:  "Writes a self-contained audit report. If a check fails, the report is still written,\nsays so at the top, and the exit status is not 0.",
	}
	choice.addFlags(cmd)
	v.addFlags(cmd)
	output := outputFlag(cmd, "the HTML `FILE` to write")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		input, err := choice.input(arguments)
		if err != nil {
			return err
		}
		path, err := destination(*output, input)
		if err != nil {
			return err
		}
		page := &report.Report{Record: filepath.Base(input)}
		v.only = choice.runs
		var unlisted error
		verdict, err := v.verify(cmd.Context(), input, func(r *replay.Replayer) error {
			runs, err := choice.find(r.Log)
			if unlisted = err; err != nil && exitStatus(err) != exitDamaged {
				return err
			}
			return examine(cmd.Context(), page, r, runs)
		})
		if err == nil && verdict.OK {
			err = unlisted
		}
		if err != nil {
			return err
		}
		page.Verification = report.Verification{OK: verdict.OK, Anchored: verdict.SignerChecked || verdict.SealedEvents > 0, Findings: verdict.findings()}
		if err := writeWhole(path, page.Write); err != nil {
			return err
		}
		return concludeReport(cmd.OutOrStdout(), *output, page, verdict)
	}
	return cmd
}

func examine(ctx context.Context, page *report.Report, r *replay.Replayer, runs []uint64) error {
	renderer := viewer.NewRenderer(nil)
	defer renderer.Close()
	meter := newMeter("runs")
	defer meter.clear()
	draw := func(ctx context.Context, model *engine.Model, state []float64) ([]byte, error) {
		return renderer.PNG(ctx, model, state, viewer.Options{Width: report.FrameWidth, Height: report.FrameHeight})
	}
	return page.Examine(ctx, r, runs, draw, meter.update)
}

func concludeReport(w io.Writer, output string, page *report.Report, verdict *verdict) error {
	printf(w, "wrote %s: %s\n", output, page.Headline())
	if page.NoFrames != "" {
		log.Print(printable("some pictures are missing: " + page.NoFrames))
	}
	status := 0
	if !verdict.OK {
		printf(w, "  %s\n", verdict.Problem)
		status = exitDamaged
	}
	if failed := page.Unreproduced(); len(failed) > 0 {
		printf(w, "  run %d: %s\n", failed[0].Number, failed[0].Problem)
		for _, run := range failed {
			if run.Verdict != replay.DifferentEngine {
				status = exitDamaged
			} else if status == 0 {
				status = exitDifferentEngine
			}
		}
	}
	if status != 0 {
		return reported{status}
	}
	return nil
}
