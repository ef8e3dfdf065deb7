// Package replay turns events back into states. A Cursor starts at a checkpoint, applies recorded commands with the
// engine that live calls use, and compares each result with the record. Recovery, seeking and Replay all use it.
//
// The packages around it, each of which imports only those after it:
//
//	report, export, chart   what is made for people and other programs
//	recording               a script on its own MuJoCo: recording it, and checking it there
//	verify                  the verdicts of the commands verify and replay, from every check below
//	errata                  the faults of earlier releases that a run met
//	diff                    how two runs differ
//	trace                   the signals of a past run
//	conditions              which of a run's stated conditions hold
//	replay                  this package: does the record agree with the physics?
//	audit                   does the record agree with itself? It simulates nothing
//	record                  what events mean
//	programs                the code and the interpreter of programs for real Python
package replay

import (
	"context"
	"errors"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/internal/memo"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Replayer re-simulates the runs of one log. It reads no model file, and is safe for concurrent use.
type Replayer struct {
	record.Reader
	Models *compiler.Library
	// Fit, if not nil, waits until there is memory to simulate states of a size.
	Fit func(ctx context.Context, stateBytes int64) error
	// PlayEpisode, if not nil, checks recorded scripts in a Replay, in place of this engine.
	PlayEpisode EpisodePlayer

	deviations deviations
	// soundSources has the models whose files an earlier Replay has checked, since a report replays run by run.
	soundSources memo.Map[content.Hash, struct{}]
}

// New returns a replayer that compiles the log's models with a library.
func New(log *eventlog.Log, models *compiler.Library) *Replayer {
	return &Replayer{Reader: record.Reader{Log: log}, Models: models}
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
	attempt *eventlog.Event
	// reel is the tape that was played last, and attemptReel that of the attempt, if it is a program.
	reel, attemptReel *reel
	runsSources       bool
	decoded           calls.Arguments
	decodedSeq        uint64

	following

	probe *engine.Probe
	// onCommand, if set, is told of each command that is about to be applied.
	onCommand func(*eventlog.Event, engine.Command)
	// replies, if set, checks each event's form and reply. The calls that failed, and changed nothing, are then run too.
	replies       *replyChecker
	events, steps int64
	yield         cores.Yielder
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
	c.Rules, _ = record.RulesOf(first) // Claims has read them
	c.deviations = &r.deviations
	if c.engines, err = r.EnginesOf(first); err != nil {
		return nil, err
	}
	c.Model, err = r.Models.Rebuild(ctx, sources, r.Log.Blob)
	if err == nil && r.Fit != nil {
		err = r.Fit(ctx, c.Model.StateBytes())
	}
	if err == nil {
		c.Sim, err = engine.NewSim(c.Model.Model, configs.Config{})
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

// Phase is the last mark, if any, of the program that the cursor is in.
func (c *Cursor) Phase() (phase string) {
	if program := c.event.Program; program != nil {
		for _, mark := range program.Marks {
			if mark.Kind == content.PhaseMark && mark.Step <= c.Step() {
				phase = mark.Label
			}
		}
	}
	return phase
}

// goal is where to stop: after an event, or on first reaching a step, whichever comes sooner.
type goal struct {
	seq  uint64
	step int64
	// inside stops right after the step even if it is its event's last, as a midway checkpoint does.
	inside bool
}

func afterEvent(seq uint64) goal { return goal{seq: seq, step: math.MaxInt64} }

func goalAt(p record.Point) goal {
	if p.Midway {
		return goal{p.Event.Seq, p.Step, true}
	}
	return afterEvent(p.Event.Seq)
}

// readCheckpoint gives a checkpoint's state as this engine holds it.
func (c *Cursor) readCheckpoint(p record.Point) (*engine.Checkpoint, error) {
	saved, err := record.ReadCheckpoint(c.log, c.First, p)
	if err != nil {
		return nil, err
	}
	fitted, err := c.Sim.Fit(&saved.State, saved.Layout)
	if err == nil && fitted != &saved.State && c.physicsChange(p.Event) == "" {
		err = errors.New("its state has other components than its engine saves")
	}
	if err != nil {
		return nil, c.diverged(p.Event, "its checkpoint cannot be loaded: "+err.Error())
	}
	saved.State = *fitted
	return saved, nil
}

// jump goes to a checkpoint.
func (c *Cursor) jump(p record.Point) error {
	c.adrift = ""
	defer c.jumped(p)
	if p.OnTape {
		return c.jumpOnTape(p)
	}
	checkpoint, err := c.readCheckpoint(p)
	if err != nil {
		return err
	}
	if _, err := c.Sim.Apply(&engine.Load{State: &checkpoint.State}, nil); err != nil {
		return c.diverged(p.Event, "its checkpoint cannot be loaded: "+err.Error())
	}
	c.event, c.midway = p.Event, checkpoint.Midway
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
	for e, err := range c.log.RunEventsUpTo(c.Run, c.event, g.seq) {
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

// Interval is the part of a run between two checkpoints. To is nil if it goes on to the run's end.
type Interval struct {
	From record.Point
	To   *record.Point
}

// Play jumps to an interval's start and plays it, which must end in exactly the recorded state.
func (c *Cursor) Play(ctx context.Context, interval Interval) error {
	if err := c.jump(interval.From); err != nil {
		return err
	}
	return c.playOn(ctx, interval)
}

// playOn is Play for a cursor that is at the interval's start.
func (c *Cursor) playOn(ctx context.Context, interval Interval) error {
	if interval.To == nil {
		return c.playTo(ctx, afterEvent(c.Run.Last))
	}
	if err := c.playTo(ctx, goalAt(*interval.To)); err != nil {
		return err
	}
	return c.compareCheckpoint(*interval.To)
}

// Observe has a probe measure every step from now on, and onCommand told of each command before it is applied.
// Either may be nil.
func (c *Cursor) Observe(probe *engine.Probe, onCommand func(*eventlog.Event, engine.Command)) {
	c.probe, c.onCommand = probe, onCommand
}

// Log is the one that has the cursor's run.
func (c *Cursor) Log() *eventlog.Log { return c.log }
