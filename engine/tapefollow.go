package engine

import (
	"cmp"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// This file follows a tape that another engine wrote. Two things are checked apart, as on the tape's own engine:
// a Play shows that the physics follows from the tape, and a SourceCheck that the program gives the tape.

// stateOn reads the state of a checkpoint, or of a tape's end, as this engine holds it.
func (f *Follower) stateOn(s *Sim, op *tape.Op) (*State, error) {
	saved, components, err := stateOn(op)
	if err == nil {
		saved, err = s.Fit(saved, Layout{MuJoCo: f.MuJoCo, Components: components})
	}
	return saved, err
}

// anchorOn compares the loads so far with those of such an operation, and goes on from its state if it has one.
func (f *Follower) anchorOn(s *Sim, op *tape.Op, sofar Outcome) error {
	recorded := loadsOn(op)
	if recorded.Guarded != sofar.Guarded || recorded.Watching != sofar.Watching || recorded.Tripped != sofar.Tripped {
		f.Exceeds("its tape has other guards or trips by step %d of the call", sofar.Taken)
	}
	f.ComparePeak("peak_force_N", recorded.Peak, sofar.Peak)
	f.ComparePeak("the peak on the other guarded bodies", recorded.WatchedPeak, sofar.WatchedPeak)
	if !hasState(op) {
		return nil
	}
	state, err := f.stateOn(s, op)
	if err == nil {
		err = f.anchor(s, state)
	}
	return unloadable(int64(sofar.Taken), err)
}

// SourceCheck is the tape.Sink that compares what a program commands with its stored tape, within tolerance.
// A difference beyond that is a *tape.Mismatch.
//
// The physics takes the tape's inputs in place of the program's, and each checkpoint's state in place of its own.
// So the program reads what it read then, but for the rounding of a few steps. Under its own commands it would
// carry an error across each checkpoint in its memory, and contacts would amplify that without end.
type SourceCheck struct {
	follower *Follower
	sim      *Sim
	stored   *tape.Reader
	every    int64
	names    tape.Names

	// next, if not nil, is the stored operation that the program is about to give, and step is where that starts.
	next *tape.Op
	step int64
	// err is the reader's first error.
	err error
	// rounded is memory for the program's operation, with the stored numbers where it is near them.
	rounded tape.Op
}

// CheckSource returns the Watch.Tape for running a program on s.
func (f *Follower) CheckSource(s *Sim, index *content.Tape, blobs tape.Blobs) *SourceCheck {
	return &SourceCheck{follower: f, sim: s, stored: tape.NewReader(index, blobs), every: max(index.Every, 1)}
}

// Begin implements tape.Sink.
func (c *SourceCheck) Begin(names tape.Names, _ int64) int64 {
	c.names, c.err = names, c.stored.MoveTo(tape.Place{})
	return c.every
}

// peek returns the next stored operation, or nil after an error.
func (c *SourceCheck) peek() *tape.Op {
	if c.next == nil && c.err == nil {
		c.step = c.stored.Step()
		c.next, c.err = c.stored.Next()
		if c.err = cmp.Or(c.err, c.stored.CheckNames(c.names)); c.err != nil {
			c.next = nil
		}
	}
	return c.next
}

// steer gives a command that is about to step the stored inputs, where its own are near them. It does nothing on nil.
func (c *SourceCheck) steer(r *stepper) {
	if c == nil || c.peek() == nil {
		return
	}
	model := c.sim.Model
	for _, stored := range c.next.Parts {
		var own []float64
		switch stored.Name {
		case partCtrl:
			own = r.to[:model.NU]
		case partMocap:
			own = r.to[model.NU:]
		case partForce:
			isStored := func(p push) bool { return model.Bodies.Names[p.body] == stored.Of }
			if i := slices.IndexFunc(r.schedule.pushes, isStored); i >= 0 {
				own = r.schedule.pushes[i].wrench[:]
			}
		}
		if c.isNear(stored, own) {
			copy(own, stored.Values)
		}
	}
}

// isNear reports whether a program's numbers are within tolerance of a stored part, and if so notes how far they are.
// The distances of commands add up, since a program that holds its controls, or adds to them, would carry each one on.
func (c *SourceCheck) isNear(stored tape.Part, own []float64) bool {
	isReading, furthest := stored.Name == partTrip || stored.Name == partRecord, 0.0
	isNear := slices.EqualFunc(stored.Values, own, func(a, b float64) bool {
		furthest = max(furthest, Distance(a, b))
		return Distance(a, b) <= commandTolerance || isReading && Near(a, b)
	})
	if isNear && !isReading {
		c.follower.Sum += commandShare * furthest
	}
	c.follower.Differs = c.follower.Differs || isNear && CompareVectors("", stored.Values, own) != nil
	return isNear
}

// Add implements tape.Sink.
func (c *SourceCheck) Add(given *tape.Op) error {
	recorded := c.peek()
	if c.next = nil; recorded == nil {
		return c.err
	}
	if recorded.Kind != given.Kind || recorded.Kind != tape.Checkpoint && !recorded.Kind.Closes() {
		return c.compare(recorded, given)
	}
	if !hasState(recorded) {
		return nil
	}
	// A Play of the tape compares its states and its peaks.
	state, err := c.follower.stateOn(c.sim, recorded)
	if err == nil {
		err = c.sim.setState(state)
	}
	return unloadable(c.step, err)
}

func (c *SourceCheck) compare(recorded, given *tape.Op) error {
	c.rounded = tape.Op{Kind: given.Kind, Steps: given.Steps, Parts: append(c.rounded.Parts[:0], given.Parts...)}
	for i, stored := range recorded.Parts[:min(len(recorded.Parts), len(given.Parts))] {
		if c.isNear(stored, given.Parts[i].Values) {
			c.rounded.Parts[i].Values = stored.Values
		}
	}
	if mismatch := tape.Compare(c.step, recorded, &c.rounded); mismatch != nil {
		return mismatch
	}
	return nil
}

// unloadable is the error for a state on a tape that does not fit the model. It is nil for nil.
func unloadable(step int64, cause error) error {
	if cause == nil {
		return nil
	}
	return &tape.Mismatch{Step: step, Problem: "its checkpoint cannot be loaded: " + cause.Error()}
}
