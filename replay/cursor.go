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
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Replayer re-simulates the runs of one log. It reads no model file, and is safe for concurrent use.
type Replayer struct {
	Log    *eventlog.Log
	Models *compiler.Library
	// Fit, if not nil, waits until there is memory to simulate states of a size.
	Fit func(ctx context.Context, stateBytes int64) error

	stateSizes memo[uint64, int]
	builds     memo[content.Hash, *Build]
	sources    memo[content.Hash, hashedSources]
	unchecked  memo[uint64, string]
	pasts      memo[uint64, *past]
	snapshots  memo[struct{}, map[snapshotKey]*eventlog.Origin]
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
	decoded    calls.Arguments
	decodedSeq uint64

	probe *engine.Probe
	// onCommand, if set, is told of each command that is about to be applied.
	onCommand func(*eventlog.Event, engine.Command)
	// replies, if set, checks each event's form and reply. The calls that failed, and changed nothing, are then run too.
	replies       *replyChecker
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
	config, sources, err := r.Claims(first)
	if err != nil {
		return nil, err
	}
	c := &Cursor{Run: run, First: first, log: r.Log}
	c.Rules, _ = rulesOf(first) // Claims has read them
	c.Model, err = r.Models.Rebuild(ctx, sources, r.Log.Blob)
	if err == nil && r.Fit != nil {
		err = r.Fit(ctx, c.Model.StateBytes())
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

// Model compiles the model of the run that first starts. The caller releases it.
func (r *Replayer) Model(ctx context.Context, first *eventlog.Event) (*compiler.Lease, error) {
	_, sources, err := r.Claims(first)
	if err != nil {
		return nil, err
	}
	return r.Models.Rebuild(ctx, sources, r.Log.Blob)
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

// readCheckpoint checks a checkpoint of the run that first starts against its event.
// It may return one with engine.ErrOtherComponents.
func readCheckpoint(log *eventlog.Log, first *eventlog.Event, p point) (*engine.Checkpoint, error) {
	data, err := log.Blob(p.Blob)
	var saved *engine.Checkpoint
	if err == nil {
		saved, err = engine.UnpackCheckpoint(data)
	}
	switch {
	case errors.Is(err, engine.ErrNewer):
		return nil, fmt.Errorf("event %d: %w", p.event.Seq, err)
	case err != nil && !errors.Is(err, engine.ErrOtherComponents):
		return nil, altered(p.event, "its checkpoint cannot be read (%v)", err)
	case p.Midway != (saved.Midway != nil), saved.Steps-first.Start.Steps != p.Step, !p.Midway && saved.Hash() != p.event.State:
		return nil, altered(p.event, "its checkpoint is not of the state that it records")
	}
	return saved, err
}

func (c *Cursor) readCheckpoint(p point) (*engine.Checkpoint, error) {
	saved, err := readCheckpoint(c.log, c.First, p)
	if errors.Is(err, engine.ErrOtherComponents) {
		return nil, c.diverged(p.event, err.Error())
	}
	return saved, err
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
