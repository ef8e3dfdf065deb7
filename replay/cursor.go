// Package replay turns events back into states. Recovery, verification, seeking, traces and
// diffs are all one Cursor, which starts at a checkpoint, applies recorded commands with the
// engine that live calls use, and compares each result with the record.
package replay

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Replayer re-simulates the runs of one log. It reads no model file, and is safe for concurrent use.
type Replayer struct {
	Log    *eventlog.Log
	Models *compiler.Library
}

// Cursor is a simulation at some point of a recorded run.
type Cursor struct {
	Run *eventlog.Run
	// First is the run's first event.
	First *eventlog.Event
	Model *compiler.Lease
	Sim   *engine.Sim
	// Rules are those that the run was recorded under.
	Rules engine.Rules

	log *eventlog.Log
	// event was applied last: wholly, or up to midway.
	event  *eventlog.Event
	midway *engine.Midway
	// attempt, if set, is a failed call that follows the run's last event, and in which the run ends.
	attempt    *eventlog.Event
	decoded    engine.Command
	decodedSeq uint64

	probe *engine.Probe
	// onCommand, if set, is told of each command that is about to be applied.
	onCommand func(*eventlog.Event, engine.Command)
	// meetFailures also runs the calls whose physics failed, which changed nothing.
	meetFailures  bool
	events, steps int64
}

