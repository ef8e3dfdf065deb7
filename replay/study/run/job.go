// Package run runs batches of trials on every core, and writes them to a store.
//
// A store has one Runner. Each call that starts, reruns or resumes a batch is a Job, for a Caller who logs the
// call itself. The server's caller is its recorder. Standalone is the caller for a command that has the store to itself.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/errata"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
)

// Runner is what the jobs on one store share. It is safe for concurrent use.
type Runner struct {
	store      *eventlog.Store
	locks      batchLocks
	unfinished unfinishedBatches
}

// NewRunner takes a store that is open for writing.
func NewRunner(store *eventlog.Store) *Runner { return &Runner{store: store} }

// Caller is the call for which a Job works.
type Caller struct {
	// Client and Arguments are as the call's events have them.
	Client    string
	Arguments []byte
	// Began is when max_seconds starts to count.
	Began time.Time
	// Build is the blob that describes this program.
	Build  content.Hash
	Models *compiler.Library
	Python *programs.Python
	Room   Room
	// RecordIntent adds the call's tool, client and arguments to an event, and logs it durably as the call's intent.
	// From then on the caller owes the log an event that completes it, whether or not the job fails.
	RecordIntent func(*eventlog.Event) error
	// Progress is told how many trials have finished, by one goroutine at a time.
	Progress func(done, total int64)
}

// Room is the memory that a call has reserved.
type Room interface {
	// Fit waits until the call may simulate states of a size.
	Fit(ctx context.Context, stateBytes int64) error
	// Without lends the room to others while the call waits for another call.
	Without(ctx context.Context, wait func() error) error
}

// Unbounded is the Room of a call that has reserved none.
type Unbounded struct{}

// Fit never waits.
func (Unbounded) Fit(context.Context, int64) error { return nil }

// Without has nothing to lend.
func (Unbounded) Without(_ context.Context, wait func() error) error { return wait() }

// Job is one call's work on a batch. It is used for one Start, Rerun, Resume, Search or ResumeSearch.
type Job struct {
	*Runner
	caller  Caller
	cleanup []func()

	batch uint64
	plan  *plan.Plan
	model record.Model
	// lists is for the intent of a new batch.
	lists string
	// round is for the intent of a search's new batch. A search's maxSeconds holds for all its rounds.
	round      *eventlog.Round
	isRound    bool
	maxSeconds *float64
	// pending lists the indexes of the trials to run.
	pending []int
	view    study.View
	// arguments names the blob of each call's arguments, and allCalls that of their list, unless there is only one trial.
	arguments []content.Hash
	allCalls  content.Hash
	// code names the files of the programs for real Python.
	code []content.Hash
	// results and tally include the trials that earlier jobs ran.
	results []*study.Trial
	tally   *eventlog.Tally
	workers
}

// NewJob returns a job that the caller must close.
func (r *Runner) NewJob(caller Caller) *Job { return &Job{Runner: r, caller: caller} }

// Close lets other jobs work on the batch. It must follow the event that completes the call,
// since that event's reply is checked against the last tally before it.
func (j *Job) Close() {
	for _, clean := range j.cleanup {
		clean()
	}
}

// Result is what a job came to.
type Result struct {
	// Batch or Search is as the job left it.
	Batch    *study.Batch
	Search   *search.Record
	Warnings []string
	// Reply is the text for the event that completes the call.
	Reply string
}

// Start runs a new batch on a session's model. The session is left untouched.
func (j *Job) Start(ctx context.Context, a *study.TrialsArguments, session *record.Writer, shard plan.Shard) (*Result, error) {
	j.model = session.Model
	return j.start(ctx, a, session.Run(), shard)
}

// start runs a new batch on the job's model, which is that of a run.
func (j *Job) start(ctx context.Context, a *study.TrialsArguments, modelRun uint64, shard plan.Shard) (*Result, error) {
	j.view = a.View(record.TrialsTool, a.Options)
	if err := j.prepare(ctx, a, j.caller.Arguments, shard); err != nil {
		return nil, err
	}
	if err := j.begin(ctx, modelRun); err != nil {
		return nil, err
	}
	return j.finish(ctx)
}

