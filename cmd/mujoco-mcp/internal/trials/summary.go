package trials

import (
	"io"
	"text/tabwriter"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// printSummary says what a batch came to. groups is nil unless it is a grid.
func printSummary(w io.Writer, result *run.Result, groups *study.Groups) error {
	batch, summary := result.Batch, result.Batch.Summary()
	cli.Printf(w, "%d of %s of %s: %s\n",
		summary.Present(), wording.Count(batch.Share(), "trial"), batch.Name(), summary.Endings)
	if err := printStatistics(w, summary, spreadsOf(summary), groups); err != nil {
		return err
	}
	if leftOut := summary.LeftOut(); leftOut != "" {
		cli.Printf(w, "note: %s\n", leftOut)
	}
	printWarnings(w, result.Warnings)
	return printErrors(w, batch.Trials)
}

// printStatistics prints those of each group if there are groups, and otherwise those of all trials.
func printStatistics(w io.Writer, summary study.Summary, spreads []stats.Spread, groups *study.Groups) error {
	if groups != nil {
		return printGroups(w, groups)
	}
	printRate(w, summary)
	return printSpreads(w, spreads)
}

func spreadsOf(summary study.Summary) []stats.Spread {
	if summary.Peak == nil {
		return summary.Metrics
	}
	return append(summary.Metrics, *summary.Peak)
}

func printSpreads(w io.Writer, spreads []stats.Spread) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(spreads) > 0 {
		cli.Printf(table, "METRIC\tTRIALS\tMIN\tMEDIAN\tP95\tMAX\n")
	}
	for _, s := range spreads {
		cli.Printf(table, "%s\t%d\t%.6g\t%.6g\t%.6g\t%.6g\n", cli.OneLine(s.Name), s.Count, s.Min, s.Median, s.P95, s.Max)
	}
	return table.Flush()
}

func printRate(w io.Writer, summary study.Summary) {
	if !summary.HasOutcomes() {
		return
	}
	rate := summary.Success
	cli.Printf(w, "success rate %s (95%% interval %s to %s)\n",
		wording.Percent(rate.Rate, 1), wording.Percent(rate.Low, 1), wording.Percent(rate.High, 1))
	if repeats := summary.Repeats(); repeats != "" {
		cli.Printf(w, "note: %s\n", repeats)
	}
}

func printWarnings(w io.Writer, warnings []string) {
	for _, warning := range warnings {
		cli.Printf(w, "warning: %s\n", cli.OneLine(warning))
	}
}

// printErrors prints those of the first few trials that have one.
func printErrors(w io.Writer, trials []*study.Trial) error {
	const most, mostBytes = 3, 2000
	printed := 0
	for _, trial := range trials {
		if !trial.Failed() || printed == most {
			continue
		}
		problem, err := trial.Problem()
		if err != nil {
			return err
		}
		cli.Printf(w, "trial %d failed: %s\n", trial.Index, args.ClipTo(problem, mostBytes))
		printed++
	}
	return nil
}
