package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// firstTapedRules is the version of the rules in the first release that stored tapes.
const firstTapedRules = 3

// Pieces reads the pieces of a log's tapes.
func Pieces(log *eventlog.Log) tape.Blobs {
	return func(name content.Hash) ([]byte, error) { return log.SmallBlob(name, tape.MaxPieceBytes) }
}

// TapeStart is the step of its run at which an event's tape begins.
func TapeStart(e *eventlog.Event) int64 {
	if e.IsError {
		return e.Step
	}
	return e.Step - e.Tape.Steps
}

// Points lists the checkpoints from which an event's steps can be simulated, in order. Those of its tape are
// many, so it gives the ones that start a piece, and the last before a step of the run, which may be 0.
func Points(e *eventlog.Event, before int64) (points []Point) {
	if e.HasCheckpointOnTape() && tape.CheckIndex(e.Tape) == nil { // whoever plays a bad one reports it
		start := TapeStart(e)
		steps := []int64{tape.CheckpointBefore(e.Tape, before-start)}
		for _, piece := range e.Tape.Pieces {
			steps = append(steps, piece.Step)
		}
		slices.Sort(steps)
		for _, step := range slices.Compact(steps)[1:] { // the first piece's is 0, where there is none
			points = append(points, TapePoint(e, start+step))
		}
	}
	for _, checkpoint := range e.Checkpoints {
		points = append(points, Point{Event: e, Checkpoint: checkpoint})
	}
	return points
}

// EventsWithPoints chooses a run's events that have Points.
func EventsWithPoints(run *eventlog.Run) eventlog.EventQuery {
	return eventlog.EventQuery{Run: run.Number, WithCheckpoint: true, Range: eventlog.Range{To: run.Last}}
}

// TapePoint is the checkpoint of an event's tape at a step of its run.
func TapePoint(e *eventlog.Event, step int64) Point {
	return Point{Event: e, Checkpoint: eventlog.Checkpoint{Step: step, Midway: true}, OnTape: true}
}

// AttemptOf is what an event records of a program that began at a step of its run, and failed. It is nil for any other command.
func AttemptOf(outcome engine.Outcome, failure error, firstStep int64) *eventlog.Attempt {
	if outcome.Result == nil {
		return nil
	}
	_, inPhysics := errors.AsType[*engine.Failure](failure)
	return &eventlog.Attempt{
		Guard: GuardOf(outcome), Program: ProgramOf(outcome, firstStep+int64(outcome.Taken)), InPhysics: inPhysics,
	}
}

// CheckTapeForm checks that an event of a run has a tape and an attempt if it should, and only then.
// call is its command, which may be nil if it was refused, and recorder the build that recorded it.
func CheckTapeForm(e *eventlog.Event, call engine.Command, recorder *Build) error {
	if _, isRecorded := call.(*engine.Recorded); isRecorded && !e.IsError {
		return nil // its kind must have a tape, of any length
	}
	_, isProgram := call.(*engine.Script)
	ran := isProgram && (!e.IsError || e.Failure)
	switch {
	case e.Tape == nil && ran && recorder.Rules >= firstTapedRules:
		return Altered(e, "its program has no tape")
	case e.Tape != nil && (!ran || e.Tape.Steps > engine.MaxSteps+1):
		return Altered(e, "it has a tape that its call cannot have made")
	case (e.Attempt != nil) != (e.Tape != nil && e.Failure), e.Attempt != nil && e.Attempt.Program == nil:
		return Altered(e, "it has a failed program's tape, or else its results, but not both")
	}
	return checkPythonForm(e, call, ran)
}

// TapeError names the event in an error that came of reading its tape, and makes Damage of a bad one.
// It is nil for any other error.
func TapeError(e *eventlog.Event, err error) error {
	if damage, damaged := errors.AsType[*eventlog.Damage](err); damaged {
		return &eventlog.Damage{Seq: cmp.Or(damage.Seq, e.Seq), Problem: damage.Problem}
	}
	switch {
	case errors.Is(err, engine.ErrNewer):
		return fmt.Errorf("event %d: %w", e.Seq, err)
	case errors.Is(err, tape.ErrInvalid):
		return Altered(e, "%v", err)
	}
	return nil
}
