package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// A record that this engine does not confirm may be honest or forged, and nothing here can tell which.
// So its runs are made again with no regard to the record, and the reader is shown both results.

// Resimulate makes a run's calls again from its start, as a rerun would, and records nothing.
// The result has only a status and an outcome. A run that this engine cannot even start ends in an error.
// The result is nil for a run that needs real Python, which is never run unasked, and for a recorded script, whose code is not kept.
func Resimulate(ctx context.Context, r *replay.Replayer, run uint64) (*study.Trial, error) {
	if recorded, err := r.Log.Run(run); err != nil || recorded.Tool == record.Episode.Name {
		return nil, err
	}
	result := &study.Trial{Run: run, Status: eventlog.StatusError}
	p, err := plan.NewRerun(ctx, r, &study.RerunArguments{Run: int64(run)}, []byte("{}"), 0, engine.CurrentRules)
	if err != nil {
		return result, context.Cause(ctx)
	}
	if slices.ContainsFunc(p.Calls, func(call plan.TrialCall) bool { return programs.Real(call.Command) != nil }) {
		return nil, nil
	}
	c, err := r.At(ctx, run, 0)
	if err != nil {
		return result, context.Cause(ctx)
	}
	defer c.Close()
	result.Status = eventlog.StatusOK
	watch := &engine.Watch{Pause: func(int, func() []byte) error { return context.Cause(ctx) }}
	next := func(place int) int { return p.Next(place, c.Sim.State().Latch != nil) }
	for place := next(0); place < len(p.Calls); place = next(place + 1) {
		command := p.Calls[place].Command
		if engine.StartsRun(command) {
			continue // the cursor is past it
		}
		outcome, err := c.Sim.Apply(command, watch)
		if err != nil {
			result.Status = eventlog.StatusError
			break
		}
		if outcome.Tripped {
			result.Status = eventlog.StatusTripped
		}
		if outcome.Result != nil {
			result.Outcome = cmp.Or(outcome.Result.Outcome, result.Outcome)
		}
	}
	return result, context.Cause(ctx)
}

// SideBySide is how some runs ended in the record, and how they end on this engine.
type SideBySide struct {
	// Batch is 0 for runs that are no trials.
	Batch       uint64  `json:"batch,omitzero"`
	Runs        int     `json:"runs"`
	Recorded    Endings `json:"recorded"`
	Resimulated Endings `json:"resimulated"`
	// Changed counts the runs that end in another way.
	Changed int `json:"changed"`
}

// Endings is one side of that.
type Endings struct {
	Counts study.Counts `json:"endings"`
	// SuccessRate is nil unless a program returned an outcome on either side. A grid has none.
	SuccessRate *float64 `json:"success_rate,omitzero"`
}

func (e Endings) String() string {
	if e.SuccessRate == nil {
		return e.Counts.String()
	}
	return fmt.Sprintf("%.3g%% success (%s)", *e.SuccessRate*100, e.Counts)
}

// Compare sums up some recorded runs, and the same runs as Resimulate gives them. There must be at least one.
func Compare(batch uint64, recorded, resimulated []*study.Trial) SideBySide {
	both := SideBySide{Batch: batch, Runs: len(recorded)}
	for i, trial := range recorded {
		if trial.Ending() != resimulated[i].Ending() {
			both.Changed++
		}
	}
	sum := func(trials []*study.Trial) study.Summary {
		return (&study.Batch{Study: eventlog.Study{Program: true}, Trials: trials}).Summary()
	}
	was, is := sum(recorded), sum(resimulated)
	both.Recorded.Counts, both.Resimulated.Counts = was.Endings, is.Endings
	if isGrid := recorded[0].Group != nil; !isGrid && len(was.Outcomes)+len(is.Outcomes) > 0 {
		both.Recorded.SuccessRate, both.Resimulated.SuccessRate = &was.Success.Rate, &is.Success.Rate
	}
	return both
}

// Lines gives both sides, under the name of the runs.
func (s SideBySide) Lines(name string) []string {
	return []string{
		fmt.Sprintf("%s: %d of %s end in another way on this engine", name, s.Changed, wording.Count(s.Runs, "run")),
		"  recorded:     " + s.Recorded.String(),
		"  re-simulated: " + s.Resimulated.String(),
	}
}

// Name is as in "batch 3".
func (s SideBySide) Name() string {
	if s.Batch == 0 {
		return "outside a batch"
	}
	return fmt.Sprint("batch ", s.Batch)
}

// HasResult reports whether a run did anything that could end in another way.
func HasResult(run *eventlog.Run) bool {
	return run.Batch != 0 || run.Steps > 0 || run.Outcome != "" || run.Status() != eventlog.StatusOK
}

// compareByBatch has an entry for each batch among the runs, and one for the others.
func compareByBatch(ctx context.Context, r *replay.Replayer, runs []*eventlog.Run) (all []SideBySide, err error) {
	recorded, resimulated := make([]*study.Trial, len(runs)), make([]*study.Trial, len(runs))
	var batches []uint64
	places := map[uint64][]int{}
	var group errgroup.Group
	group.SetLimit(r.Workers(runs...))
	for i, run := range runs {
		if !HasResult(run) {
			continue
		}
		if places[run.Batch] == nil {
			batches = append(batches, run.Batch)
		}
		places[run.Batch] = append(places[run.Batch], i)
		group.Go(func() error {
			first, err := r.Log.Event(run.Number)
			if err == nil {
				recorded[i] = study.OfRun(r.Log, run, first)
				resimulated[i], err = Resimulate(ctx, r, run.Number)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, batch := range batches {
		var was, is []*study.Trial
		for _, i := range places[batch] {
			if resimulated[i] != nil {
				was, is = append(was, recorded[i]), append(is, resimulated[i])
			}
		}
		if len(was) > 0 {
			all = append(all, Compare(batch, was, is))
		}
	}
	return all, nil
}
