package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search/strategy"
)

// A search's Job runs no trial itself. It logs each round as a call of mujoco_run_trials, with a Job of its own.

// Search starts the search that the caller's arguments define, on a session's model. The session is left untouched.
func (j *Job) Search(ctx context.Context, session *record.Writer, maxSeconds *float64) (*Result, error) {
	d, err := search.Define(j.caller.Arguments)
	if err != nil {
		return nil, err
	}
	j.model, j.maxSeconds = session.Model, maxSeconds
	start, err := j.checkSearch(ctx, d)
	if err != nil {
		return nil, err
	}
	start.ModelRun = session.Run()
	if err := j.caller.Python.Store(j.store, j.code); err != nil {
		return nil, err
	}
	intent := &eventlog.Event{Code: j.code, Search: start}
	if err := j.recordNew(intent); err != nil {
		return nil, err
	}
	return j.runSearch(ctx, search.Begin(intent, d, j.simulator()), start.ModelRun)
}

// checkSearch refuses what would be refused in a round, and finds the starting values.
func (j *Job) checkSearch(ctx context.Context, d *search.Definition) (start *eventlog.SearchStart, err error) {
	text, err := d.Probe()
	if err != nil {
		return nil, err
	}
	var a study.TrialsArguments
	if err := args.DecodeRecorded(text, &a); err != nil {
		return nil, err
	}
	if err := j.prepare(ctx, &a, text, plan.Shard{}); err != nil {
		return nil, plan.AsVary(err)
	}
	if err := j.caller.Room.Fit(ctx, j.model.StateBytes()); err != nil {
		return nil, err
	}
	if err := j.plan.Check(j.model.Model, nil); err != nil {
		return nil, err
	}
	start = &eventlog.SearchStart{}
	if start.Signals, err = j.plan.CheckSought(j.model.Model, d.Problem.Statistics(), j.caller.Python.Code); err != nil {
		return nil, err
	}
	values := d.Values([]float64{d.Problem.Ranges[0].Lo})
	if !d.IsLimit() {
		values, err = j.plan.StartingValues(j.model.Model, d.Values(d.Problem.Middle()), j.caller.Python.Code)
	}
	if start.Start = configs.FormatDrawn(values); err != nil {
		return nil, err
	}
	start.Hash, err = d.Identity(j.model.Hash)
	return start, err
}

// simulator reads the trials that the store has committed.
func (j *Job) simulator() *replay.Replayer {
	r := replay.New(j.store.Committed(), j.caller.Models)
	r.Fit = j.caller.Room.Fit
	return r
}

// ResumeSearch goes on with a search, given its number or that of one of its rounds. If another job is at work on it, it waits.
func (j *Job) ResumeSearch(ctx context.Context, number uint64, maxSeconds *float64) (*Result, error) {
	r, err := j.replayer()
	if err != nil {
		return nil, err
	}
	if e, err := r.Log.Event(number); err == nil && e.Batch != nil && e.Batch.Round != nil {
		number = e.Batch.Round.Search
	}
	j.batch, j.maxSeconds = number, maxSeconds
	if err := j.caller.Room.Without(ctx, func() error { return j.waitForBatch(ctx, maxSeconds) }); err != nil {
		return nil, err
	}
	if r, err = j.replayer(); err != nil {
		return nil, err
	}
	found, err := search.Read(ctx, r.Log, r, number)
	if err != nil {
		return nil, fmt.Errorf("resume: %w", err)
	}
	// A trial is the better source of the model, since the run that first lent it may have been pruned.
	modelRun := found.Event.Search.ModelRun
	if batches := found.Batches(); len(batches) > 0 {
		modelRun = cmp.Or(append(batches[0].Runs(), modelRun)...)
	}
	if err := j.useModelOf(ctx, r, modelRun); err != nil {
		return nil, fmt.Errorf("the model of search %d: %w", number, err)
	}
	if err := j.noteEngine(ctx, r, modelRun, "the search's earlier trials"); err != nil {
		return nil, err
	}
	if err := j.caller.RecordIntent(&eventlog.Event{About: number}); err != nil {
		return nil, err
	}
	return j.runSearch(ctx, found, modelRun)
}

