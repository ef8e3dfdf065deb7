package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// A batch's calls belong to no run, so only a whole store has them to check.

// Replay is Replayer.Replay, and for a whole log also checks each batch's trials and replies against its calls.
func Replay(ctx context.Context, r *replay.Replayer, scope replay.Scope, progress func(done, total int64)) (*replay.Result, error) {
	result, err := r.Replay(ctx, scope, progress)
	if err != nil || !scope.IsWhole() {
		return result, err
	}
	return result, checkBatches(ctx, r, true, result.Note)
}

// checkBatches passes what it finds to note, and stops at an error that note returns.
func checkBatches(ctx context.Context, r *replay.Replayer, withPhysics bool, note func(error) error) error {
	for _, tool := range []string{study.TrialsTool, study.RerunTool} {
		for e, err := range r.Log.Events(eventlog.EventQuery{Tool: tool}) {
			switch {
			case err != nil || e.IsError || e.Repeats != 0 || replay.IsRepeatFromSibling(e):
			case !e.Intent:
				err = checkTable(ctx, r, e, withPhysics)
			case e.About == 0:
				err = checkTrials(r.Log, e)
			}
			if errors.Is(err, engine.ErrNewer) && !withPhysics {
				continue // the audit of its runs says so
			}
			if err = errors.Join(note(err), context.Cause(ctx)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkTrials holds each trial to the call that started its batch.
func checkTrials(log *eventlog.Log, intent *eventlog.Event) error {
	text, err := log.Arguments(intent)
	if err != nil {
		return err
	}
	var check func(*eventlog.Run, *eventlog.Event) error
	for run, err := range log.Runs(eventlog.RunQuery{Batch: intent.Seq}) {
		if err != nil {
			return err
		}
		first, err := log.Event(run.Number)
		if err == nil && check == nil {
			check, err = trialCheck(log, intent, text, first.Start.Model)
		}
		if err == nil {
			err = check(run, first)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func trialCheck(log *eventlog.Log, intent *eventlog.Event, text []byte, model content.Hash) (func(*eventlog.Run, *eventlog.Event) error, error) {
	var trials study.TrialsArguments
	var rerun study.RerunArguments
	var shard plan.Shard
	if intent.Batch != nil {
		shard = plan.Shard{Index: intent.Batch.Study.Shard, Count: intent.Batch.Study.Shards}
	}
	var p *plan.Plan
	var err error
	if intent.Tool == study.RerunTool {
		err = calls.DecodeRecorded(intent.Tool, text, &rerun)
	} else if err = calls.DecodeRecorded(intent.Tool, text, &trials); err == nil {
		p, err = plan.Trials(&trials, text, model, shard)
	}
	switch {
	case errors.Is(err, engine.ErrNewer), errors.Is(err, args.ErrUnknownArgument):
		return nil, fmt.Errorf("event %d has an argument %w", intent.Seq, engine.ErrNewer)
	case err != nil:
		return nil, contradiction(intent, "its arguments are not those of a batch (%v)", err)
	case p == nil:
		return func(_ *eventlog.Run, first *eventlog.Event) error { return checkRerun(log, &rerun, first) }, nil
	case intent.Batch != nil && intent.Batch.Study != p.Study:
		return nil, contradiction(intent, "its arguments and its trials' model are not those of its study")
	}
	planned := &plannedTrials{log: log, plan: p, model: model}
	for _, call := range p.Calls {
		planned.hashes = append(planned.hashes, content.Sum(call.Arguments))
	}
	return planned.check, nil
}

func contradiction(e *eventlog.Event, format string, values ...any) error {
	return &eventlog.Damage{Seq: e.Seq, Problem: fmt.Sprintf(format, values...)}
}

// checkRerun holds a trial's config to that of the run which it repeats, if the log still has that.
func checkRerun(log *eventlog.Log, a *study.RerunArguments, first *eventlog.Event) error {
	if first.Trial == nil || first.Trial.Reruns == 0 {
		return contradiction(first, "it is a trial of a rerun, and repeats no run")
	}
	old, err := log.Event(first.Trial.Reruns)
	if errors.Is(err, eventlog.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if old.Start == nil || old.Seq != uint64(a.Run) && (a.Batch == 0 || old.Start.Batch != uint64(a.Batch)) || old.Start.Rules != first.Start.Rules {
		return contradiction(first, "it is not a rerun of run %d, under its rules", old.Seq)
	}
	config, err := replay.RunConfig(old.Start)
	if err == nil && a.Config != nil {
		config, _, err = a.Config.Over(config)
	}
	return replay.CheckConfig(first, config, err, "its rerun gives")
}

type plannedTrials struct {
	log   *eventlog.Log
	plan  *plan.Plan
	model content.Hash
	// hashes has that of each call's arguments.
	hashes []content.Hash
}

func (p *plannedTrials) check(run *eventlog.Run, first *eventlog.Event) error {
	index := study.OfRun(p.log, run, first).Index
	if !p.plan.Study.Has(index) || first.Start.Model != p.model || first.Trial != nil && first.Trial.Reruns != 0 {
		return contradiction(first, "it is not one of the trials of batch %d", run.Batch)
	}
	setup, err := p.plan.Setup(index)
	if err := replay.CheckConfig(first, setup.Config, err, "its batch gives"); err != nil {
		return err
	}
	if drawn := engine.FormatDrawn(setup.Drawn); first.Trial != nil && !reply.Equal([]byte(first.Trial.Drawn), []byte(drawn)) {
		return contradiction(first, "it says that it drew %s, and its batch draws %s", args.Clip(first.Trial.Drawn), args.Clip(drawn))
	}
	return p.checkCalls(run)
}

// checkCalls requires the batch's calls in order, up to the last or to a trip or an error.
func (p *plannedTrials) checkCalls(run *eventlog.Run) error {
	place, stopped := 0, false
	for e, err := range p.log.RunEvents(run, nil) {
		if err != nil {
			return err
		}
		if e.Start != nil && !engine.StartsRun(p.plan.Calls[0].Command) && e.Tool == calls.Configure.Name {
			continue
		}
		if place == len(p.hashes) || e.Tool != p.plan.Calls[place].Tool || !p.hasArguments(e, place) {
			return contradiction(e, "it is not call %d of its batch", place)
		}
		place, stopped = place+1, e.IsError || endsLatched(e)
		if e.Final && place < len(p.hashes) && !stopped {
			return contradiction(e, "it ends its trial after %d of %d calls, with no trip or error", place, len(p.hashes))
		}
	}
	return nil
}

func (p *plannedTrials) hasArguments(e *eventlog.Event, place int) bool {
	if e.ArgumentsBlob == p.hashes[place] {
		return true
	}
	text, err := p.log.Arguments(e)
	return err == nil && reply.Equal(text, p.plan.Calls[place].Arguments)
}

func endsLatched(e *eventlog.Event) bool {
	if e.Program == nil {
		return e.Guard != nil && e.Guard.Tripped
	}
	for _, mark := range slices.Backward(e.Program.Marks) {
		if mark.Kind != content.PhaseMark {
			return mark.Kind == content.TripMark
		}
	}
	return false
}