// prepare plans new trials on the job's model. text is their arguments as they are recorded.
func (j *Job) prepare(ctx context.Context, a *study.TrialsArguments, text []byte, shard plan.Shard) (err error) {
	if j.plan, err = plan.Trials(a, text, j.model.Hash, shard, engine.CurrentRules); err != nil {
		return err
	}
	if err := j.preparePrograms(ctx, j.store.Committed()); err != nil {
		return err
	}
	if err := j.plan.CheckRequire(j.model.Model, a.Require, false); err != nil {
		return err
	}
	j.lists, err = j.plan.FitGrid(j.model.Model, j.caller.Python.Code)
	return err
}

// Rerun repeats, as a new batch, runs that old has. They run on a session's model, or if that is nil, on their own.
func (j *Job) Rerun(ctx context.Context, a *study.RerunArguments, old *replay.Replayer, session *record.Writer) (*Result, error) {
	p, err := plan.NewRerun(ctx, old, a, j.caller.Arguments, 0, engine.CurrentRules)
	if err != nil {
		return nil, err
	}
	if err := p.CheckExpressions(old.Log); err != nil {
		return nil, err
	}
	j.plan, j.view = p.Plan, a.View(record.RerunTool, a.Options)
	if err := j.preparePrograms(ctx, old.Log); err != nil {
		return nil, err
	}
	modelRun := p.ModelRun
	if session != nil {
		j.model, modelRun = session.Model, session.Run()
	} else if err := j.useModelOf(ctx, old, modelRun); err != nil {
		return nil, err
	}
	if p.Study.Hash, err = plan.Identity(j.caller.Arguments, j.model.Hash); err != nil {
		return nil, err
	}
	if err := p.MoveTo(ctx, old, j.model.Model); err != nil {
		return nil, err
	}
	if err := cmp.Or(j.noteEngine(ctx, old, p.ModelRun, "the old trials"), j.noteErrata(ctx, old, p.OldRuns())); err != nil {
		return nil, err
	}
	if err := j.plan.CheckRequire(j.model.Model, a.Require, true); err != nil {
		return nil, err
	}
	if err := j.begin(ctx, modelRun); err != nil {
		return nil, err
	}
	if a.Run != 0 && old.Log == j.store.Committed() {
		if err := j.catchUp(ctx); err != nil {
			return nil, err
		}
	}
	return j.finish(ctx)
}

// catchUp plans the rerun of a single run again, from its intent. Another client may have made more calls in that run
// between the first planning and the intent, and verify expects the rerun to make those too.
func (j *Job) catchUp(ctx context.Context) error {
	r, err := j.replayer()
	if err != nil {
		return err
	}
	intent, err := r.Log.Event(j.batch)
	if err != nil {
		return err
	}
	again, _, err := j.planAgain(ctx, r, intent)
	if err != nil {
		return err
	}
	j.plan.Calls, j.plan.NewCode = again.Calls, again.NewCode
	if err := j.preparePrograms(ctx, r.Log); err != nil {
		return err
	}
	return j.caller.Python.Store(j.store, j.code)
}

// preparePrograms readies those that are for real Python. log has the code that the caller has not read from disk.
func (j *Job) preparePrograms(ctx context.Context, log *eventlog.Log) error {
	for _, code := range j.plan.NewCode {
		j.caller.Python.Add(code)
	}
	for _, command := range j.plan.Commands() {
		if err := j.caller.Python.Prepare(ctx, log, command); err != nil {
			return err
		}
	}
	j.code = programs.CodeOf(j.plan.Commands()...)
	return nil
}

// replayer reads the store as it is now.
func (j *Job) replayer() (*replay.Replayer, error) {
	log, err := j.store.Read()
	r := replay.New(log, j.caller.Models)
	r.Fit = j.caller.Room.Fit
	return r, err
}

// useModelOf loads a recorded run's model until the job is closed.
func (j *Job) useModelOf(ctx context.Context, r *replay.Replayer, run uint64) error {
	cursor, err := r.Open(ctx, run)
	if err != nil {
		return err
	}
	j.cleanup = append(j.cleanup, cursor.Close)
	j.model = record.ModelOf(cursor.First, cursor.Model)
	return nil
}

