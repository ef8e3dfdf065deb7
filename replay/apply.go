package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// call decodes an event's call. The last is remembered, since a long call is entered once for each of its checkpoints.
func (c *Cursor) call(e *eventlog.Event) (calls.Arguments, error) {
	if c.decodedSeq != e.Seq {
		call, err := record.Arguments(c.log, e)
		if err != nil {
			return nil, err
		}
		c.decoded, c.decodedSeq = call, e.Seq
	}
	return c.decoded, nil
}

// apply runs one event, from where the cursor is in it, and no further than the goal.
func (c *Cursor) apply(ctx context.Context, e *eventlog.Event, g goal) (err error) {
	var call calls.Arguments
	if !e.IsError || c.replies != nil && record.FailsAgain(e, c.First.Start.Batch != 0) {
		if call, err = c.call(e); err != nil {
			return err
		}
	}
	probe, err := c.prepare(e, call)
	if err != nil {
		return err
	}
	if c.changeAt(e) != "" {
		return c.follow(ctx, e, call, cmp.Or(probe, c.probe), g)
	}
	var outcome engine.Outcome
	resumed := c.midway != nil
	if command := record.CommandOf(call); command != nil {
		if outcome, err = c.execute(ctx, e, command, cmp.Or(probe, c.probe), g); err != nil || outcome.Midway != nil {
			return err
		}
	} else if c.replies != nil && record.FailsAgain(e, c.First.Start.Batch != 0) {
		return record.Altered(e, "it is marked as a failure, and its call cannot have one")
	}
	if err := c.compare(e, outcome); err != nil {
		return err
	}
	c.event, c.midway = e, nil
	c.events++
	if c.replies == nil {
		return nil
	}
	return c.replies.check(ctx, e, call, outcome, resumed)
}

// prepare returns the probe that an event's reply needs, if replies are checked and the call is about to begin.
func (c *Cursor) prepare(e *eventlog.Event, call calls.Arguments) (*engine.Probe, error) {
	if c.replies == nil {
		return nil, nil
	}
	if err := record.KindOf(e).CheckForm(c.log, c.First, e, call); err != nil {
		return nil, err
	}
	if err := record.CheckTapeForm(e, record.CommandOf(call), c.replies.build); err != nil {
		return nil, err
	}
	probe, err := c.replies.prepare(e, call)
	if c.midway != nil {
		return nil, err
	}
	return probe, err
}

// cancellable is a watch that ends a command when ctx ends.
func cancellable(ctx context.Context) *engine.Watch {
	return &engine.Watch{Pause: func(int, func() []byte) error { return context.Cause(ctx) }}
}

func (c *Cursor) execute(
	ctx context.Context, e *eventlog.Event, command engine.Command, probe *engine.Probe, g goal,
) (engine.Outcome, error) {
	before, watch := c.Step(), cancellable(ctx)
	watch.Resume, watch.Probe, watch.Rules, watch.StopAfter = c.midway, probe, &c.Rules, c.stopAfter(e, g)
	if c.onCommand != nil {
		c.onCommand(e, command)
	}
	command, err := c.commandFor(ctx, e, command, watch)
	if err != nil {
		return engine.Outcome{}, err
	}
	outcome, err := c.Sim.Apply(command, watch)
	if engine.IsFailure(err) && !e.Failure && c.probe != nil {
		// The record is right if it is only the measuring that fails.
		watch.Probe = nil
		if _, unprobed := c.Sim.Apply(command, watch); unprobed == nil {
			return outcome, fmt.Errorf("the signals cannot be measured between steps %d and %d (%w); "+
				"ask for other signals, or other steps", before, e.Step, err)
		}
	}
	if _, differs := errors.AsType[*tape.Mismatch](err); differs && watch.Tape != nil {
		return outcome, c.blameSource(ctx, e, err)
	}
	if problem := c.judge(ctx, e, err); problem != nil {
		return outcome, problem
	}
	if err != nil && !e.Python.IsZero() {
		return engine.Outcome{}, nil // its tape has ended in a failure, and only its program could say which
	}
	if err != nil && c.replies != nil {
		return engine.Outcome{}, cmp.Or(c.compareAttempt(e, outcome, err), c.replies.checkFailure(e, err))
	}
	c.steps += c.Step() - before
	if outcome.Midway == nil {
		return outcome, nil
	}
	c.event, c.midway = e, outcome.Midway
	if c.replies != nil && e.Tape != nil && watch.Resume == nil && e.Python.IsZero() {
		// Its source runs here, while other cursors play the rest of the tape.
		err = c.replies.checkFromItsStart(ctx, e)
	}
	return outcome, err
}

// stopAfter is the Watch.StopAfter that ends an event's command at a goal. It is 0 if the goal does not lie inside.
func (c *Cursor) stopAfter(e *eventlog.Event, g goal) (steps int) {
	if e.IsError || g.step > e.Step || g.step == e.Step && !g.inside {
		return 0
	}
	if c.midway != nil {
		steps = c.midway.Taken
	}
	return steps + int(g.step-c.Step())
}

// judge returns nil if an event's command has ended as recorded: with no error, or with one of the same kind.
func (c *Cursor) judge(ctx context.Context, e *eventlog.Event, err error) error {
	if problem := cmp.Or(context.Cause(ctx), c.tapeError(e, err, false)); problem != nil {
		return problem
	}
	switch {
	case errors.Is(err, errTooLongToRead):
		return err
	case err != nil && (!e.IsError || engine.IsFailure(err) != e.Failure):
		return c.diverged(e, "it now fails: "+err.Error())
	case err == nil && e.IsError:
		return c.diverged(e, "it failed when it was recorded, and now it succeeds")
	}
	return nil
}
