package listing

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/diff"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// DiffCommand returns the command diff.
func DiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [PATH] RUN RUN",
		Short: "Show how two runs differ, and where their states part",
		Args:  cobra.RangeArgs(2, 3),
	}
	asJSON := cli.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		path := arguments[:len(arguments)-2]
		var runs [2]uint64
		for i, text := range arguments[len(path):] {
			var err error
			if runs[i], err = cli.ParseRun(text); err != nil {
				return err
			}
		}
		return stores.WithLog(path, func(r *replay.Replayer) error {
			difference, err := diff.Runs(cmd.Context(), r, runs[0], runs[1])
			if err != nil {
				return err
			}
			if *asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), difference)
			}
			printDiff(cmd.OutOrStdout(), difference)
			return nil
		})
	}
	return cmd
}

func printDiff(w io.Writer, d *diff.Diff) {
	cli.Printf(w, "a: run %d, %s\nb: run %d, %s\n",
		d.RunA, wording.Count(d.StepsA, "step"), d.RunB, wording.Count(d.StepsB, "step"))
	if d.Model != nil {
		cli.Printf(w, "model: %s -> %s (%s)\n",
			d.Model.A.Short(), d.Model.B.Short(), cli.OneLine(strings.Join(d.Model.Files, ", ")))
		for _, change := range d.Model.Parameters {
			cli.Printf(w, "model %s: %s -> %s\n", cli.OneLine(change.Key), change.A, change.B)
		}
	}
	for _, change := range d.Config {
		cli.Printf(w, "config %s: %s -> %s\n", cli.OneLine(change.Key), change.A, change.B)
	}
	for _, change := range d.Calls {
		for i, call := range []*diff.RecordedCall{change.A, change.B} {
			if call != nil {
				cli.Printf(w, "call in %c, event %d: %s %s\n", 'a'+i, call.Seq, call.Tool, cli.OneLine(call.Arguments))
			}
		}
	}
	for _, change := range d.Programs {
		if change.A != change.B {
			cli.Printf(w, "program: %s -> %s\n", change.A.Short(), change.B.Short())
		}
		for line := range strings.Lines(change.Diff) {
			cli.Printf(w, "%s\n", wording.Printable(strings.TrimRight(line, "\r\n")))
		}
		for _, param := range change.Params {
			cli.Printf(w, "program's %s: %s -> %s\n", cli.OneLine(param.Key), param.A, param.B)
		}
	}
	if d.Unlisted > 0 {
		cli.Printf(w, "and %s\n", wording.Count(d.Unlisted, "more difference"))
	}
	if input := d.FirstInput; input != nil {
		cli.Printf(w, "the first input that differs is at step %d: %s is %s in a and %s in b\n",
			input.Step, cli.OneLine(input.Field), inputText(input.A), inputText(input.B))
	}
	if d.Model == nil && d.FirstInput == nil && len(d.Config)+len(d.Calls)+len(d.Programs) == 0 {
		cli.Printf(w, "the model, the config and the calls are the same\n")
	}
	if first := d.FirstDifference; first != nil {
		cli.Printf(w, "the states part at step %d (step %d of b): %s is %v in a and %v in b\n",
			first.Step, first.StepB, first.Field, first.A, first.B)
	} else if d.Deviation == nil {
		cli.Printf(w, "qpos, qvel and ctrl are identical for as long as both runs last\n")
	} else {
		cli.Printf(w, "qpos, qvel and ctrl agree within tolerance for as long as both runs last\n")
	}
	if d.Deviation != nil {
		cli.Printf(w, "note: %s\n", d.Deviation)
	}
}

func inputText(value *float64) string {
	if value == nil {
		return "not set to a number"
	}
	return fmt.Sprint(*value)
}
