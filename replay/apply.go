package replay

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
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
	if err := record.CheckForm(c.log, c.First, e, call); err != nil {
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
	watch.Resume, watch.Probe, watch.Rules = c.midway, probe, &c.Rules
	if !e.IsError && (g.step < e.Step || g.inside && g.step == e.Step) {
		watch.StopAfter = int(g.step - before)
		if c.midway != nil {
			watch.StopAfter += c.midway.Taken
		}
	}
	if c.onCommand != nil {
		c.onCommand(e, command)
	}
	outcome, err := c.Sim.Apply(command, watch)
	failed := engine.IsFailure(err)
	if failed && !e.Failure && c.probe != nil {
		// The record is right if it is only the measuring that fails.
		watch.Probe = nil
		if _, unprobed := c.Sim.Apply(command, watch); unprobed == nil {
			return outcome, fmt.Errorf("the signals cannot be measured between steps %d and %d (%w); "+
				"ask for other signals, or other steps", before, e.Step, err)
		}
	}
	switch {
	case ctx.Err() != nil:
		return outcome, context.Cause(ctx)
	case err != nil && (!e.IsError || failed != e.Failure):
		return outcome, c.diverged(e, "it now fails: "+err.Error())
	case err == nil && e.IsError:
		return outcome, c.diverged(e, "it failed when it was recorded, and now it succeeds")
	case err != nil && c.replies != nil:
		return outcome, c.replies.checkFailure(e, err)
	}
	c.steps += c.Step() - before
	if outcome.Midway != nil {
		c.event, c.midway = e, outcome.Midway
	}
	return outcome, nil
}
