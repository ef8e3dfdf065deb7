package trials

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/gate"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// rerunSubject names a rerun, whose own batch is thrown away.
const rerunSubject = "the rerun"

// comparison is a rerun beside the runs that it repeated.
type comparison struct {
	*run.Result
	changes  *study.Changes
	was, now study.Summary
	// verdict is nil if there are no criteria.
	verdict *stats.Verdict
	// groups is nil unless the batch is a grid.
	groups *study.Groups
}

// compare judges the rerun by the reader's criteria, or else by those of the old batch, unless that is only a shard.
func (r *rerunner) compare(ctx context.Context, old *eventlog.Log, result *run.Result, simulator study.Simulator) (*comparison, error) {
	batch, require, by := result.Batch, r.gate.Require, study.ByResult
	if len(require) == 0 {
		by = study.ByResultAndPeak
	}
	if len(require) == 0 && r.request.Batch != 0 && batch.Study.Shards <= 1 {
		repeated, err := study.Read(old, r.request.Batch)
		if err != nil {
			return nil, err
		}
		if require, err = repeated.Require(); err != nil {
			return nil, err
		}
	}
	changes, err := batch.Changes(old, 0, by)
	if err != nil {
		return nil, err
	}
	c := &comparison{Result: result, changes: changes, was: changes.Earlier(batch), now: batch.Summary()}
	simulators := func(*eventlog.Log) study.Simulator { return simulator }
	if !batch.IsGrid() {
		c.verdict, err = batch.JudgeBy(ctx, simulators, changes, require)
	} else if c.groups, err = batch.Groups(ctx, simulators, changes, require); err == nil {
		c.verdict = c.groups.Verdict
	}
	return c, err
}

// conclude prints the comparison, and gives the exit status.
func (r *rerunner) conclude(out io.Writer, c *comparison) error {
	if *r.asJSON {
		cli.Printf(out, "%s\n", c.json())
		out = io.Discard
	} else if err := c.print(out); err != nil {
		return err
	}
	r.gate.Judge(rerunSubject, c.verdict)
	if len(r.gate.Require) == 0 {
		r.gate.Check(rerunSubject, "no trial changes", len(c.changes.Changed) == 0, c.headline())
		planned := c.Batch.Study
		problem := fmt.Sprintf("%d of %d trials have no run to repeat; --run N repeats one alone", planned.Lacking, planned.Share())
		r.gate.CheckAloud(out, rerunSubject, "every trial is repeated", planned.Lacking == 0, problem)
	}
	return r.gate.Conclude()
}

func (c *comparison) headline() string {
	return fmt.Sprintf("%d of %s changed; now %s", len(c.changes.Changed), wording.Count(c.now.Trials, "trial"), c.now.Endings)
}

func (c *comparison) print(w io.Writer) error {
	cli.Printf(w, "%s\n", c.headline())
	if err := printStatistics(w, c.now, c.pairedSpreads(), c.groups); err != nil {
		return err
	}
	printWarnings(w, c.Warnings)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(trial, oldRun, was, now, peakWas, peakNow any) {
		cli.Printf(table, "%v\t%v\t%v\t%v", trial, oldRun, was, now)
		if c.was.Peak != nil || c.now.Peak != nil {
			cli.Printf(table, "\t%v\t%v", peakWas, peakNow)
		}
		cli.Printf(table, "\n")
	}
	if len(c.changes.Changed) > 0 {
		row("TRIAL", "OLD RUN", "WAS", "NOW", "PEAK WAS", "PEAK NOW")
	}
	for _, t := range c.changes.Changed {
		before := c.changes.Before[t]
		was, now := cli.WithOutcome(before.Status, before.Outcome), cli.WithOutcome(t.Status, t.Outcome)
		row(t.Index, t.Reruns, cli.OneLine(was), cli.OneLine(now), peakText(before.Guard), peakText(t.Guard))
	}
	return errors.Join(table.Flush(), printErrors(w, c.changes.Changed), gate.Print(w, rerunSubject, c.verdict))
}

func peakText(guard *eventlog.Guard) string {
	if guard == nil {
		return "-"
	}
	return fmt.Sprintf("%.4g N", guard.PeakN)
}

// pairedSpreads has each quantity as it was, and then as it is. One that only the rerun has comes last.
func (c *comparison) pairedSpreads() (paired []stats.Spread) {
	add := func(spread stats.Spread, when string) {
		spread.Name += " " + when
		paired = append(paired, spread)
	}
	rest := slices.Clone(spreadsOf(c.now))
	for _, was := range spreadsOf(c.was) {
		now := stats.SpreadOf(was.Name, nil)
		if i := slices.IndexFunc(rest, func(s stats.Spread) bool { return s.Name == was.Name }); i >= 0 {
			now = rest[i]
			rest = slices.Delete(rest, i, i+1)
		}
		add(was, "was")
		add(now, "now")
	}
	for _, now := range rest {
		add(now, "now")
	}
	return paired
}

// json uses the names of mujoco_rerun's reply.
func (c *comparison) json() string {
	t := reply.New(0).Raw("{").Key("trials").Int(int64(c.now.Trials)).Key("changed").Int(int64(len(c.changes.Changed)))
	if lacking := c.Batch.Study.Lacking; lacking > 0 {
		t.Key("missing_trials").Int(int64(lacking))
	}
	if c.verdict != nil {
		c.verdict.Write(t.Key("verdict"), t.Exact)
	}
	if c.groups != nil {
		c.groups.Write(t.Key("groups"), false, math.MaxInt, t.Exact)
	} else {
		writeSpreads(t, "was_", c.was)
		writeSpreads(t, "", c.now)
	}
	t.Key("rows").Raw("[")
	for _, trial := range c.changes.Changed {
		t.Raw("{").Key("trial").Int(int64(trial.Index)).Key("was_run").Int(int64(trial.Reruns))
		writeResult(t, "was_", c.changes.Before[trial])
		writeResult(t, "", study.TrialResult{Status: trial.Status, Outcome: trial.Outcome, Guard: trial.Guard})
		t.End('}')
	}
	if t.End(']'); len(c.Warnings) > 0 {
		t.Key("warnings").Value(c.Warnings)
	}
	return t.End('}').String()
}

func writeSpreads(t *reply.Text, prefix string, s study.Summary) {
	if s.Peak != nil {
		s.Peak.Write(t.Key(prefix+stats.Peak), s.Trials, t.Exact)
	}
	t.Key(prefix + "metrics").Raw("{")
	for _, metric := range s.Metrics {
		metric.Write(t.Key(metric.Name), s.Trials, t.Exact)
	}
	t.End('}')
}

func writeResult(t *reply.Text, prefix string, result study.TrialResult) {
	if t.Key(prefix + "status").Quote(result.Status); result.Outcome != "" {
		t.Key(prefix + "outcome").Quote(result.Outcome)
	}
	study.WritePeak(t.Key(prefix+stats.Peak), result.Guard)
}
