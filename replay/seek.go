package replay

import (
	"context"
	"fmt"
	"sort"

	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Each seek reads one checkpoint and what follows it, never the whole run.

// After returns a cursor at the state after an event.
func (r *Replayer) After(ctx context.Context, seq uint64) (*Cursor, error) {
	e, err := r.Log.Event(seq)
	if err != nil {
		return nil, err
	}
	if e.Run == 0 {
		return nil, fmt.Errorf("event %d (%s) belongs to no run, so it has no state; choose an event that has a run", seq, e.Tool)
	}
	return r.openAt(ctx, e.Run, func(c *Cursor) error {
		if err := c.seekEvent(ctx, seq); err != nil {
			return err
		}
		return c.proveAndReturn(ctx)
	})
}

// At returns a cursor at the state in which the run first reached a step.
func (r *Replayer) At(ctx context.Context, run uint64, step int64) (*Cursor, error) {
	return r.openAt(ctx, run, func(c *Cursor) error { return c.seekToStay(ctx, step) })
}

func (r *Replayer) openAt(ctx context.Context, run uint64, seek func(*Cursor) error) (*Cursor, error) {
	c, err := r.Open(ctx, run)
	if err != nil {
		return nil, err
	}
	if err := seek(c); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// seekEvent starts from no tape, since it may have to run the programs' sources.
func (c *Cursor) seekEvent(ctx context.Context, seq uint64) error {
	earlier := record.EventsWithPoints(c.Run)
	earlier.Range = eventlog.Range{To: seq, NewestFirst: true}
	for e, err := range c.log.Events(earlier) {
		if err != nil {
			return err
		}
		if len(e.Checkpoints) == 0 {
			continue
		}
		if err := c.jump(record.Point{Event: e, Checkpoint: e.Checkpoints[len(e.Checkpoints)-1]}); err != nil {
			return err
		}
		return c.playTo(ctx, afterEvent(seq))
	}
	return &eventlog.Damage{Seq: c.Run.Number, Problem: "the index has lost its checkpoint"}
}

// CheckStep refuses a step that the run does not have.
func (c *Cursor) CheckStep(step int64) error {
	if step > c.Run.Steps && step <= c.Run.StepsTaken() {
		return fmt.Errorf("step %d of run %d is inside the program that failed, which can be traced and drawn, but not continued; "+
			"give a step from 0 to %d", step, c.Run.Number, c.Run.Steps)
	}
	if step < 0 || step > c.Run.Steps {
		return fmt.Errorf("step %d is outside run %d, which has steps 0 to %d", step, c.Run.Number, c.Run.Steps)
	}
	return nil
}

// Seek moves to the state in which the run first reached a step, and proves it against the next recorded hash.
func (c *Cursor) Seek(ctx context.Context, step int64) error {
	if err := c.CheckStep(step); err != nil {
		return err
	}
	if err := c.JumpBefore(step); err != nil {
		return err
	}
	if err := c.Forward(ctx, step); err != nil {
		return err
	}
	return c.proveAndReturn(ctx)
}

// proveAndReturn is Prove, after which the cursor is where it was.
func (c *Cursor) proveAndReturn(ctx context.Context) error {
	if c.midway == nil && c.adrift == "" {
		return nil
	}
	sought, event, midway, following := c.Sim.Savepoint(), c.event, c.midway, c.following
	if err := c.Prove(ctx); err != nil {
		return err
	}
	c.event, c.midway, c.following = event, midway, following
	c.Sim.RollBack(sought)
	return nil
}

// Forward plays on to a later step, or the run's end. Each event that it completes is checked; a state inside one is not yet.
func (c *Cursor) Forward(ctx context.Context, step int64) error {
	if c.attempt != nil {
		return c.forwardIntoAttempt(ctx, step)
	}
	return c.playTo(ctx, goal{seq: c.Run.Last, step: step})
}

// Linger applies the events that follow without taking a step, such as a change of state, and so
// moves to the state in which the run left the cursor's step.
func (c *Cursor) Linger(ctx context.Context) error {
	if c.midway != nil {
		return nil
	}
	for e, err := range c.log.RunEvents(c.Run, c.event) {
		if err != nil || e.Step != c.Step() {
			return err
		}
		if err := c.apply(ctx, e, afterEvent(e.Seq)); err != nil {
			return err
		}
	}
	return nil
}

// Prove plays on from inside an event to the next state that the record has.
// On another engine a hash proves nothing, so it goes on to a checkpoint.
func (c *Cursor) Prove(ctx context.Context) error {
	if c.midway == nil {
		return c.measureDrift(ctx)
	}
	if next, exists := c.nextOnTape(); exists {
		return c.playTo(ctx, goalAt(next)) // the tape's player compares each checkpoint that it reaches
	}
	// The end of a failed call has no hash. It was seen to fail again when the cursor was opened.
	if c.event == c.attempt {
		return nil
	}
	for _, checkpoint := range c.event.Checkpoints {
		if p := (record.Point{Event: c.event, Checkpoint: checkpoint}); p.Step >= c.Step() {
			if err := c.playTo(ctx, goalAt(p)); err != nil {
				return err
			}
			return c.compareCheckpoint(p)
		}
	}
	if err := c.playTo(ctx, afterEvent(c.event.Seq)); err != nil {
		return err
	}
	return c.measureDrift(ctx)
}

// JumpBefore goes to the last checkpoint before a step, or to the run's start.
func (c *Cursor) JumpBefore(step int64) error {
	if reel := c.attemptReel; reel != nil {
		if before := tape.CheckpointBefore(reel.index, min(step, c.Run.Steps)-reel.start); before > 0 {
			return c.jump(record.TapePoint(c.attempt, reel.start+before))
		}
	}
	seqs, err := eventlog.Collect(c.log.Seqs(record.EventsWithPoints(c.Run)))
	best := record.Point{Event: c.First, Checkpoint: c.First.Checkpoints[0]}
	sort.Search(len(seqs), func(i int) bool {
		var e *eventlog.Event
		if err == nil {
			e, err = c.log.Event(*seqs[i])
		}
		if err != nil {
			return true
		}
		points := record.Points(e, step)
		earlier := sort.Search(len(points), func(n int) bool { return points[n].Step >= step })
		if earlier > 0 {
			best = points[earlier-1]
		}
		return earlier == 0
	})
	if err != nil {
		return err
	}
	return c.jump(best)
}
