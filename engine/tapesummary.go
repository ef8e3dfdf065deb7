package engine

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// TapeSummary is what a tape says of its call, with no model and no physics.
type TapeSummary struct {
	// Outcome has the steps and the loads, and a Result with the marks and the guarded bodies.
	Outcome
	Failed bool
	// State is the last, or nil if the tape leaves it out.
	State *State

	guarded map[string]bool
}

// SummarizeTape reads a whole tape, and checks that it agrees with itself. startSteps is the simulation's
// step count before the call. A tape with more than mostMarks marks, or guarded bodies, is invalid.
func SummarizeTape(index *content.Tape, blobs tape.Blobs, startSteps int64, mostMarks int) (*TapeSummary, error) {
	reader, summary := tape.NewReader(index, blobs), &TapeSummary{Outcome: Outcome{Result: &Result{}}, guarded: map[string]bool{}}
	if err := reader.MoveTo(tape.Place{}); err != nil {
		return nil, err
	}
	for {
		op, err := reader.Next()
		if err == nil {
			summary.Taken = int(reader.Step())
			err = summary.add(op, startSteps)
		}
		if err == nil && max(len(summary.Result.Marks), len(summary.Result.Guarded), len(summary.Result.Writes)) > mostMarks {
			err = tape.Invalidf("it has more than %d marks, guarded bodies or written fields", mostMarks)
		}
		if err != nil || op.Kind.Closes() {
			return summary, err
		}
	}
}

func (t *TapeSummary) add(op *tape.Op, startSteps int64) (err error) {
	switch op.Kind {
	case tape.Steps, tape.OpenSteps:
		return t.addGuard(op.Find(partLimit), op.Find(partTrip))
	case tape.RawSteps, tape.SecondHalf, tape.ControlledStep:
		t.Result.noteWrites(int64(t.Taken-op.Steps), op)
	case tape.Mark:
		t.mark(content.Mark{Label: textOn(op)})
	case tape.Acknowledge:
		t.mark(content.Mark{Kind: content.AcknowledgeMark, Label: textOn(op)})
	case tape.Checkpoint:
		return t.addLoads(op, startSteps)
	case tape.End, tape.Fail:
		t.Failed = op.Kind == tape.Fail
		if err = t.addLoads(op, startSteps); err == nil && hasState(op) {
			t.State, _, err = stateOn(op)
		}
	}
	return err
}

func (t *TapeSummary) mark(mark content.Mark) {
	mark.Step = int64(t.Taken)
	t.Result.Marks = append(t.Result.Marks, mark)
}

func (t *TapeSummary) addGuard(limit, trip *tape.Part) error {
	if limit == nil && trip == nil {
		return nil
	}
	if limit == nil || len(limit.Values) != 1 || trip != nil && len(trip.Values) != 1 {
		return tape.Invalidf("its guard or its trip at step %d is not whole", t.Taken)
	}
	if t.Guarded = true; !t.guarded[limit.Of] {
		t.Result.Guarded, t.guarded[limit.Of] = append(t.Result.Guarded, limit.Of), true
	}
	if trip != nil {
		t.Tripped, t.Peak = true, max(t.Peak, trip.Values[0])
		t.mark(content.Mark{Kind: content.TripMark, Label: limit.Of, ForceN: trip.Values[0], LimitN: math.Abs(limit.Values[0])})
	}
	return nil
}

// addLoads takes the peaks of a checkpoint or of the tape's end, which can only have grown.
func (t *TapeSummary) addLoads(op *tape.Op, startSteps int64) error {
	steps, expected := op.Find(partSteps), []float64{float64(startSteps + int64(t.Taken))}
	if steps == nil && op.Kind == tape.Checkpoint || steps != nil && !slices.Equal(steps.Values, expected) {
		return tape.Invalidf("its state at step %d is of another step", t.Taken)
	}
	loads := loadsOn(op)
	if loads.Guarded != t.Guarded || loads.Tripped != t.Tripped || !(loads.Peak >= t.Peak && loads.WatchedPeak >= t.WatchedPeak) {
		return tape.Invalidf("its peak at step %d does not fit its guards, its trips or its earlier peaks", t.Taken)
	}
	t.Peak, t.WatchedPeak, t.Watching = loads.Peak, loads.WatchedPeak, loads.Watching
	return nil
}
