package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
)

// This file plays the raw operations of a recorded script. Each depends only on the state and on its own parts,
// so a checkpoint, a measurement or a stop between two of them changes nothing.

// Recorded is the command of a script that ran elsewhere. Only its tape says what it did, so a Play is applied in its place.
type Recorded struct{}

func (*Recorded) apply(*Sim, *Watch) (Outcome, error) {
	return Outcome{}, errors.New("a recorded script cannot be run again; fork its run, or record it anew")
}

// controlCall is the number, from 1, of the callback's call that a part's name stands for, or 0.
func controlCall(name string) int {
	digits, isControl := strings.CutPrefix(name, partControl)
	if call, err := strconv.ParseUint(digits, 10, 8); isControl && err == nil {
		return int(call)
	}
	return 0
}

// rawStep applies a raw operation, of which some steps may be done already.
func (r *player) rawStep(op *tape.Op, done int) error {
	s, probe := r.sim, r.watch.Probe
	if r.components == nil {
		r.components = s.Model.Components()
	}
	if err := checkRawForm(op); err != nil {
		return r.refused(err)
	}
	var control mujoco.ControlWrites
	if done == 0 {
		if err := r.writeInputs(op, &control); err != nil {
			return r.refused(err)
		}
	}
	for done < op.Steps {
		steps := min(op.Steps-done, r.watch.stepsBetweenPauses(s.Model))
		if r.watch.StopAfter > 0 {
			steps = min(steps, r.watch.StopAfter-r.sofar.Taken)
		}
		var err error
		if probe != nil {
			steps, err = 1, s.Measure(probe)
		}
		if err == nil && op.Kind == tape.SecondHalf {
			err = r.takeHalves(op)
		} else if err == nil {
			err = s.mj.Call(mujoco.WholeStep, steps, control)
		}
		if err != nil {
			return err
		}
		probe.noteChange(false)
		done, r.sofar.Taken, s.steps = done+steps, r.sofar.Taken+steps, s.steps+int64(steps)
		if err := r.pause(steps); err != nil || r.stopped() {
			return err
		}
	}
	return r.pause(0)
}

// checkRawForm checks which parts a raw operation has, and not what is in them.
func checkRawForm(op *tape.Op) error {
	if op.Kind != tape.RawSteps && op.Steps != 1 {
		return fmt.Errorf("a %v has %d steps", op.Kind, op.Steps)
	}
	for i, part := range op.Parts {
		switch name := part.Name; {
		case name == partCtrl, name == partState, name == partModel, name == partCRC:
		case name == partFirstHalf && op.Kind == tape.SecondHalf:
		case controlCall(name) > 0 && op.Kind == tape.ControlledStep:
		default:
			return errUnknownPart(&op.Parts[i])
		}
	}
	return nil
}

// writeInputs makes the writes that come before the step, and gathers those of the control callback.
func (r *player) writeInputs(op *tape.Op, control *mujoco.ControlWrites) (err error) {
	mj, isPlaced := r.sim.mj, false
	for _, part := range op.Parts {
		switch {
		case part.Name == partCtrl:
			err = mj.Write(r.components[appliedCtrl], part.Values)
		case part.Name == partState:
			err = mj.Write(r.components[part.Of], part.Values)
			isPlaced = isPlaced || slices.Contains([]string{partQpos, partMocapPos, partMocapQuat}, part.Of)
		case part.Name == partModel && op.Kind != tape.SecondHalf:
			err = mj.Edit(part.Of, part.Values)
		case controlCall(part.Name) > 0:
			err = control.Add(controlCall(part.Name), r.components[part.Of], part.Values)
		}
		if err != nil {
			return fmt.Errorf("%v: %w", part, err)
		}
	}
	r.watch.Probe.noteChange(isPlaced)
	return nil
}

// takeHalves computes the first half from the state that the script had then, which need not be the present one.
func (r *player) takeHalves(op *tape.Op) error {
	mj := r.sim.mj
	var present []tape.Part
	for _, part := range op.Parts {
		if part.Name != partFirstHalf {
			continue
		}
		present = append(present, tape.Part{Of: part.Of, Values: mj.Read(r.components[part.Of])})
		if err := mj.Write(r.components[part.Of], part.Values); err != nil {
			return r.refused(fmt.Errorf("%v: %w", part, err))
		}
	}
	err := mj.Call(mujoco.FirstHalf, 1, mujoco.ControlWrites{})
	for _, part := range slices.Backward(present) {
		err = cmp.Or(err, mj.Write(r.components[part.Of], part.Values))
	}
	for _, part := range op.Parts {
		if part.Name != partModel || err != nil {
			continue
		}
		if err := mj.Edit(part.Of, part.Values); err != nil {
			return r.refused(fmt.Errorf("%v: %w", part, err))
		}
	}
	if err != nil {
		return err
	}
	return mj.Call(mujoco.SecondHalf, 1, mujoco.ControlWrites{})
}
