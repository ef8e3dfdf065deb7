package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// Describe reads the entry of a batch or a search. A search counts all its trials, and has the results of its answer's confirmation.
func Describe(ctx context.Context, log *eventlog.Log, simulator study.Simulator, number uint64) (*study.Entry, error) {
	_, isSearch, err := log.RoundsOf(number)
	if err != nil {
		return nil, err
	}
	if !isSearch {
		return study.Describe(ctx, log, simulator, number)
	}
	r, err := Read(ctx, log, simulator, number)
	if err != nil {
		return nil, err
	}
	e := &study.Entry{}
	if batches := r.Batches(); len(batches) > 0 {
		if e, err = study.Describe(ctx, log, simulator, batches[0].Number); err != nil {
			return nil, err
		}
	}
	e.Batch, e.Name, e.Started, e.Parent = number, cmp.Or(r.Name, r.Question()), r.Event.Time(), 0
	e.Varied, e.Size, e.Summary, e.Verdict, e.Annotations = slices.Clone(r.Places), r.Problem.Budget, study.Summary{}, nil, nil
	if r.Answer != nil {
		e.Summary = r.Answer.Batch.Summary()
	}
	e.Summary.Trials = r.Used()
	if r.IsFinished() {
		e.State, e.Verdict = study.StateFinished, r.Verdict()
		return e, nil
	}
	running, err := study.IsRunning(log, number)
	if e.State = study.StateStopped; running {
		e.State = study.StateRunning
	}
	return e, err
}