// noteEngine warns if a run was recorded on another engine than this one.
func (j *Job) noteEngine(ctx context.Context, r *replay.Replayer, run uint64, subject string) error {
	change, err := record.EngineChangeSince(r.Log, run)
	if change == "" {
		return err
	}
	replayed, err := r.Replay(ctx, record.Scope{Run: run}, nil)
	if err != nil {
		return err
	}
	warning := fmt.Sprintf("%s ran on another engine: %s. The replay of run %d is %s", subject, change, run, replayed.Verdict)
	if replayed.Deviation != nil {
		warning += ". Its deviation: " + replayed.Deviation.Size()
	}
	j.warn(warning)
	return nil
}

// noteErrata warns of the faults that old runs met. Their reruns follow the same rules, and so meet them too.
func (j *Job) noteErrata(ctx context.Context, old *replay.Replayer, runs []uint64) error {
	notices, err := errata.Find(ctx, old, runs)
	for _, notice := range notices {
		j.warn(notice.String())
	}
	return err
}

// begin logs the intent of a new batch, whose seq is the batch's number.
func (j *Job) begin(ctx context.Context, modelRun uint64) error {
	if err := j.caller.Room.Fit(ctx, j.model.StateBytes()); err != nil {
		return err
	}
	if err := j.plan.Check(j.model.Model, j.view.Include); err != nil {
		return err
	}
	if err := j.caller.Python.Store(j.store, j.code); err != nil {
		return err
	}
	intent := &eventlog.Event{Code: j.code, Batch: &eventlog.BatchStart{Study: j.plan.Study, ModelRun: modelRun, Lists: j.lists, Round: j.round}}
	j.shareArguments(intent)
	if err := j.recordNew(intent); err != nil {
		return err
	}
	j.batch, j.pending = intent.Seq, j.plan.Indexes
	j.tally = &eventlog.Tally{Batch: j.batch, Study: j.plan.Study}
	return nil
}

// recordNew logs the intent of a new batch or search, and holds its number until the job is closed.
func (j *Job) recordNew(intent *eventlog.Event) error {
	release, err := j.locks.takeNew(func() (uint64, error) {
		err := j.caller.RecordIntent(intent)
		return intent.Seq, err
	})
	if err == nil {
		j.cleanup = append(j.cleanup, release)
	}
	return err
}

// finish runs the trials, logs their tally, and makes the reply.
func (j *Job) finish(ctx context.Context) (*Result, error) {
	for _, warning := range j.plan.Warnings {
		j.warn(warning)
	}
	err := j.runTrials(ctx)
	tally := &eventlog.Event{Tool: record.Tally.Name, About: j.batch, Tally: j.tally}
	switch err = cmp.Or(err, j.store.Write(tally)); {
	case errors.Is(err, engine.ErrOtherOrder):
		return nil, fmt.Errorf("the rerun would be another experiment: %w", err)
	case err != nil && j.isRound:
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("the batch stopped after %d of %d trials: %w. %s",
			j.tally.Finished(), j.size(), err, study.ResumeAdvice(j.batch))
	}
	result := &Result{Batch: study.Assemble(j.store.Committed(), j.batch, j.plan.Study, j.results), Warnings: j.view.Warnings}
	// The reply reads the new trials' events only for signals and for errors. Else it need not wait for bbolt.
	if len(j.view.Include)+len(j.view.Require) > 0 || slices.ContainsFunc(j.results, (*study.Trial).Failed) {
		_, err = j.store.Read()
	}
	if err == nil {
		j.view.Programs = programs.Hashes(programs.CallsInList(j.plan.CallsJSON()))
		result.Reply, err = result.Batch.Reply(ctx, replay.New(j.store.Committed(), j.caller.Models), j.view)
	}
	if err != nil {
		return nil, fmt.Errorf("the trials ran, but their table could not be made: %w. %s", err, study.ResumeAdvice(j.batch))
	}
	return result, nil
}

// BatchOf is the batch that a job's intent starts or resumes.
func BatchOf(intent *eventlog.Event) uint64 { return cmp.Or(intent.About, intent.Seq) }
