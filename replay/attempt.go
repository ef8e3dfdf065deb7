package replay

import (
	"cmp"
	"context"
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// A call that failed changed nothing, so its steps are in no run. They can still be simulated again.

// OpenWhole is Open for a reader who looks at a run, and does not build on it. A trial ends with the call that fails,
// so its run goes on through that call, as with OpenCall.
func (r *Replayer) OpenWhole(ctx context.Context, number uint64) (*Cursor, error) {
	run, err := r.Log.Run(number)
	if err != nil {
		return nil, err
	}
	if run.Batch == 0 || !run.Failed {
		return r.Open(ctx, number)
	}
	c, _, err := r.OpenCall(ctx, run.Last)
	return c, err
}

// OpenCall returns a cursor at the end of one call, on a run that is cut short there, and the step
// at which the call began. If the call failed, the run goes on through it to its last good step.
func (r *Replayer) OpenCall(ctx context.Context, seq uint64) (c *Cursor, firstStep int64, err error) {
	if c, err = r.After(ctx, seq); err != nil {
		return nil, 0, err
	}
	e, run := c.event, *c.Run
	run.Last, run.LastHash, run.Steps, run.FailedSteps = e.Seq, e.Hash, e.Step, 0
	c.Run = &run
	if e.Failure {
		firstStep, err = e.Step, c.enterAttempt(ctx, e)
	} else {
		firstStep, err = c.stepBefore(e)
	}
	if err != nil {
		c.Close()
		return nil, 0, err
	}
	return c, firstStep, nil
}

func (c *Cursor) stepBefore(e *eventlog.Event) (int64, error) {
	if e.Start != nil {
		return 0, nil
	}
	query := eventlog.EventQuery{Run: e.Run, Range: eventlog.Range{To: e.Seq - 1, NewestFirst: true}}
	previous, err := eventlog.First(c.log.Events(query))
	if previous == nil {
		return 0, err
	}
	return previous.Step, nil
}

// enterAttempt finds how far a failed call came, and goes there.
func (c *Cursor) enterAttempt(ctx context.Context, failed *eventlog.Event) error {
	command, err := record.Command(c.log, failed)
	if err != nil || command == nil {
		return err
	}
	steps, found, err := c.measureAttempt(ctx, failed, command)
	if err != nil {
		return err
	}
	goodSteps := min(steps, engine.MaxSteps)
	if found.InPhysics {
		goodSteps-- // the last state is the one that MuJoCo could not go on from
	}
	if goodSteps < 0 {
		c.attemptReel = nil
		return nil
	}
	c.Run.Steps += goodSteps
	attempt := *failed
	attempt.IsError, attempt.Failure, attempt.Step, attempt.Checkpoints = false, false, c.Run.Steps+1, nil
	attempt.Program, c.attempt = found.Program, &attempt
	if c.attemptReel == nil {
		return c.Forward(ctx, c.Run.Steps)
	}
	if err := c.JumpBefore(c.Run.Steps); err != nil {
		return err
	}
	if err := c.Forward(ctx, c.Run.Steps); err != nil {
		return err
	}
	return c.playToFailure(ctx)
}

// measureAttempt says how a failed call ended. Only a program of format 3 has that on record, so any other is applied.
func (c *Cursor) measureAttempt(
	ctx context.Context, failed *eventlog.Event, command engine.Command,
) (steps int64, found *eventlog.Attempt, err error) {
	script, isProgram := command.(*engine.Script)
	if isProgram && failed.Tape != nil && failed.Attempt != nil {
		c.attemptReel = c.reelOf(failed)
		return failed.Tape.Steps, failed.Attempt, nil
	}
	before := c.Sim.Savepoint()
	defer c.Sim.RollBack(before) // on another engine it may succeed
	var outcome engine.Outcome
	if isProgram {
		var made madeReel
		made, outcome, err = c.makeReel(ctx, failed, script)
		c.attemptReel = made.reel
	} else {
		outcome, err = c.Sim.Apply(command, cancellable(ctx))
	}
	_, inPhysics := errors.AsType[*engine.Failure](err)
	found = &eventlog.Attempt{Program: record.ProgramOf(outcome, failed.Step+int64(outcome.Taken)), InPhysics: inPhysics}
	return int64(outcome.Taken), found, c.tolerate(c.judge(ctx, failed, err))
}

// EndsInAttempt reports whether the run ends inside a failed call, where the record has no state.
func (c *Cursor) EndsInAttempt() bool { return c.attempt != nil }

// AttemptedLoads names the load on each body that was guarded by the failed program in which the run ends, if it does.
func (c *Cursor) AttemptedLoads() (signals []string) {
	if c.attempt == nil || c.attempt.Program == nil {
		return nil
	}
	for _, body := range c.attempt.Program.Guarded {
		signals = append(signals, "load:"+body)
	}
	return signals
}

// forwardIntoAttempt is Forward on a run that ends inside a failed call.
func (c *Cursor) forwardIntoAttempt(ctx context.Context, step int64) error {
	g := goal{seq: c.Run.Last, step: min(step, c.Run.Steps)}
	if c.event != c.attempt {
		if err := c.playTo(ctx, g); err != nil {
			return err
		}
	}
	if c.Step() < g.step {
		if err := c.apply(ctx, c.attempt, g); err != nil {
			return err
		}
	}
	if step > c.Run.Steps && c.probe != nil {
		return c.playToFailure(ctx)
	}
	return nil
}

// playToFailure applies what a failed call did after its last good step, so that the probe sees such things as the trip
// that a program did not expect. The call fails again, which leaves the cursor where it is.
func (c *Cursor) playToFailure(ctx context.Context) error {
	command, err := record.Command(c.log, c.attempt)
	if err != nil {
		return err
	}
	if c.event != c.attempt && c.onCommand != nil {
		c.onCommand(c.attempt, command)
	}
	if c.attemptReel != nil {
		command = c.attemptReel.play
	}
	watch := cancellable(ctx)
	watch.Resume, watch.Probe = c.midway, c.probe
	if c.attempt.Tape != nil {
		watch.Follower = c.followerOf(c.attempt)
		defer c.keepAnchor()()
	}
	before := c.Sim.Savepoint()
	defer c.Sim.RollBack(before)
	_, err = c.Sim.Apply(command, watch)
	failed := &eventlog.Event{Seq: c.attempt.Seq, Run: c.attempt.Run, Tool: c.attempt.Tool, IsError: true, Failure: true}
	return cmp.Or(c.tolerate(c.judge(ctx, failed, err)), c.report(failed, c.physicsChange(failed)))
}
