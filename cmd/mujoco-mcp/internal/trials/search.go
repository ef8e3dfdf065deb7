package trials

import (
	"context"
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/gate"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
)

// concludeSearch prints the answer, and holds its confirmation to the criteria.
func (r *studyRunner) concludeSearch(ctx context.Context, out io.Writer, result *run.Result, simulator study.Simulator) error {
	s := result.Search
	if *r.asJSON {
		cli.Printf(out, "%s\n", result.Reply)
		out = io.Discard
	}
	if err := printSearch(out, s); err != nil {
		return err
	}
	printWarnings(out, result.Warnings)
	verdict, err := s.Judge(ctx, func(*eventlog.Log) study.Simulator { return simulator }, r.gate.Require)
	if err != nil {
		return err
	}
	name := s.Label()
	if r.gate.Judge(name, verdict); verdict == nil {
		failed := s.Answer.Batch.Summary().Statuses[eventlog.StatusError]
		r.gate.CheckAloud(out, name, "no trial ends in an error", failed == 0, fmt.Sprintf("%d of the answer's trials ended in an error", failed))
	}
	if err := gate.Print(out, name, verdict); err != nil {
		return err
	}
	return r.gate.Conclude()
}

func printSearch(w io.Writer, s *search.Record) error {
	cli.Printf(w, "%s\n", cli.OneLine(s.String()))
	if trial := s.FailingTrial(); trial != nil {
		failed := s.State.Bracket().Failed
		missed, _ := s.State.Culprit(failed)
		cli.Printf(w, "it fails at %v, as in run %d (%s), where %s is not %s\n",
			failed.Point[0], trial.Run, cli.OneLine(trial.Ending()), cli.OneLine(string(missed.Statistic)), missed.Needs())
	}
	if s.Answer != nil {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		cli.Printf(table, "ON FRESH SEEDS\tBEST (BATCH %d)", s.Answer.Batch.Number)
		columns := []*search.Confirmation{s.Answer}
		if s.Baseline != nil {
			columns = append(columns, s.Baseline)
			cli.Printf(table, "\tSTART (BATCH %d)", s.Baseline.Batch.Number)
		}
		for _, statistic := range s.Shown() {
			cli.Printf(table, "\n%s", cli.OneLine(string(statistic)))
			for _, column := range columns {
				if value, _ := column.Sample.Value(statistic); math.IsNaN(value) {
					cli.Printf(table, "\t-")
				} else {
					cli.Printf(table, "\t%.6g", value)
				}
			}
		}
		cli.Printf(table, "\n")
		if err := table.Flush(); err != nil {
			return err
		}
	}
	for _, note := range s.Notes() {
		cli.Printf(w, "%s\n", cli.OneLine(note))
	}
	return nil
}
