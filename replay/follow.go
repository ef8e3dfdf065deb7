package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// A cursor follows an event that another engine recorded, where it would otherwise reproduce it. It takes the recorded
// steps, and starts afresh at each checkpoint, so that contacts cannot amplify a difference in the last bit. What
// differs is noted as a Deviation and is no error. If no bit differs, following is the same as reproducing.

// following is a cursor's part in that.
type following struct {
	engines  record.Engines
	follower engine.Follower
	// adrift is the change of engine through which the present state is not the recorded one. It is empty if it is that one.
	adrift string
	// anchoredAt is the last checkpoint that was compared.
	anchoredAt record.Point
	deviations *deviations
}

// physicsChange says why the cursor cannot expect the recorded bits from an event's physics, or is empty.
func (c *Cursor) physicsChange(e *eventlog.Event) string {
	return cmp.Or(c.adrift, c.engines.Change(e.Seq, engine.Reach{Plugins: c.Model.UsesPlugins()}))
}

// IsElsewhere reports whether another engine started the cursor's run.
func (c *Cursor) IsElsewhere() bool { return c.physicsChange(c.First) != "" }

// changeAt is physicsChange, but also counts Go's maths where the cursor would compute with it.
func (c *Cursor) changeAt(e *eventlog.Event) string {
	runsGo := record.KindNamed(e.Tool).UsesGoMaths && (c.replies != nil || e.Tool == record.Program.Name && c.runsSource(e))
	return cmp.Or(c.adrift, c.engines.Change(e.Seq, engine.Reach{Plugins: c.Model.UsesPlugins(), GoMaths: runsGo}))
}

// report passes on what the follower has found in an event. Where the engine has not changed, any difference is an error.
func (c *Cursor) report(e *eventlog.Event, change string) error {
	found := c.follower.Deviation
	if c.follower.Deviation = (engine.Deviation{}); !found.Differs && found.States == 0 {
		return nil
	}
	var excess *Divergence
	if found.Excess != nil || change == "" && found.Differs {
		excess = &Divergence{Seq: e.Seq, Run: e.Run, Tool: e.Tool, EngineChange: change, LastGood: c.lastGood(e), step: c.Step()}
		excess.describe(cmp.Or(found.Excess, &engine.Excess{Problem: "its physics does not give the recorded bits"}))
	}
	if change != "" {
		c.deviations.add(deviationOf(change, found, excess))
		c.deviations.addToRun(e.Run, found.Sum)
	} else if excess != nil {
		return excess
	}
	return nil
}

func (d *Divergence) describe(excess *engine.Excess) {
	if d.Problem = excess.Problem; excess.Difference != nil {
		d.Field, d.Problem = excess.Field, fmt.Sprintf("%s is %v where the record has %v", excess.Field, excess.B, excess.A)
		d.setNumbers(excess.A, excess.B)
	}
}

// jumped follows each jump to a checkpoint.
func (c *Cursor) jumped(p record.Point) {
	c.anchoredAt = p
	c.follower.Start(c.Sim)
	if change := c.physicsChange(p.Event); change != "" {
		c.deviations.add(&Deviation{EngineChange: change})
	}
}

// followerOf returns the follower for an event's physics, or nil if that must be reproduced.
func (c *Cursor) followerOf(e *eventlog.Event) *engine.Follower {
	if c.physicsChange(e) == "" {
		return nil
	}
	c.follower.MuJoCo = c.engines.After(e.Seq).MuJoCoVersion
	return &c.follower
}

// follow is apply for an event of another engine. call is nil if it need not be applied.
func (c *Cursor) follow(ctx context.Context, e *eventlog.Event, call calls.Arguments, probe *engine.Probe, g goal) error {
	change, command, resumed := c.changeAt(e), record.CommandOf(call), c.midway != nil
	if command != nil && c.onCommand != nil {
		c.onCommand(e, command)
	}
	before := c.Step()
	var outcome engine.Outcome
	var err error
	script, isProgram := command.(*engine.Script)
	switch {
	case isProgram:
		change, outcome, err = c.followProgram(ctx, e, call, script, g)
	case e.IsError && command != nil:
		err = c.followFailure(ctx, e, command)
	case command != nil:
		outcome, err = c.followSteps(ctx, e, c.tapeOrCommand(e, command), probe, g)
	case c.replies != nil && record.FailsAgain(e, c.First.Start.Batch != 0):
		err = record.Altered(e, "it is marked as a failure, and its call cannot have one")
	}
	if err != nil {
		return err
	}
	if c.steps += c.Step() - before; outcome.Midway != nil {
		c.adrift = cmp.Or(c.adrift, c.physicsChange(e))
		return c.report(e, change)
	}
	if !isProgram {
		c.compareGuard(e.Guard, record.GuardOf(outcome), c.follower.ComparePeak)
	}
	if err := c.finish(e, command, change); err != nil {
		return err
	}
	if c.replies != nil && (!isProgram || !c.runsSource(e)) { // a source that was run has had its reply checked
		c.replies.change = change
		err = c.replies.check(ctx, e, call, outcome, resumed && !isProgram)
		c.replies.change = ""
	}
	return cmp.Or(err, c.report(e, change))
}

