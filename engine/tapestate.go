package engine

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
)

// A tape holds a state as named parts: those of MuJoCo's state, partCtrl, those of stateParts, and these.
const (
	partSteps      = "steps"
	partLatch      = "latch"
	partTreeAsleep = "tree_asleep"
	partDerived    = "derived"
	// The last three say what the guard has seen since the tape's start.
	partPeak        = "peak"
	partWatchedPeak = "watched_peak"
	partTripped     = "tripped"
)

// stateOps makes the operations that hold a state. Each reuses the memory of the one before.
type stateOps struct {
	layout  []mujoco.StatePart
	state   State
	numbers []float64
	made    tape.Op
}

// op describes a simulation and the loads so far. With nil it has the loads alone.
func (o *stateOps) op(kind tape.Kind, s *Sim, loads Outcome) *tape.Op {
	o.made, o.numbers = tape.Op{Kind: kind, Parts: o.made.Parts[:0]}, o.numbers[:0]
	if s != nil {
		o.addState(s)
	}
	if loads.Guarded {
		o.addNumbers(partPeak, "", loads.Peak)
	}
	if loads.Watching {
		o.addNumbers(partWatchedPeak, "", loads.WatchedPeak)
	}
	if loads.Tripped {
		o.addNumbers(partTripped, "", 1)
	}
	return &o.made
}

func (o *stateOps) addState(s *Sim) {
	if o.layout == nil {
		o.layout = s.Model.StateParts()
	}
	s.save(&o.state)
	o.addSaved(&o.state)
}

// opOf describes a state of the layout, with no loads.
func (o *stateOps) opOf(kind tape.Kind, state *State) *tape.Op {
	op := o.op(kind, nil, Outcome{})
	o.addSaved(state)
	return op
}

func (o *stateOps) addSaved(state *State) {
	for _, part := range o.layout {
		o.add(part.Name, "", state.Physics.Integration[part.Start:part.End])
	}
	o.add(partCtrl, "", state.Ctrl)
	o.addNumbers(partSteps, "", float64(state.Steps))
	first := len(o.numbers)
	for _, next := range state.Physics.TreeAsleep {
		o.numbers = append(o.numbers, float64(next))
	}
	o.add(partTreeAsleep, "", o.numbers[first:])
	o.add(partDerived, "", state.Physics.Derived)
	if latch := state.Latch; latch != nil {
		o.addNumbers(partLatch, latch.Body, latch.LimitN, latch.ForceN)
	}
	for i, part := range stateParts {
		o.add(part.name, "", state.parts[i])
	}
}

func (o *stateOps) addNumbers(name, of string, values ...float64) {
	o.numbers = append(o.numbers, values...)
	o.add(name, of, o.numbers[len(o.numbers)-len(values):])
}

func (o *stateOps) add(name, of string, values []float64) {
	if len(values) > 0 {
		o.made.Parts = append(o.made.Parts, tape.Part{Name: name, Of: of, Values: values})
	}
}

// hasState reports whether a checkpoint, or an operation that closes a tape, has more than the loads.
func hasState(op *tape.Op) bool { return op.Find(partSteps) != nil }

// loadsOn reads what the guard had seen by such an operation.
func loadsOn(op *tape.Op) (loads Outcome) {
	number := func(name string) (float64, bool) {
		if part := op.Find(name); part != nil && len(part.Values) == 1 {
			return part.Values[0], true
		}
		return 0, false
	}
	loads.Peak, loads.Guarded = number(partPeak)
	loads.WatchedPeak, loads.Watching = number(partWatchedPeak)
	_, loads.Tripped = number(partTripped)
	return loads
}

// stateOn copies the state out of such an operation. It needs no model: each part that is not ours is taken for
// the next of MuJoCo's. So it is for the caller to check that the state fits.
func stateOn(op *tape.Op) (_ *State, components []Component, err error) {
	state, seen := &State{}, map[string]bool{}
	for _, part := range op.Parts {
		if seen[part.Name] {
			return nil, nil, tape.Invalidf("a state has the part %v twice", part)
		}
		seen[part.Name] = true
		ours := slices.IndexFunc(stateParts[:], func(known statePart) bool { return known.name == part.Name })
		switch values := part.Values; {
		case part.Name == partPeak, part.Name == partWatchedPeak, part.Name == partTripped:
		case part.Name == partCtrl:
			state.Ctrl = slices.Clone(values)
		case part.Name == partSteps && len(values) == 1:
			state.Steps = int64(values[0])
		case part.Name == partLatch && len(values) == 2:
			state.Latch = &Latch{Body: part.Of, LimitN: values[0], ForceN: values[1]}
		case part.Name == partTreeAsleep:
			for _, next := range values {
				state.Physics.TreeAsleep = append(state.Physics.TreeAsleep, int32(next))
			}
		case part.Name == partDerived:
			state.Physics.Derived = slices.Clone(values)
		case ours >= 0:
			state.parts[ours] = slices.Clone(values)
		default:
			state.Physics.Integration = append(state.Physics.Integration, values...)
			components = append(components, Component{part.Name, len(values)})
		}
	}
	return state, components, nil
}