// Open returns a cursor with the run's model and config, not yet at any of its states.
func (r *Replayer) Open(ctx context.Context, number uint64) (*Cursor, error) {
	run, err := r.Log.Run(number)
	if err != nil {
		return nil, err
	}
	first, err := eventlog.First(r.Log.RunEvents(run, nil))
	if err != nil {
		return nil, err
	}
	sources, err := r.Log.Sources(first.Start.Sources)
	if err != nil {
		return nil, err
	}
	c := &Cursor{Run: run, First: first, log: r.Log}
	if c.Rules, err = engine.RulesOf(first.Start.Rules); err != nil {
		return nil, fmt.Errorf("run %d: %w", number, err)
	}
	config, err := RunConfig(first.Start)
	if err == nil && (sources.ModelHash() != first.Start.Model || config.Hash() != first.Start.ConfigHash) {
		err = &eventlog.Damage{Seq: first.Seq, Problem: "its model or its config does not have the hash that it claims"}
	}
	if err == nil {
		c.Model, err = r.Models.Rebuild(ctx, sources, r.Log.Blob)
	}
	if err == nil {
		c.Sim, err = engine.NewSim(c.Model.Model, engine.Config{})
	}
	if err != nil {
		c.Model.Release()
		return nil, err
	}
	// A fork never visits its config's own start, which need not be a valid state.
	_, err = c.Sim.Apply(&engine.Branch{}, &engine.Watch{Rules: &c.Rules})
	if err = errors.Join(err, c.Sim.Amend(config)); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close frees the simulation and the model.
func (c *Cursor) Close() {
	c.Sim.Close()
	c.Model.Release()
}

// Step is the cursor's step, counted from the run's start.
func (c *Cursor) Step() int64 { return c.Sim.State().Steps - c.First.Start.Steps }

// Event is the one that led to the cursor's state.
func (c *Cursor) Event() *eventlog.Event { return c.event }

// point is one of an event's checkpoints.
type point struct {
	event *eventlog.Event
	eventlog.Checkpoint
}

// goal is where to stop: after an event, or on first reaching a step, whichever comes sooner.
type goal struct {
	seq  uint64
	step int64
	// inside stops right after the step even if it is its event's last, as a midway checkpoint does.
	inside bool
}

func afterEvent(seq uint64) goal { return goal{seq: seq, step: math.MaxInt64} }

func (p point) goal() goal {
	if p.Midway {
		return goal{p.event.Seq, p.Step, true}
	}
	return afterEvent(p.event.Seq)
}

func (c *Cursor) readCheckpoint(p point) (*engine.Checkpoint, error) {
	data, err := c.log.Blob(p.Blob)
	if err != nil {
		return nil, &eventlog.Damage{Seq: p.event.Seq, Problem: fmt.Sprintf("its checkpoint cannot be read (%v)", err)}
	}
	checkpoint, err := engine.UnpackCheckpoint(data)
	if errors.Is(err, engine.ErrNewer) {
		return nil, fmt.Errorf("event %d: %w", p.event.Seq, err)
	}
	if err != nil {
		return nil, c.diverged(p.event, err.Error())
	}
	if p.Midway != (checkpoint.Midway != nil) || checkpoint.Steps-c.First.Start.Steps != p.Step || !p.Midway && checkpoint.Hash() != p.event.State {
		return nil, &eventlog.Damage{Seq: p.event.Seq, Problem: "its checkpoint is not of the state that it records"}
	}
	return checkpoint, nil
}

// jump goes to a checkpoint.
func (c *Cursor) jump(p point) error {
	checkpoint, err := c.readCheckpoint(p)
	if err != nil {
		return err
	}
	if _, err := c.Sim.Apply(&engine.Load{State: &checkpoint.State}, nil); err != nil {
		return c.diverged(p.event, "its checkpoint cannot be loaded: "+err.Error())
	}
	c.event, c.midway = p.event, checkpoint.Midway
	return nil
}

// playTo applies events up to the goal, or the run's end. The error for a result that is not the recorded one is a *Divergence.
func (c *Cursor) playTo(ctx context.Context, g goal) error {
	reached := func() bool { return c.Step() >= g.step || c.midway == nil && c.event.Seq >= g.seq }
	if c.midway != nil && !reached() {
		if err := c.apply(ctx, c.event, g); err != nil {
			return err
		}
	}
	if reached() {
		return nil
	}
	for e, err := range c.log.RunEvents(c.Run, c.event) {
		if err == nil {
			err = context.Cause(ctx)
		}
		if err == nil {
			err = c.apply(ctx, e, g)
		}
		if err != nil || reached() {
			return err
		}
	}
	return nil
}

// command decodes an event's command. The last is remembered, since a long call is entered once for each of its checkpoints.
func (c *Cursor) command(e *eventlog.Event) (engine.Command, error) {
	if c.decodedSeq != e.Seq {
		command, err := Command(c.log, e)
		if err != nil {
			return nil, err
		}
		c.decoded, c.decodedSeq = command, e.Seq
	}
	return c.decoded, nil
}

// apply runs one event, from where the cursor is in it, and no further than the goal.
func (c *Cursor) apply(ctx context.Context, e *eventlog.Event, g goal) error {
	var command engine.Command
	if !e.IsError || e.Failure && c.meetFailures {
		var err error
		if command, err = c.command(e); err != nil {
			return err
		}
	}
	var outcome engine.Outcome
	if command != nil {
		var err error
		if outcome, err = c.execute(ctx, e, command, g); err != nil || outcome.Midway != nil {
			return err
		}
	}
	if err := c.compare(e, outcome); err != nil {
		return err
	}
	c.event, c.midway = e, nil
	c.events++
	return nil
}

// cancellable is a watch that ends a command when ctx ends.
func cancellable(ctx context.Context) *engine.Watch {
	return &engine.Watch{Pause: func(int, func() []byte) error { return context.Cause(ctx) }}
}

func (c *Cursor) execute(ctx context.Context, e *eventlog.Event, command engine.Command, g goal) (engine.Outcome, error) {
	before, watch := c.Step(), cancellable(ctx)
	watch.Resume, watch.Probe, watch.Rules = c.midway, c.probe, &c.Rules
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
	if failed && !e.Failure && watch.Probe != nil {
		// The record is right if it is only the measuring that fails.
		watch.Probe = nil
		if _, unprobed := c.Sim.Apply(command, watch); unprobed == nil {
			return outcome, fmt.Errorf("the signals cannot be measured between steps %d and %d (%w); ask for other signals, or other steps", before, e.Step, err)
		}
	}
	switch {
	case ctx.Err() != nil:
		return outcome, context.Cause(ctx)
	case err != nil && (!failed || !e.Failure):
		return outcome, c.diverged(e, "it now fails: "+err.Error())
	case err == nil && e.Failure:
		return outcome, c.diverged(e, "it failed when it was recorded, and now it succeeds")
	}
	c.steps += c.Step() - before
	if outcome.Midway != nil {
		c.event, c.midway = e, outcome.Midway
	}
	return outcome, nil
}
