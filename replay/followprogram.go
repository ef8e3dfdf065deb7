package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// On another engine a program's source and its tape are followed apart. Readers need only the tape.
// So does the replay of a program that ran under real Python, whose results are then only reported.

// runsSource reports whether the cursor has to run the source of an event's program, and not only to play a tape.
func (c *Cursor) runsSource(e *eventlog.Event) bool {
	return e != c.attempt && e.Python.IsZero() && (e.Tape == nil || c.replies != nil || c.runsSources)
}

// followProgram is followSteps for a program. It also returns the change of engine that can explain its steps.
func (c *Cursor) followProgram(
	ctx context.Context, e *eventlog.Event, call calls.Arguments, script *engine.Script, g goal,
) (change string, outcome engine.Outcome, err error) {
	if programs.Real(script) != nil && e != c.attempt && (e.Tape == nil || e.Python.IsZero()) {
		return "", outcome, record.Altered(e, "its program has no tape, or no interpreter")
	}
	if e.Tape == nil && e != c.attempt {
		outcome, err = c.followUntaped(ctx, e, call, script, g)
		return c.changeAt(e), outcome, err
	}
	change = c.physicsChange(e)
	if c.midway == nil && c.runsSource(e) {
		if err := c.checkSource(ctx, e, call, script); err != nil {
			return change, outcome, err
		}
	}
	play := c.reelOf(e).play
	if !e.IsError {
		outcome, err = c.followSteps(ctx, e, play, c.probe, g)
		return change, outcome, err
	}
	before, watch := c.Sim.Savepoint(), cancellable(ctx)
	watch.Follower = c.followerOf(e)
	defer c.keepAnchor()()
	_, failure := c.Sim.Apply(play, watch)
	c.Sim.RollBack(before)
	if _, atItsEnd := errors.AsType[*engine.ScriptFailure](failure); engine.IsFailure(failure) && !atItsEnd {
		c.follower.Exceeds("its tape now fails before its end: %v", failure)
	}
	return change, outcome, c.tolerate(c.judge(ctx, e, failure))
}

// keepAnchor returns a function that makes the follower forget the states that it meets until then.
func (c *Cursor) keepAnchor() (restore func()) {
	kept := c.follower
	return func() {
		kept.Deviation = c.follower.Deviation
		c.follower = kept
	}
}

// checkSource runs a program that has a tape, and leaves the cursor where it is.
func (c *Cursor) checkSource(ctx context.Context, e *eventlog.Event, call calls.Arguments, script engine.Command) error {
	before, watch := c.Sim.Savepoint(), cancellable(ctx)
	defer c.Sim.RollBack(before)
	c.follower.MuJoCo = c.engines.After(e.Seq).MuJoCoVersion
	watch.Tape = c.follower.CheckSource(c.Sim, e.Tape, record.Pieces(c.log))
	outcome, failure := c.Sim.Apply(script, watch)
	var err error
	if _, differs := errors.AsType[*tape.Mismatch](failure); differs {
		err = c.tolerate(c.tapeError(e, failure, true))
	} else {
		err = c.compareProgram(ctx, e, call, outcome, failure)
	}
	return cmp.Or(err, c.report(e, c.changeAt(e)))
}

// followUntaped runs a program of format 2. Nothing inside it is on record, so it goes its own way on this engine.
// It is cut off where the record has it end.
func (c *Cursor) followUntaped(
	ctx context.Context, e *eventlog.Event, call calls.Arguments, script *engine.Script, g goal,
) (engine.Outcome, error) {
	if c.midway == nil {
		c.adrift = c.changeAt(e)
		made, outcome, failure := c.makeReel(ctx, e, script)
		err := c.compareProgram(ctx, e, call, outcome, failure)
		if isWhole := c.probe == nil && c.stopAfter(e, g) == 0; isWhole && err == nil && !e.IsError && c.Step() <= e.Step {
			return engine.Outcome{}, nil
		}
		c.Sim.RollBack(made.before)
		if c.reel = made.reel; err != nil || e.IsError || c.Step() == e.Step && outcome.Taken > 0 {
			return engine.Outcome{}, err
		}
	}
	reel, watch := c.reelOf(e), cancellable(ctx)
	if reel == nil {
		return engine.Outcome{}, record.Altered(e, "it has a checkpoint inside its program")
	}
	watch.Resume, watch.Probe, watch.StopAfter = c.midway, c.probe, c.stopAfter(e, g)
	isCutOff := watch.StopAfter == 0 && reel.start+reel.index.Steps > e.Step
	if isCutOff {
		watch.StopAfter = int(e.Step - reel.start)
	}
	outcome, _ := c.Sim.Apply(reel.play, watch) // it fails only as its program did, or by cancellation
	if isCutOff || outcome.Midway == nil {
		return engine.Outcome{}, context.Cause(ctx)
	}
	c.event, c.midway = e, outcome.Midway
	return outcome, nil
}

// compareProgram compares how a program has just ended with its event: its results, and its reply or its failure.
func (c *Cursor) compareProgram(
	ctx context.Context, e *eventlog.Event, call calls.Arguments, outcome engine.Outcome, failure error,
) error {
	if err := c.judge(ctx, e, failure); err != nil {
		return c.tolerate(err)
	}
	if failure == nil {
		c.compareResults(e.Program, record.ProgramOf(outcome, c.Step()))
		c.compareGuard(e.Guard, record.GuardOf(outcome), c.follower.CompareForce)
		if c.Step() != e.Step {
			c.follower.Exceeds("its program ends at step %d where the record has %d", c.Step(), e.Step)
		}
	} else if replayed := record.AttemptOf(outcome, failure, e.Step); e.Attempt != nil && replayed != nil {
		c.compareResults(e.Attempt.Program, replayed.Program)
		if e.Attempt.InPhysics != replayed.InPhysics {
			c.follower.Exceeds("it fails in its physics, or else it does so in the record, but not both")
		}
	}
	if c.replies == nil {
		return nil
	}
	if failure != nil {
		return c.replies.checkFailure(e, failure)
	}
	c.replies.change = c.changeAt(e)
	defer func() { c.replies.change = "" }()
	return c.replies.check(ctx, e, call, outcome, false)
}

// compareResults holds a program's numbers to the tolerance, and all else to the record.
func (c *Cursor) compareResults(recorded, replayed *eventlog.ProgramResult) {
	if recorded != nil && replayed != nil {
		rounded := *replayed
		rounded.Metrics, rounded.Marks = slices.Clone(replayed.Metrics), slices.Clone(replayed.Marks)
		for i, metric := range recorded.Metrics[:min(len(recorded.Metrics), len(rounded.Metrics))] {
			if own := &rounded.Metrics[i]; own.Name == metric.Name && recorded.Outcome == replayed.Outcome {
				c.follower.CompareValue("the metric "+args.Clip(metric.Name), metric.Value, own.Value)
				own.Value = metric.Value
			}
		}
		for i, mark := range recorded.Marks[:min(len(recorded.Marks), len(rounded.Marks))] {
			if own := &rounded.Marks[i]; own.Kind == mark.Kind && own.Step == mark.Step && recorded.Outcome == replayed.Outcome {
				c.follower.CompareForce("a trip's force_N", mark.ForceN, own.ForceN)
				c.follower.CompareValue("a trip's force_limit", mark.LimitN, own.LimitN)
				own.ForceN, own.LimitN = mark.ForceN, mark.LimitN
			}
		}
		replayed = &rounded
	}
	if problem := programDifference(recorded, replayed); problem != "" {
		c.follower.Exceeds("%s", problem)
	}
}