// followSteps applies a command from where the cursor is in its event, up to the goal.
// If this engine cannot, the cursor stays where it was last, and the outcome is that of a whole command.
func (c *Cursor) followSteps(
	ctx context.Context, e *eventlog.Event, command engine.Command, probe *engine.Probe, g goal,
) (engine.Outcome, error) {
	for {
		next, hasNext := c.nextInside(e)
		watch := cancellable(ctx)
		watch.Resume, watch.Probe, watch.Rules, watch.Follower = c.midway, probe, &c.Rules, &c.follower
		c.follower.Ending = engine.Ending{Steps: c.First.Start.Steps + e.Step, Tripped: e.Guard != nil && e.Guard.Tripped}
		c.follower.MuJoCo = c.engines.After(e.Seq).MuJoCoVersion
		stop := g
		if hasNext && next.Step <= g.step {
			stop = goalAt(next)
		}
		watch.StopAfter = c.stopAfter(e, stop)
		outcome, err := c.Sim.Apply(command, watch)
		if err != nil {
			return engine.Outcome{}, c.tolerate(c.judge(ctx, e, err))
		}
		if outcome.Midway == nil {
			return outcome, nil
		}
		c.event, c.midway = e, outcome.Midway
		if hasNext && c.Step() == next.Step {
			if err := c.anchor(next); err != nil {
				return outcome, err
			}
		}
		if c.stopAfter(e, g) > 0 && c.Step() >= g.step {
			return outcome, nil
		}
	}
}

// nextInside is the first checkpoint inside an event that the cursor has not reached, apart from those of a tape.
func (c *Cursor) nextInside(e *eventlog.Event) (p record.Point, exists bool) {
	step := c.Step()
	i := sort.Search(len(e.Checkpoints), func(i int) bool { return e.Checkpoints[i].Step > step })
	if i == len(e.Checkpoints) || !e.Checkpoints[i].Midway {
		return p, false
	}
	return record.Point{Event: e, Checkpoint: e.Checkpoints[i]}, true
}

// followFailure applies a command that failed when it was recorded. The state stays, also if it now succeeds.
func (c *Cursor) followFailure(ctx context.Context, e *eventlog.Event, command engine.Command) error {
	before := c.Sim.Savepoint()
	defer c.Sim.RollBack(before)
	_, failure := c.Sim.Apply(command, cancellable(ctx))
	if err := c.judge(ctx, e, failure); err != nil {
		return c.tolerate(err)
	}
	return c.replies.checkFailure(e, failure)
}

// tolerate notes a divergence that the engine can explain, and returns any other error.
func (c *Cursor) tolerate(err error) error {
	d, diverged := errors.AsType[*Divergence](err)
	if !diverged || d.EngineChange == "" {
		return err
	}
	c.deviations.add(deviationOf(d.EngineChange, engine.Deviation{Differs: true}, d))
	return nil
}

func (c *Cursor) compareGuard(recorded, replayed *eventlog.Guard, comparePeaks func(field string, recordedN, replayedN float64)) {
	switch {
	case recorded == nil && replayed == nil:
	case recorded == nil || replayed == nil || recorded.Tripped != replayed.Tripped:
		c.follower.Exceeds("its guard or its trip is not the recorded one")
	default:
		comparePeaks("peak_force_N", recorded.PeakN, replayed.PeakN)
	}
}

// finish moves the cursor past an event whose command has been followed.
func (c *Cursor) finish(e *eventlog.Event, command engine.Command, change string) error {
	if c.Step() != e.Step {
		c.follower.Add(engine.Deviation{Differs: true, Excess: &engine.Excess{
			Difference: &engine.Difference{Field: "step", A: float64(e.Step), B: float64(c.Step())},
		}})
	}
	if c.Step() != e.Step || e.Program != nil && c.Sim.Hash() != e.State {
		if err := c.realign(e, command); err != nil {
			return err
		}
	}
	c.event, c.midway, c.adrift = e, nil, change
	c.events++
	if last := len(e.Checkpoints) - 1; last >= 0 && !e.Checkpoints[last].Midway {
		return c.anchor(record.Point{Event: e, Checkpoint: e.Checkpoints[last]})
	}
	if c.Sim.Hash() == e.State {
		c.adrift = ""
	} else {
		c.follower.Differs = true
	}
	return nil
}

