package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/errata"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// Batches starts and resumes batches of trials for a call, and sets its reply. Sessions are left untouched.
type Batches struct{ call *Call }

// Batches keeps the call out of any run, since its arguments and its reply concern many.
func (c *Call) Batches() Batches {
	c.KeepOutOfRun()
	return Batches{c}
}

// Worked is what a call's work on a batch came to.
type Worked struct {
	// Batch is as the call left it.
	Batch    *study.Batch
	Warnings []string
}

// Start runs a new batch on a session's model.
func (bs Batches) Start(a *study.TrialsArguments, shard plan.Shard) (*Worked, error) {
	c := bs.call
	if a.SessionID == "" {
		return nil, errors.New("session_id: is required, unless resume is given")
	}
	s, err := c.Sessions().Use(a.SessionID)
	if err != nil {
		return nil, err
	}
	p, err := plan.Trials(a, []byte(c.request.Arguments), s.Model.Hash, shard)
	if err != nil {
		return nil, err
	}
	b := &batchRun{plan: p, model: s.modelOnly(), view: a.View(study.TrialsTool, a.Options)}
	if err := bs.begin(b, s.Run()); err != nil {
		return nil, err
	}
	return b.finish()
}

// Rerun repeats, as a new batch, runs that old has.
func (bs Batches) Rerun(a *study.RerunArguments, old *replay.Replayer) (*Worked, error) {
	c := bs.call
	p, err := plan.NewRerun(c.Context(), old, a, []byte(c.request.Arguments), 0)
	if err != nil {
		return nil, err
	}
	b, modelRun := &batchRun{plan: p.Plan, view: a.View(study.RerunTool, a.Options)}, p.ModelRun
	if a.SessionID == "" {
		b.model, err = bs.modelOf(old, modelRun)
	} else if _, err = c.Sessions().Use(a.SessionID); err == nil {
		b.model, modelRun = c.session.modelOnly(), c.session.Run()
	}
	if err != nil {
		return nil, err
	}
	if p.Study.Hash, err = plan.Identity([]byte(c.request.Arguments), b.model.Model.Hash); err != nil {
		return nil, err
	}
	if err := p.MoveTo(c.Context(), old, b.model.Model.Model); err != nil {
		return nil, err
	}
	if err := cmp.Or(b.noteEngine(old.Log, p.ModelRun, "the old trials"), b.noteErrata(c.Context(), old, p.OldRuns())); err != nil {
		return nil, err
	}
	if err := bs.begin(b, modelRun); err != nil {
		return nil, err
	}
	if a.Run != 0 && old.Log == c.recorder.store.Committed() {
		if err := bs.catchUp(b, a); err != nil {
			return nil, err
		}
	}
	return b.finish()
}

// catchUp takes the calls that a run had made when its rerun was recorded, since another client may have gone on
// with it meanwhile. Those are the calls to which verify holds the rerun.
func (bs Batches) catchUp(b *batchRun, a *study.RerunArguments) error {
	c := bs.call
	r, err := c.Replayer()
	if err != nil {
		return err
	}
	again, err := plan.NewRerun(c.Context(), r, a, []byte(c.request.Arguments), b.number)
	if err != nil {
		return err
	}
	b.plan.Calls = again.Calls
	return again.MoveTo(c.Context(), r, b.model.Model.Model)
}

func (s *Session) modelOnly() Session {
	return Session{Writer: record.Writer{Model: s.Model}}
}

// modelOf loads a recorded run's model for the time of the call.
func (bs Batches) modelOf(r *replay.Replayer, run uint64) (Session, error) {
	cursor, err := r.Open(bs.call.Context(), run)
	if err != nil {
		return Session{}, err
	}
	bs.call.cleanup = append(bs.call.cleanup, cursor.Close)
	return sessionAt("", cursor).modelOnly(), nil
}

// noteEngine warns if a run was recorded on another engine than this one.
func (b *batchRun) noteEngine(log *eventlog.Log, run uint64, subject string) error {
	change, err := record.EngineChangeSince(log, run)
	if change != "" {
		b.warn(fmt.Sprintf("%s ran on another engine: %s", subject, change))
	}
	return err
}

