package engine

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Follower holds a simulation to a record from another engine. Commands take the recorded steps and trip where the
// record does, whatever this engine's guard and conditions say, and each recorded state replaces the simulation's.
// Whatever differs goes into the Deviation, and is no error.
type Follower struct {
	Deviation
	// MuJoCo is the version that made the record.
	MuJoCo string
	// Ending is that of the stepping command which is followed.
	Ending Ending

	// anchored is the step count of the last state that was the record's own.
	anchored int64
	// highestN is the highest load that this engine has measured since Start.
	highestN float64
}

// Ending is how a recorded command ended.
type Ending struct {
	// Steps is the simulation's step count after it.
	Steps   int64
	Tripped bool
}

// Start says that the simulation has jumped to a recorded state.
func (f *Follower) Start(s *Sim) { f.anchored, f.highestN = s.steps, 0 }

// Unanchored is the number of steps since the last state that was the record's own.
func (f *Follower) Unanchored(s *Sim) int64 { return s.steps - f.anchored }

// Anchor compares the simulation with a recorded state, and then goes on from that one.
func (f *Follower) Anchor(s *Sim, recorded *State) error {
	_, err := s.Apply(&Load{State: recorded}, &Watch{Follower: f})
	return err
}

func (f *Follower) anchor(s *Sim, recorded *State) error {
	var reached State
	s.save(&reached)
	if err := s.setState(recorded); err != nil {
		return err
	}
	f.compareStates(s, recorded, &reached)
	f.anchored = s.steps
	return nil
}

// ComparePeak compares the highest loads of a command so far.
func (f *Follower) ComparePeak(field string, recordedN, replayedN float64) {
	// After a jump into a command, replayedN may be the record's own earlier peak. A higher one must have been
	// measured since, or else the record could raise its peak by the tolerance at every checkpoint.
	if recordedN > replayedN {
		replayedN = min(replayedN, f.highestN)
	}
	f.CompareForce(field, recordedN, replayedN)
}

// stepsOnRecord limits the steps that are left of a segment to those that the record has.
func (r *stepper) stepsOnRecord(left int) int {
	if f := r.watch.Follower; f != nil {
		return int(max(min(int64(left), f.Ending.Steps-r.sim.steps), 0))
	}
	return left
}

// tripIsOnRecord reports whether a trip at a step count stands.
func (r *stepper) tripIsOnRecord(steps int64) bool {
	f := r.watch.Follower
	return f == nil || f.Ending == Ending{steps, true}
}

// advanceOnRecord is advance, held to the follower's Ending if there is a follower. end is the number of
// steps that the command has taken at the end of the stretch's segment, and total at its own end. Both are 0 on a tape,
// whose operations end where the record does.
func (r *stepper) advanceOnRecord(stretch mujoco.Stretch, pushes []push, end, total int) error {
	for {
		err := r.advance(&stretch, pushes)
		f, progress := r.watch.Follower, &r.progress
		if f == nil || err != nil {
			return err
		}
		f.highestN = max(f.highestN, progress.Peak, progress.WatchedPeak)
		atEnding, stopsEarly := r.sim.steps == f.Ending.Steps, r.outcome.Taken < end
		// At the border of two segments the record may have stopped under the next one's inputs.
		isLastMeasurement := stretch.Finish && atEnding && (stopsEarly || end == total)
		switch {
		case r.outcome.Tripped && !r.tripIsOnRecord(r.sim.steps):
			f.Exceeds("the guard trips with %v N at step count %d, and in the record it does not", progress.Force, r.sim.steps)
			r.instrument.SetLimit(math.Inf(1))
		case r.outcome.StoppedBy != "" && (!atEnding || f.Ending.Tripped):
			f.Exceeds("the condition %q holds at step count %d, and in the record it does not", r.outcome.StoppedBy, r.sim.steps)
			r.instrument.DropConditions()
		case !isLastMeasurement || r.ended():
			return nil
		case f.Ending.Tripped && r.outcome.Guarded:
			f.Exceeds("the guard trips in the record at step count %d, and with %v N it does not", r.sim.steps, progress.Force)
			r.instrument.SetLimit(math.Inf(-1))
		case stopsEarly:
			f.Exceeds("the record stops at step count %d, where none of its conditions holds", r.sim.steps)
			r.outcome.StoppedBy = "the record"
			return nil
		default:
			return nil
		}
		// The rest of the stretch starts by measuring the same state again.
		r.outcome.Tripped, r.outcome.StoppedBy = false, ""
		stretch.Steps, stretch.RampDone = stretch.Steps-progress.Taken, stretch.RampDone+progress.Taken
	}
}
