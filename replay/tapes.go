package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// A cursor plays a program's tape, and runs its source only in two cases, and never under real Python. Replay checks that the source gives the
// tape. And a program of format 2 has no tape, so its source stands in for one, or makes one in memory.

// maxMadeTapeBytes bounds the tape that is made for a program that has none.
const maxMadeTapeBytes = 1 << 30

// reel is an event's tape, ready to be played.
type reel struct {
	seq   uint64
	index *content.Tape
	// start is the step of the run at which it begins.
	start int64
	play  *engine.Play
}

// reelOf returns the tape of an event, or nil if it has none and none was made. The last is remembered.
func (c *Cursor) reelOf(e *eventlog.Event) *reel {
	switch {
	case e == c.attempt:
		return c.attemptReel
	case c.reel != nil && c.reel.seq == e.Seq:
	case e.Tape == nil:
		return nil
	default:
		c.reel = &reel{e.Seq, e.Tape, record.TapeStart(e), engine.NewPlay(e.Tape, record.Pieces(c.log))}
	}
	return c.reel
}

// RunSources has the cursor run each program that it passes whole, so that what the program reads is read again.
func (c *Cursor) RunSources() { c.runsSources = true }

// commandFor gives what is applied for an event's command: the command itself, or for a program usually its tape.
// If it is the source of a stored tape, the watch is set to compare the two.
func (c *Cursor) commandFor(ctx context.Context, e *eventlog.Event, command engine.Command, watch *engine.Watch) (engine.Command, error) {
	script, isProgram := command.(*engine.Script)
	if !isProgram {
		return c.tapeOrCommand(e, command), nil
	}
	isWhole := watch.Resume == nil && watch.StopAfter == 0
	reel := c.reelOf(e)
	switch isReal := programs.Real(command) != nil; {
	case isReal && reel == nil:
		return nil, record.Altered(e, "its program has no tape")
	case isReal:
		return reel.play, nil
	case isWhole && e.Tape != nil && c.replies != nil:
		watch.Tape = tape.NewChecker(tape.NewReader(e.Tape, record.Pieces(c.log)))
		return script, nil
	case isWhole && c.probe == nil && (reel == nil || c.runsSources):
		return script, nil
	case reel != nil:
		return reel.play, nil
	case watch.Resume != nil:
		return nil, record.Altered(e, "it has a checkpoint inside its program")
	}
	made, outcome, err := c.makeReel(ctx, e, script)
	if err = c.judge(ctx, e, err); err == nil {
		err = c.compare(e, outcome)
	}
	c.Sim.RollBack(made.before)
	if err != nil {
		return nil, err
	}
	c.reel = made.reel
	return c.reel.play, nil
}

// madeReel is a tape in memory, and the point from which it starts.
type madeReel struct {
	*reel
	before *engine.Savepoint
}

// makeReel applies a program that has no stored tape. The outcome and the error are the program's.
func (c *Cursor) makeReel(ctx context.Context, e *eventlog.Event, script *engine.Script) (madeReel, engine.Outcome, error) {
	pieces, bytes := map[content.Hash][]byte{}, 0
	writer := &tape.Writer{Store: func(data []byte) (content.Hash, error) {
		if bytes += len(data); bytes > maxMadeTapeBytes {
			return content.Hash{}, fmt.Errorf("the program of event %d %w", e.Seq, errTooLongToRead)
		}
		name := content.Sum(data)
		pieces[name] = data
		return name, nil
	}}
	play := engine.NewPlay(&writer.Index, func(name content.Hash) ([]byte, error) { return pieces[name], nil })
	made, watch := madeReel{&reel{e.Seq, &writer.Index, c.Step(), play}, c.Sim.Savepoint()}, cancellable(ctx)
	watch.Tape = writer
	outcome, err := c.Sim.Apply(script, watch)
	return made, outcome, err
}

var errTooLongToRead = errors.New("has no tape, and gives the physics more than 1 GiB of inputs, so the steps inside it cannot be read")

// jumpOnTape goes to a checkpoint of an event's tape.
func (c *Cursor) jumpOnTape(p record.Point) error {
	reel := c.reelOf(p.Event)
	midway, err := reel.play.Jump(c.Sim, p.Step-reel.start, c.followerOf(p.Event))
	if err != nil {
		return cmp.Or(c.tapeError(p.Event, err, false), err)
	}
	if c.Step() != p.Step {
		return record.Altered(p.Event, "its tape's checkpoint at step %d is of another step", p.Step)
	}
	c.event, c.midway = p.Event, midway
	return nil
}

// nextOnTape is the first checkpoint of the present event's tape that the cursor has not passed, if there is one.
func (c *Cursor) nextOnTape() (p record.Point, exists bool) {
	reel := c.reelOf(c.event)
	if reel == nil {
		return p, false
	}
	step := reel.start + tape.CheckpointBefore(reel.index, c.Step()-reel.start) + reel.index.Every
	return record.TapePoint(c.event, step), step <= min(reel.start+reel.index.Steps, c.Run.Steps)
}

// tapeError explains an error that came of an event's tape, and is nil for any other.
// ofSource says that it was the program that did not give the tape, and not the physics that did not follow from it.
func (c *Cursor) tapeError(e *eventlog.Event, err error, ofSource bool) error {
	mismatch, differs := errors.AsType[*tape.Mismatch](err)
	if !differs {
		return record.TapeError(e, err)
	}
	d := &Divergence{Problem: "the physics does not follow from its tape: ", LastGood: c.lastGood(e), onTape: !ofSource}
	if ofSource {
		d.Problem = "its program does not give its tape: "
	}
	d.Problem += mismatch.Error()
	if d.Field = mismatch.Field; d.Field != "" {
		d.setNumbers(mismatch.Recorded, mismatch.Replayed)
	}
	return c.explain(e, d)
}

// blameSource explains why a program's source did not give its tape. If the tape does not even agree with the physics,
// that is said instead, since no difference in the interpreter can explain it.
func (c *Cursor) blameSource(ctx context.Context, e *eventlog.Event, cause error) error {
	before := c.Sim.Savepoint()
	defer c.Sim.RollBack(before)
	_, err := c.Sim.Apply(c.reelOf(e).play, cancellable(ctx))
	return cmp.Or(context.Cause(ctx), c.tapeError(e, err, false), c.tapeError(e, cause, true))
}

// compareAttempt checks what a program did before it failed again.
func (c *Cursor) compareAttempt(e *eventlog.Event, outcome engine.Outcome, failure error) error {
	recorded, replayed := e.Attempt, record.AttemptOf(outcome, failure, e.Step)
	if recorded == nil {
		return nil
	}
	problem := programDifference(recorded.Program, replayed.Program)
	if problem != "" {
		return c.diverged(e, problem)
	}
	// The tape has been reproduced, and it has both of these.
	if recorded.InPhysics != replayed.InPhysics || !sameGuard(recorded.Guard, replayed.Guard) {
		return record.Altered(e, "the peak, the trip or the failure of its attempt is not its tape's")
	}
	return nil
}

func sameGuard(a, b *eventlog.Guard) bool { return a == b || a != nil && b != nil && *a == *b }
