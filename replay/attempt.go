package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// A call that failed changed nothing, so its steps are in no run. They can still be simulated again.

// OpenCall returns a cursor at the end of one call, on a run that is cut short there, and the step
// at which the call began. If the call failed, the run goes on through it to its last good step.
func (r *Replayer) OpenCall(ctx context.Context, seq uint64) (c *Cursor, firstStep int64, err error) {
	if c, err = r.After(ctx, seq); err != nil {
		return nil, 0, err
	}
	e, run := c.event, *c.Run
	run.Last, run.LastHash, run.Steps = e.Seq, e.Hash, e.Step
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
	outcome, err := c.Sim.Apply(command, cancellable(ctx))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !engine.IsFailure(err) {
		return c.diverged(failed, fmt.Sprintf("it failed when it was recorded, and now it does not fail in that way (%v)", err))
	}
	goodSteps := min(outcome.Taken, engine.MaxSteps)
	if _, physical := errors.AsType[*engine.Failure](err); physical {
		goodSteps-- // the last state is the one that MuJoCo could not go on from
	}
	if goodSteps < 0 {
		return nil
	}
	attempt := *failed
	if script, isScript := errors.AsType[*engine.ScriptFailure](err); isScript {
		outcome.Result = script.Result
		attempt.Program = record.ProgramOf(outcome, failed.Step+int64(outcome.Taken))
	}
	c.Run.Steps += int64(goodSteps)
	attempt.IsError, attempt.Failure, attempt.Step, attempt.Checkpoints = false, false, c.Run.Steps+1, nil
	c.attempt = &attempt
	return c.Forward(ctx, c.Run.Steps)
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
		return c.measureFailing(ctx)
	}
	return nil
}

// measureFailing lets the probe see what a failed call measured after its last good step, such as the trip
// that a program did not expect. The call fails again, which leaves the cursor where it is.
func (c *Cursor) measureFailing(ctx context.Context) error {
	command, err := record.Command(c.log, c.attempt)
	if err != nil {
		return err
	}
	if c.event != c.attempt && c.onCommand != nil {
		c.onCommand(c.attempt, command)
	}
	watch := cancellable(ctx)
	watch.Resume, watch.Probe = c.midway, c.probe
	if _, err := c.Sim.Apply(command, watch); !engine.IsFailure(err) {
		return err
	}
	return nil
}