// noteErrata warns of the faults that old runs met. Their reruns follow the same rules.
func (b *batchRun) noteErrata(ctx context.Context, old *replay.Replayer, runs []uint64) error {
	notices, err := errata.Find(ctx, old, runs)
	for _, notice := range notices {
		b.warn(notice.String())
	}
	return err
}

// begin records the start of a new batch, which gives it its number.
func (bs Batches) begin(b *batchRun, modelRun uint64) error {
	c := bs.call
	if err := c.Room.Fit(c.Context(), b.model.Model.StateBytes()); err != nil {
		c.ForgetKey()
		return err
	}
	if err := b.plan.Check(b.model.Model.Model, b.view.Include); err != nil {
		return err
	}
	b.call, b.pending = c, b.plan.Indexes
	intent := c.event
	intent.Batch = &eventlog.BatchStart{Study: b.plan.Study, ModelRun: modelRun}
	b.shareArguments(&intent)
	release, err := c.recorder.batches.takeNew(func() (uint64, error) { return c.recordIntent(intent) })
	if err != nil {
		return err
	}
	c.cleanup = append(c.cleanup, release)
	b.number = c.event.Completes
	b.tally = &eventlog.Tally{Batch: b.number, Study: b.plan.Study}
	return nil
}

// Resume runs the trials that a batch lacks. If another call is at work on it, it waits for that one.
func (bs Batches) Resume(number uint64, options study.Options) (*Worked, error) {
	c := bs.call
	if err := c.Room.Without(c.Context(), func() error { return bs.wait(number, options.MaxSeconds) }); err != nil {
		c.ForgetKey()
		return nil, err
	}
	r, err := c.Replayer()
	if err != nil {
		return nil, err
	}
	b := &batchRun{call: c, number: number}
	known, err := bs.recall(b, r, options)
	if err != nil {
		return nil, err
	}
	if err := b.plan.Check(b.model.Model.Model, b.view.Include); err != nil {
		return nil, err
	}
	intent := c.event
	intent.About = number
	b.shareArguments(&intent)
	if _, err := c.recordIntent(intent); err != nil {
		return nil, err
	}
	worked, err := b.finish()
	if known.trials = b.results; err == nil && worked.Batch.Remaining() > 0 {
		c.recorder.unfinished.remember(number, known)
	}
	return worked, err
}

func (bs Batches) wait(number uint64, maxSeconds *float64) error {
	c := bs.call
	ctx := c.Context()
	if maxSeconds != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, c.began.Add(time.Duration(*maxSeconds*float64(time.Second))),
			fmt.Errorf("another call is still running batch %d; repeat this one later", number))
		defer cancel()
	}
	release, err := c.recorder.batches.take(ctx, number)
	if err == nil {
		c.cleanup = append(c.cleanup, release)
	}
	return err
}

// recall fills in a batch's run from the log, or from what its last resumption left.
func (bs Batches) recall(b *batchRun, r *replay.Replayer, options study.Options) (*progress, error) {
	known := bs.call.recorder.unfinished.take(b.number)
	if known == nil {
		done, err := study.Read(r.Log, b.number)
		if err != nil {
			return nil, err
		}
		known = &progress{trials: done.Trials}
	}
	first, err := resumableStart(r.Log, b.number)
	if err != nil {
		return nil, err
	}
	modelRun, finished := first.Batch.ModelRun, make(map[int]bool, len(known.trials))
	for _, t := range known.trials {
		modelRun, finished[t.Index] = cmp.Or(t.Run, modelRun), true
	}
	if b.model, err = bs.modelOf(r, modelRun); err != nil {
		return nil, fmt.Errorf("the model of batch %d: %w", b.number, err)
	}
	if b.plan = known.plan; b.plan == nil {
		if known.options, err = bs.recallPlan(b, r, first); err != nil {
			return nil, err
		}
		known.plan = b.plan
	}
	b.view, b.results = options.View(first.Tool, known.options), known.trials
	b.pending = slices.DeleteFunc(slices.Clone(b.plan.Indexes), func(index int) bool { return finished[index] })
	if b.tally, err = r.Log.Tally(b.number); err != nil || modelRun == first.Batch.ModelRun {
		return known, err
	}
	return known, b.noteEngine(r.Log, modelRun, "the batch's earlier trials")
}