// checkIsNoRound keeps any other call from adding to a search's trials, on which its reply rests.
func (j *Job) checkIsNoRound() error {
	log, err := j.store.Read()
	if err != nil || j.isRound {
		return err
	}
	if e, _ := log.Event(j.batch); e != nil && (e.Search != nil || e.Batch != nil && e.Batch.Round != nil) { // else recall tells what it is
		return fmt.Errorf("resume: %d is a search, or a round of one; call %s", j.batch, search.ResumeCall(j.batch, nil))
	}
	return nil
}

// runSearch starts its first round even after max_seconds, so that every call makes progress.
func (j *Job) runSearch(ctx context.Context, s *search.Record, modelRun uint64) (*Result, error) {
	for isFirst := true; !s.IsFinished() && (isFirst || !j.isLate()); isFirst = false {
		if err := s.Hopeless(); err != nil {
			return nil, fmt.Errorf("search %d stopped, since %w", s.Event.Seq, err)
		}
		if err := j.runRound(ctx, s, modelRun); err != nil {
			return nil, fmt.Errorf("search %d stopped: %w. %s", s.Event.Seq, err, SearchAdvice(s.Event.Seq))
		}
	}
	return &Result{Search: s, Warnings: j.view.Warnings, Reply: s.Reply(j.view.Warnings, j.maxSeconds)}, nil
}

// SearchAdvice says what to do about a search that was cut short.
func SearchAdvice(number uint64) string {
	return fmt.Sprintf("Its finished trials are kept, and %s goes on from them", search.ResumeCall(number, nil))
}

// runRound finishes the open round, or else runs the next.
func (j *Job) runRound(ctx context.Context, s *search.Record, modelRun uint64) (err error) {
	var round strategy.Round
	var work func(*Job) (*Result, error)
	caller := j.caller
	caller.Progress = func(done, _ int64) { j.caller.Progress(int64(s.State.Used)+done, int64(s.Problem.Budget)) }
	if open := s.Open; open != nil {
		round, caller.Arguments = open.Round, fmt.Appendf(nil, `{"resume":%d}`, open.Batch.Number)
		work = func(own *Job) (*Result, error) { return own.Resume(ctx, open.Batch.Number, study.Options{}) }
	} else {
		next := s.State.Next()
		if next == nil || !s.State.Allows(*next) {
			return errors.New("its rounds have left no room for the confirmation")
		}
		round = *next
		var a study.TrialsArguments
		if caller.Arguments, err = s.Arguments(round); err == nil {
			err = args.DecodeRecorded(caller.Arguments, &a)
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		work = func(own *Job) (*Result, error) {
			own.model, own.round = j.model, s.Stated(round)
			return own.start(ctx, &a, modelRun, plan.Shard{})
		}
	}
	completion := &eventlog.Event{Tool: record.TrialsTool, Session: eventlog.SearchSession(s.Event.Seq)}
	result, err := j.call(caller, completion, j.store.Write, func(own *Job) (*Result, error) {
		own.maxSeconds, own.isRound = j.maxSeconds, true
		return work(own)
	})
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		j.warn(warning)
	}
	if s.Event.Search.Signals {
		if _, err := j.store.Read(); err != nil {
			return err
		}
	}
	return s.Add(ctx, round, result.Batch)
}

// search runs a study file's search. If the store has one of exactly this model, program and question, it goes on with that.
func (s *Standalone) search(ctx context.Context, build content.Hash, arguments []byte, session *record.Writer, onResume func(string)) (*Result, error) {
	d, err := search.Define(arguments)
	if err != nil {
		return nil, err
	}
	identity, err := d.Identity(session.Model.Hash)
	if err != nil {
		return nil, err
	}
	for e, err := range s.Store.Committed().Searches(eventlog.Range{NewestFirst: true}) {
		if err != nil {
			return nil, err
		}
		if e.Search.Hash == identity {
			onResume(fmt.Sprintf("search %d", e.Seq))
			return s.call(build, record.SearchTool, fmt.Appendf(nil, `{"resume":%d}`, e.Seq), nil,
				func(j *Job) (*Result, error) { return j.ResumeSearch(ctx, e.Seq, nil) })
		}
	}
	return s.call(build, record.SearchTool, arguments, session,
		func(j *Job) (*Result, error) { return j.Search(ctx, session, nil) })
}