// realign gives the state the step count and the latch that the record has after an event, so that its next call applies.
func (c *Cursor) realign(e *eventlog.Event, command engine.Command) error {
	state := c.Sim.State().Clone()
	state.Steps = c.First.Start.Steps + e.Step
	if guarded, isGuarded := command.(*engine.StepGuarded); isGuarded && e.Guard != nil && e.Guard.Tripped {
		state.Latch = &engine.Latch{Body: guarded.BodyName, LimitN: math.Abs(guarded.ForceLimit), ForceN: e.Guard.PeakN}
	}
	if e.Program != nil {
		if reel := c.reelOf(e); reel != nil && e.Step > reel.start {
			state.Latch = nil // a trip that only this engine has
		}
		for _, mark := range e.Program.Marks {
			switch mark.Kind {
			case content.TripMark:
				state.Latch = &engine.Latch{Body: mark.Label, LimitN: mark.LimitN, ForceN: mark.ForceN}
			case content.AcknowledgeMark:
				state.Latch = nil
			}
		}
	}
	_, err := c.Sim.Apply(&engine.Load{State: state}, nil)
	return err
}

// anchor compares the cursor with a checkpoint that has a blob of its own, and goes on from that.
func (c *Cursor) anchor(p record.Point) error {
	saved, err := c.readCheckpoint(p)
	if err != nil {
		return err
	}
	f := &c.follower
	if p.Midway && c.midway != nil {
		recorded, replayed := saved.Midway, c.midway
		f.ComparePeak("peak_force_N", recorded.Peak, replayed.Peak)
		f.ComparePeak("the peak on the other guarded bodies", recorded.WatchedPeak, replayed.WatchedPeak)
		if recorded.Taken != replayed.Taken || !slices.EqualFunc(recorded.FirstInputs, replayed.FirstInputs, isRounding) {
			f.Exceeds("its checkpoint at step %d is of another call", p.Step)
		}
	}
	if err := f.Anchor(c.Sim, &saved.State); err != nil {
		return c.diverged(p.Event, "its checkpoint cannot be loaded: "+err.Error())
	}
	if p.Midway != (c.midway != nil) {
		f.Exceeds("it does not reach its checkpoint at step %d", p.Step)
	}
	if c.midway == nil || !p.Midway {
		c.midway = saved.Midway
	}
	f.Differs = f.Differs || !p.Midway && c.Sim.Hash() != p.Event.State // as for a state of other components
	c.event, c.adrift, c.anchoredAt = p.Event, "", p
	return nil
}

// isRounding allows for the last bits of a mocap body's orientation, which a ramp computes.
func isRounding(a, b float64) bool { return engine.Distance(a, b) <= 1e-12 }

// reachCheckpoint is compareCheckpoint for an event of another engine.
func (c *Cursor) reachCheckpoint(p record.Point) error {
	switch change := c.physicsChange(p.Event); {
	case p.OnTape && c.midway != nil && c.Step() == p.Step:
		return nil // the tape's player has compared it
	case p.OnTape:
		return c.tolerate(c.diverged(p.Event, fmt.Sprintf("it does not reach its checkpoint at step %d", p.Step)))
	case c.anchoredAt.Event != nil && c.anchoredAt.Blob == p.Blob && c.anchoredAt.Event.Seq == p.Event.Seq:
		return nil
	default:
		err := c.anchor(p)
		if p.Event.Start != nil && !c.follower.Differs {
			c.follower.States = 0 // that the start is the same says nothing of how far the steps deviate
		}
		return cmp.Or(err, c.report(p.Event, change))
	}
}

// seekToStay is Seek for a cursor that goes no further. On another engine a program without a tape may end sooner than
// it did. Its last state then stands for the steps that it lacks.
func (c *Cursor) seekToStay(ctx context.Context, step int64) error {
	if err := c.Seek(ctx, step); err != nil || c.Step() == step {
		return err
	}
	state := c.Sim.State().Clone()
	state.Steps = c.First.Start.Steps + step
	_, err := c.Sim.Apply(&engine.Load{State: state}, nil)
	return err
}

// measureDrift plays on from a state that is not the recorded one to the next that is, if the run has one.
func (c *Cursor) measureDrift(ctx context.Context) error {
	if c.adrift == "" || c.midway != nil {
		return nil
	}
	ahead := record.EventsWithPoints(c.Run)
	ahead.From = c.event.Seq + 1
	e, err := eventlog.First(c.log.Events(ahead))
	if e == nil {
		return err
	}
	g := afterEvent(e.Seq)
	if points := record.Points(e, c.Step()+2*c.Model.CheckpointSpacing()); len(points) > 0 {
		g = goalAt(points[0])
	}
	return c.playTo(ctx, g)
}