// resumableStart returns the event that started a batch, or says why the batch cannot go on.
func resumableStart(log *eventlog.Log, number uint64) (*eventlog.Event, error) {
	first, err := log.Event(number)
	switch {
	case errors.Is(err, eventlog.ErrNotFound):
		return nil, fmt.Errorf("batch %d cannot be resumed, since its call was pruned; "+
			"mujoco_rerun repeats the trials that are kept", number)
	case err == nil && first.Batch == nil:
		return nil, fmt.Errorf("batch %d is an earlier release's, so it cannot be resumed; run its other trials as a new batch",
			number)
	}
	return first, err
}

// recallPlan plans the batch's first call again, and returns that call's options.
func (bs Batches) recallPlan(b *batchRun, r *replay.Replayer, first *eventlog.Event) (study.Options, error) {
	text, err := r.Log.Arguments(first)
	if err != nil {
		return study.Options{}, err
	}
	recorded := first.Batch.Study
	if first.Tool == study.TrialsTool {
		var a study.TrialsArguments
		if err = args.DecodeRecorded(text, &a); err == nil {
			b.plan, err = plan.Trials(&a, text, b.model.Model.Hash, plan.Shard{Index: recorded.Shard, Count: recorded.Shards})
		}
		if err == nil {
			b.plan.Study = recorded
		}
		return a.Options, err
	}
	var a study.RerunArguments
	if err := args.DecodeRecorded(text, &a); err != nil {
		return a.Options, err
	}
	again, err := plan.NewRerun(bs.call.Context(), r, &a, text, first.Seq)
	if err != nil {
		return a.Options, err
	}
	again.Study.Hash = recorded.Hash
	if again.Study != recorded {
		return a.Options, fmt.Errorf("batch %d cannot be resumed, since some of the runs that it repeats were pruned", b.number)
	}
	b.plan = again.Plan
	return a.Options, again.MoveTo(bs.call.Context(), r, b.model.Model.Model)
}

// finish runs the trials, records their tally, and makes the reply.
func (b *batchRun) finish() (*Worked, error) {
	c := b.call
	c.event.About = b.number
	for _, warning := range b.plan.Warnings {
		b.warn(warning)
	}
	err := b.runTrials()
	tally := &eventlog.Event{Tool: eventlog.TallyTool, About: b.number, Tally: b.tally}
	switch err = cmp.Or(err, c.recorder.store.Write(tally)); {
	case errors.Is(err, engine.ErrOtherOrder):
		return nil, fmt.Errorf("the rerun would be another experiment: %w", err)
	case err != nil:
		return nil, fmt.Errorf("the batch stopped after %d of %d trials: %w. %s",
			b.tally.Finished(), b.size(), err, GoingOn(b.number))
	}
	store := c.recorder.store
	batch := study.Assemble(store.Committed(), b.number, b.plan.Study, b.results)
	// Only for these does the reply read the new trials, which is otherwise not worth the wait.
	if len(b.view.Include) > 0 || slices.ContainsFunc(b.results, (*study.Trial).Failed) {
		_, err = store.Read()
	}
	if err == nil {
		c.Text, err = batch.Reply(c.Context(), replay.New(store.Committed(), c.client.models), b.view)
	}
	if err != nil {
		return nil, fmt.Errorf("the trials ran, but their table could not be made: %w. %s", err, GoingOn(b.number))
	}
	return &Worked{batch, b.view.Warnings}, nil
}

// GoingOn says what to do about a batch that was cut short.
func GoingOn(batch uint64) string {
	return fmt.Sprintf("Its finished trials are kept: %s lists them, and %s runs the others",
		study.HistoryCall(batch, study.Query{}), study.ResumeCall(batch, nil))
}
