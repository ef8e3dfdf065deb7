package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/diff"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [PATH] RUN RUN",
		Short: "Show how two runs differ, and where their states part",
		Args:  cobra.RangeArgs(2, 3),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		path := arguments[:len(arguments)-2]
		var runs [2]uint64
		for i, text := range arguments[len(path):] {
			var err error
			if runs[i], err = parseRun(text); err != nil {
				return err
			}
		}
		return withLog(path, func(r *replay.Replayer) error {
			difference, err := diff.Runs(cmd.Context(), r, runs[0], runs[1])
			if err != nil {
				return err
			}
			if *asJSON {
				return printJSON(cmd.OutOrStdout(), difference)
			}
			printDiff(cmd.OutOrStdout(), difference)
			return nil
		})
	}
	return cmd
}

func printDiff(w io.Writer, d *diff.Diff) {
	printf(w, "a: run %d, %s\nb: run %d, %s\n",
		d.RunA, wording.Count(d.StepsA, "step"), d.RunB, wording.Count(d.StepsB, "step"))
	if d.Model != nil {
		printf(w, "model: %s -> %s (%s)\n",
			d.Model.A.Short(), d.Model.B.Short(), oneLine(strings.Join(d.Model.Files, ", ")))
		for _, change := range d.Model.Parameters {
			printf(w, "model %s: %s -> %s\n", oneLine(change.Key), change.A, change.B)
		}
	}
	for _, change := range d.Config {
		printf(w, "config %s: %s -> %s\n", oneLine(change.Key), change.A, change.B)
	}
	for _, change := range d.Calls {
		for i, call := range []*diff.RecordedCall{change.A, change.B} {
			if call != nil {
				printf(w, "call in %c, event %d: %s %s\n", 'a'+i, call.Seq, call.Tool, oneLine(call.Arguments))
			}
		}
	}
	if d.Unlisted > 0 {
		printf(w, "and %s\n", wording.Count(d.Unlisted, "more difference"))
	}
	if d.Model == nil && len(d.Config)+len(d.Calls) == 0 {
		printf(w, "the model, the config and the calls are the same\n")
	}
	if first := d.FirstDifference; first != nil {
		printf(w, "the states part at step %d (step %d of b): %s is %v in a and %v in b\n",
			first.Step, first.StepB, first.Field, first.A, first.B)
	} else {
		printf(w, "qpos, qvel and ctrl are identical for as long as both runs last\n")
	}
}
