package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/audit"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// plannedTrials is what the call that started a batch asks of its trials.
type plannedTrials struct {
	log   *eventlog.Log
	model content.Hash
	// rerun is nil for a batch of new trials. plan is nil for a rerun whose calls the log no longer tells.
	rerun *study.RerunArguments
	plan  *plan.Plan
	// hashes has that of each call's arguments.
	hashes []content.Hash
	// build is the one that recorded the trials. Another may have resumed the batch.
	build content.Hash
	// repeated has the old runs of the trials checked so far.
	repeated map[uint64]bool
}

// checkTrials holds each trial to the call that started its batch.
func checkTrials(ctx context.Context, r *replay.Replayer, intent *eventlog.Event) error {
	var planned *plannedTrials
	for run, err := range r.Log.Runs(eventlog.RunQuery{Batch: intent.Seq}) {
		if err != nil {
			return err
		}
		first, err := r.Log.Event(run.Number)
		if err == nil && (planned == nil || planned.rerun != nil && planned.build != first.Build) {
			planned, err = planTrials(ctx, r, intent, first, planned)
		}
		if err == nil {
			err = planned.check(run, first)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errAnotherStudy = errors.New("with the trials' model they give another study")

// planTrials takes the first event of any of the batch's trials, and the plan of its earlier ones, or nil.
func planTrials(ctx context.Context, r *replay.Replayer, intent, first *eventlog.Event, earlier *plannedTrials) (*plannedTrials, error) {
	text, err := r.Log.Arguments(intent)
	if err != nil {
		return nil, err
	}
	p := &plannedTrials{log: r.Log, model: first.Start.Model, build: first.Build, repeated: map[uint64]bool{}}
	if earlier != nil {
		p.model, p.repeated = earlier.model, earlier.repeated
	}
	call, err := plan.DecodeIntent(intent, text)
	switch {
	case err != nil:
	case call.Rerun != nil:
		p.rerun = call.Rerun
		if err = p.planRerun(ctx, r, call, intent, first); err == nil {
			err = p.checkRerunsStudy(intent, text)
		}
	default:
		p.plan, err = call.Plan(ctx, r, p.model, nil)
		if err == nil && intent.Batch != nil && p.plan.Study != intent.Batch.Study {
			err = errAnotherStudy
		}
	}
	if errors.Is(err, engine.ErrNewer) || errors.Is(err, args.ErrUnknownArgument) {
		return nil, fmt.Errorf("event %d has an argument %w", intent.Seq, engine.ErrNewer)
	}
	if err != nil {
		return nil, record.Altered(intent, "its arguments are not those of its batch (%v)", err)
	}
	for i := 0; p.plan != nil && i < len(p.plan.Calls); i++ {
		p.hashes = append(p.hashes, content.Sum(p.plan.Calls[i].Arguments))
	}
	return p, nil
}

func (p *plannedTrials) checkRerunsStudy(intent *eventlog.Event, arguments []byte) (err error) {
	if intent.Batch == nil {
		return errAnotherStudy
	}
	expected := intent.Batch.Study
	if p.plan != nil {
		expected = p.plan.Study
	}
	if expected.Hash, err = plan.Identity(arguments, p.model); err == nil && expected != intent.Batch.Study {
		return errAnotherStudy
	}
	return err
}

// planRerun makes no plan if the log may lack some of the old runs, nor for the rerun of a fork, whose plan needs physics.
func (p *plannedTrials) planRerun(ctx context.Context, r *replay.Replayer, call *plan.Intent, intent, first *eventlog.Event) error {
	if first.Start.Origin != nil || first.Trial == nil {
		return nil
	}
	if pruned, err := isPrunedSince(r.Log, intent); pruned || err != nil {
		return err
	}
	if r.Log.BundleSeal() != nil {
		if has, err := hasOldRuns(r.Log, p.rerun.Batch, p.rerun.Run); !has {
			return err
		}
	}
	moved, err := plan.IsMovedByName(r.Log, first)
	if err != nil {
		return err
	}
	var moveTo *engine.Model
	if moved {
		model, err := r.Model(ctx, first)
		if err != nil {
			return err
		}
		defer model.Release()
		moveTo = model.Model
	}
	p.plan, err = call.Plan(ctx, r, p.model, moveTo)
	return err
}

func (p *plannedTrials) check(run *eventlog.Run, first *eventlog.Event) (err error) {
	trial := study.OfRun(p.log, run, first)
	switch {
	case first.Start.Model != p.model || (trial.Reruns != 0) != (p.rerun != nil):
		return record.Altered(first, "it is not one of the trials of batch %d", run.Batch)
	case p.rerun != nil:
		err = p.checkRerun(first)
	default:
		err = p.checkConditions(trial.Index, first)
	}
	switch {
	case err != nil:
		return err
	case p.plan == nil:
		return p.checkNewProgram(run)
	}
	return p.checkCalls(run)
}

// checkNewProgram holds a rerun that has no plan to the program that it names, if it names one.
func (p *plannedTrials) checkNewProgram(run *eventlog.Run) error {
	a := p.rerun
	if a.Program == nil && a.Hash == "" {
		return nil
	}
	for e, err := range p.log.Events(eventlog.EventQuery{Run: run.Number, Tool: record.Program.Name}) {
		var text []byte
		if err == nil {
			text, err = p.log.Arguments(e)
		}
		if err != nil {
			return err
		}
		var ran program.Program
		if args.DecodeKnown(text, &ran) != nil || a.Program != nil && ran.Source != *a.Program || a.Program == nil && ran.Hash != a.Hash {
			return record.Altered(e, "it runs another program than batch %d names", run.Batch)
		}
	}
	return nil
}

func (p *plannedTrials) checkConditions(index int, first *eventlog.Event) error {
	if !p.plan.Study.Has(index) {
		return record.Altered(first, "its batch has no trial %d", index)
	}
	setup, err := p.plan.Setup(index)
	if err := audit.CheckConfig(first, setup.Config, err, "its batch gives"); err != nil {
		return err
	}
	if drawn := configs.FormatDrawn(setup.Drawn); first.Trial != nil && !reply.Equal([]byte(first.Trial.Drawn), []byte(drawn)) {
		return record.Altered(first, "it says that it drew %s, and its batch draws %s",
			args.Clip(first.Trial.Drawn), args.Clip(drawn))
	}
	if group := configs.FormatDrawn(setup.Group); first.Trial != nil && first.Trial.Group != group {
		return record.Altered(first, "it says that it is of the group %s, and its batch has %s", args.Clip(first.Trial.Group), args.Clip(group))
	}
	return nil
}

// checkRerun holds a trial's config to that of the run which it repeats. If the log lacks that run,
// it checks only that the config has the rerun's changes.
func (p *plannedTrials) checkRerun(first *eventlog.Event) error {
	a, number := p.rerun, first.Trial.Reruns
	if p.repeated[number] {
		return record.Altered(first, "it repeats run %d, and so does another trial of its batch", number)
	}
	p.repeated[number] = true
	old, err := p.log.Event(number)
	switch {
	case errors.Is(err, eventlog.ErrNotFound):
		old = first
	case err != nil:
		return err
	default:
		isNamed := number == uint64(a.Run) || a.Batch != 0 && old.Session == eventlog.TrialSession(uint64(a.Batch), first.Trial.Index)
		if !isNamed || old.Start == nil || old.Start.Rules != first.Start.Rules {
			return record.Altered(first, "it is not a rerun of run %d, under its rules", number)
		}
	}
	if a.Batch != 0 && old.Trial != nil && old.Trial.Group != first.Trial.Group {
		return record.Altered(first, "it names another group than run %d, which it repeats", old.Seq)
	}
	rules, err := engine.RulesOf(first.Trial.Study.Rules)
	if err != nil {
		return err
	}
	config, err := record.RunConfig(old.Start)
	if err == nil && a.Config != nil {
		config, _, err = rules.Template(*a.Config).Over(config)
	}
	return audit.CheckConfig(first, config, err, "its rerun gives")
}

// checkCalls requires the calls that the plan has a trial make, up to the last or to an error.
func (p *plannedTrials) checkCalls(run *eventlog.Run) error {
	all := p.plan.Calls
	place, latched := 0, false
	for e, err := range p.log.RunEvents(run, nil) {
		if err != nil {
			return err
		}
		if e.Start == nil || len(all) > 0 && engine.StartsRun(all[0].Command) {
			if place == len(all) || e.Tool != all[place].Tool || !p.hasArguments(e, place) {
				return record.Altered(e, "it is not call %d of its batch", place)
			}
			place, latched = place+1, record.KindOf(e).Account(e, all[place].Command).LatchedAfter(latched)
		}
		if place = p.plan.Next(place, latched); e.Final && place < len(all) && !e.IsError {
			return record.Altered(e, "it ends its trial before call %d, with no trip or error", place)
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
