package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// Resume runs the trials that a batch lacks. If another job is at work on it, it waits for that one.
func (j *Job) Resume(ctx context.Context, batch uint64, options study.Options) (*Result, error) {
	j.batch = batch
	if err := j.checkIsNoRound(); err != nil {
		return nil, err
	}
	if err := j.caller.Room.Without(ctx, func() error { return j.waitForBatch(ctx, options.MaxSeconds) }); err != nil {
		return nil, err
	}
	known, err := j.recall(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := j.preparePrograms(ctx, j.store.Committed()); err != nil {
		return nil, err
	}
	if err := j.plan.Check(j.model.Model, j.view.Include); err != nil {
		return nil, err
	}
	intent := &eventlog.Event{About: batch}
	j.shareArguments(intent)
	if err := j.caller.RecordIntent(intent); err != nil {
		return nil, err
	}
	result, err := j.finish(ctx)
	if err == nil && result.Batch.Remaining() > 0 {
		known.trials, known.tally = j.results, j.tally
		j.unfinished.remember(batch, known)
	}
	return result, err
}

func (j *Job) waitForBatch(ctx context.Context, maxSeconds *float64) error {
	if maxSeconds != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, j.caller.Began.Add(time.Duration(*maxSeconds*float64(time.Second))),
			fmt.Errorf("another call is still running batch %d; repeat this one later", j.batch))
		defer cancel()
	}
	release, err := j.locks.take(ctx, j.batch)
	if err == nil {
		j.cleanup = append(j.cleanup, release)
	}
	return err
}

// recall fills in the job from the log, or from what the batch's last resumption remembered.
func (j *Job) recall(ctx context.Context, options study.Options) (*unfinishedBatch, error) {
	r, err := j.replayer()
	if err != nil {
		return nil, err
	}
	known := j.unfinished.take(j.batch)
	if known == nil {
		done, err := study.Read(r.Log, j.batch)
		if err != nil {
			return nil, err
		}
		known = &unfinishedBatch{trials: done.Trials, tally: done.Tally()}
	}
	intent, err := resumableIntent(r.Log, j.batch)
	if err != nil {
		return nil, err
	}
	// A finished trial is the better source of the model, since the run that first lent it may have been pruned.
	modelRun, finished := intent.Batch.ModelRun, make(map[int]bool, len(known.trials))
	for _, t := range known.trials {
		modelRun, finished[t.Index] = cmp.Or(t.Run, modelRun), true
	}
	if err := j.useModelOf(ctx, r, modelRun); err != nil {
		return nil, fmt.Errorf("the model of batch %d: %w", j.batch, err)
	}
	if known.plan == nil {
		if known.plan, known.options, err = j.planAgain(ctx, r, intent); err != nil {
			return nil, err
		}
		known.plan.Study.Hash = intent.Batch.Study.Hash
		if known.plan.Study != intent.Batch.Study {
			return nil, fmt.Errorf("batch %d cannot be resumed, since some of the runs that it repeats were pruned", j.batch)
		}
	}
	j.plan, j.view, j.results = known.plan, options.View(intent.Tool, known.options), known.trials
	j.pending = slices.DeleteFunc(slices.Clone(j.plan.Indexes), func(index int) bool { return finished[index] })
	j.tally = new(*known.tally) // the last call's event keeps the old one
	j.tally.Counts = slices.Clone(j.tally.Counts)
	if modelRun == intent.Batch.ModelRun {
		return known, nil
	}
	return known, j.noteEngine(ctx, r, modelRun, "the batch's earlier trials")
}

// resumableIntent returns the event that started a batch, or says why the batch cannot go on.
func resumableIntent(log *eventlog.Log, batch uint64) (*eventlog.Event, error) {
	intent, err := log.Event(batch)
	switch {
	case errors.Is(err, eventlog.ErrNotFound):
		return nil, fmt.Errorf("batch %d cannot be resumed, since its call was pruned; "+
			"mujoco_rerun repeats the trials that are kept", batch)
	case err == nil && intent.Batch != nil && intent.Batch.Study.Open:
		return nil, fmt.Errorf("batch %d is a recorded script's, so it cannot be resumed; record the script again", batch)
	case err == nil && intent.Batch == nil:
		return nil, fmt.Errorf("batch %d is an earlier release's, so it cannot be resumed; run its other trials as a new batch",
			batch)
	}
	return intent, err
}

// planAgain plans the call that started a batch, for the job's model, and returns that call's options.
func (j *Job) planAgain(ctx context.Context, r *replay.Replayer, intent *eventlog.Event) (*plan.Plan, study.Options, error) {
	text, err := r.Log.Arguments(intent)
	if err != nil {
		return nil, study.Options{}, err
	}
	request, err := plan.DecodeIntent(intent, text)
	if err != nil {
		return nil, study.Options{}, err
	}
	p, err := request.Plan(ctx, r, j.model.Hash, j.model.Model)
	return p, request.Options, err
}

// unfinishedBatch is what the log says of a batch that is to be resumed.
type unfinishedBatch struct {
	plan *plan.Plan
	// options are those of the call that started it.
	options study.Options
	trials  []*study.Trial
	tally   *eventlog.Tally
}

// unfinishedBatches remembers how far some batches have come, so that a batch which is
// resumed many times is read from the log only once. It is safe for concurrent use.
type unfinishedBatches struct {
	mu       sync.Mutex
	byNumber map[uint64]*unfinishedBatch
}

// take returns nil for a batch that is not remembered. It forgets the batch, in case the caller fails halfway.
func (u *unfinishedBatches) take(batch uint64) *unfinishedBatch {
	u.mu.Lock()
	defer u.mu.Unlock()
	known := u.byNumber[batch]
	delete(u.byNumber, batch)
	return known
}

func (u *unfinishedBatches) remember(batch uint64, known *unfinishedBatch) {
	const most = 8
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byNumber == nil || len(u.byNumber) == most {
		u.byNumber = map[uint64]*unfinishedBatch{}
	}
	u.byNumber[batch] = known
}
