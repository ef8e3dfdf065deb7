package search

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// Describe reads the entry of a batch or a search. A search counts all its trials, and has the results of its answer's confirmation.
func Describe(ctx context.Context, log *eventlog.Log, simulator study.Simulator, number uint64) (*study.Entry, error) {
	entry, _, err := DescribeWithBatches(ctx, log, simulator, number)
	return entry, err
}

// DescribeWithBatches also gives the batch itself, or the search's rounds.
func DescribeWithBatches(ctx context.Context, log *eventlog.Log, simulator study.Simulator, number uint64) (*study.Entry, []*study.Batch, error) {
	_, isSearch, err := log.RoundsOf(number)
	if err != nil {
		return nil, nil, err
	}
	if !isSearch {
		batch, err := study.Read(log, number)
		if err != nil {
			return nil, nil, err
		}
		entry, err := batch.Describe(ctx, simulator)
		return entry, []*study.Batch{batch}, err
	}
	r, err := Read(ctx, log, simulator, number)
	if err != nil {
		return nil, nil, err
	}
	entry, err := r.describe(ctx, log, simulator)
	return entry, r.Batches(), err
}

func (r *Record) describe(ctx context.Context, log *eventlog.Log, simulator study.Simulator) (*study.Entry, error) {
	e := &study.Entry{
		Batch: r.Event.Seq, Name: r.Title(), Started: r.Event.Time(), Varied: r.Places, Size: r.Problem.Budget,
	}
	if batches := r.Batches(); len(batches) > 0 {
		first, err := batches[0].Describe(ctx, simulator)
		if err != nil {
			return nil, err
		}
		e.Model, e.Programs = first.Model, first.Programs
	}
	if r.Answer != nil {
		e.Summary, e.Success = r.Answer.Batch.Summary(), r.Answer.Sample.Success
		for _, answer := range r.Answer.Batch.Points() { // there is one
			e.BestGroup = &answer
		}
	}
	e.Summary.Trials = r.Used()
	if r.IsFinished() {
		e.State, e.Verdict = study.StateFinished, r.Verdict()
		return e, nil
	}
	running, err := study.IsRunning(log, r.Event.Seq)
	if e.State = study.StateStopped; running {
		e.State = study.StateRunning
	}
	return e, err
}
