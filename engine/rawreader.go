package engine

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// This file reads a recorded script's tape with no physics: for another MuJoCo to play, and to compare two.

// partForeignModel stands for partModel in a script's operations, where this MuJoCo lacks the field and so could not check its use.
const partForeignModel = "unknown_model"

// ScriptInputs is a recorded script's episode. A simulation of the model must have loaded its start.
type ScriptInputs struct {
	Model *Model
	Start *Checkpoint
	Index *content.Tape
	Blobs tape.Blobs
}

// Ops yields all that another MuJoCo needs to play a recorded script, from a fresh mjData of the model.
// The first operation writes the start. A checkpoint, as which the tape's end comes too, has a partState for each component.
// Every write has been checked as a Play checks it, but for its size.
func (s ScriptInputs) Ops() iter.Seq2[*tape.Op, error] {
	return func(yield func(*tape.Op, error) bool) {
		reader := tape.NewReader(s.Index, s.Blobs)
		v := &vetter{model: s.Model, writable: s.Model.Components(), edits: modelEdits{}}
		op, err := v.start(s.Start)
		if err == nil {
			err = reader.MoveTo(tape.Place{})
		}
		for isLast := false; yield(op, err) && err == nil && !isLast; {
			step := reader.Step()
			if op, err = reader.Next(); err != nil {
				continue
			}
			isLast = op.Kind.Closes()
			if op, err = v.vet(op); err != nil {
				err = tape.Invalidf("at step %d of the call, %v", step, err)
			}
		}
	}
}

type vetter struct {
	model    *Model
	writable map[string]mujoco.Component
	// edits are those so far, which each checkpoint must have.
	edits modelEdits
	op    tape.Op
}

func (v *vetter) start(state *Checkpoint) (*tape.Op, error) {
	v.op = tape.Op{Kind: tape.RawSteps}
	edits, _ := parseEdits(state.parts[editsPart]) // the simulation has loaded them
	for _, field := range slices.Sorted(maps.Keys(edits)) {
		if err := v.addEdit(field, edits[field]); err != nil {
			return nil, err
		}
	}
	err := v.addState(state.Physics.Integration, state.Layout.Components)
	// MuJoCo takes indexes from delay buffers. Those that this model lacks were not checked, so they stay as after a reset.
	v.op.Parts = slices.DeleteFunc(v.op.Parts, func(part tape.Part) bool {
		return part.Of == delayBuffers && len(part.Values) != v.model.sizeOf(delayBuffers)
	})
	return &v.op, err
}

func (v *vetter) addEdit(field string, edit mujoco.FieldEdit) error {
	applies, err := v.model.CheckEdit(field, edit)
	if err != nil {
		return fmt.Errorf("%s of %.60q: %w", partModel, field, err)
	}
	part := tape.Part{Name: partModel, Of: field, Values: edit}
	if !applies {
		part.Name = partForeignModel
	}
	v.op.Parts = append(v.op.Parts, part)
	replaceEdit(v.edits, field, slices.Clone(edit))
	return nil
}

func (v *vetter) addState(vector []float64, components []Component) error {
	byName, err := splitComponents(vector, components)
	for _, c := range components {
		v.op.Parts = append(v.op.Parts, tape.Part{Name: partState, Of: c.Name, Values: byName[c.Name]})
	}
	return err
}

func (v *vetter) vet(op *tape.Op) (*tape.Op, error) {
	v.op = tape.Op{Kind: op.Kind, Steps: op.Steps, Parts: v.op.Parts[:0]}
	switch {
	case op.Kind == tape.Mark || op.Kind == tape.Record:
		v.op.Kind = tape.RawSteps
		return &v.op, nil
	case op.Kind == tape.Checkpoint || op.Kind == tape.End:
		state, components, err := stateOn(op)
		if err != nil {
			return nil, err
		}
		if !sameBits(state.parts[editsPart], appendEdits(nil, v.edits)) {
			return nil, fmt.Errorf("its %v has other edits of the model than were made", op.Kind)
		}
		v.op.Kind = tape.Checkpoint
		return &v.op, v.addState(state.Physics.Integration, components)
	case !op.Kind.IsRaw():
		return nil, fmt.Errorf("a script cannot make the operation %v", op.Kind)
	}
	for _, part := range op.Parts {
		_, isWritable := v.writable[part.Of]
		switch {
		case part.Name == partModel:
			if err := v.addEdit(part.Of, part.Values); err != nil {
				return nil, err
			}
		case part.Name == partCtrl || part.Name == partCRC || isWritable:
			v.op.Parts = append(v.op.Parts, part)
		default:
			return nil, fmt.Errorf("%v may not be written", part)
		}
	}
	return &v.op, checkRawForm(op)
}

// InputDifference is the first thing that two recorded scripts gave to the physics differently.
type InputDifference struct {
	Step int64 `json:"step"`
	// Field is as a script names it, such as "model.geom_friction[3]" or "data.ctrl[0]".
	Field string `json:"field"`
	// A value is nil where the script left the state as the physics had made it, and where it is no number.
	A *float64 `json:"a"`
	B *float64 `json:"b"`
}

// FirstInputDifference compares two scripts step by step, however they grouped their steps into calls, for as long as both last.
func FirstInputDifference(a, b ScriptInputs) (*InputDifference, error) {
	var sides [2]inputWalker
	for i, inputs := range []ScriptInputs{a, b} {
		next, stop := iter.Pull2(inputs.Ops())
		defer stop()
		sides[i] = inputWalker{next: next, model: inputs.Model, edits: modelEdits{}, written: map[string][]float64{}}
	}
	for step := int64(0); step < min(a.Index.Steps, b.Index.Steps); step = min(sides[0].reached, sides[1].reached) {
		for i := range sides {
			if err := sides[i].goTo(step); err != nil {
				return nil, err
			}
		}
		if d := compareInputs(&sides[0], &sides[1]); d != nil {
			d.Step = step
			return d, nil
		}
	}
	return nil, nil
}

// inputWalker has what a script gave to the physics at one step.
type inputWalker struct {
	next  func() (*tape.Op, error, bool)
	model *Model
	// reached is the step at which its latest operation ends.
	reached int64
	edits   modelEdits
	// isEdited says that the edits changed at this step. written has the step's writes to the state, and the controls in force.
	isEdited bool
	written  map[string][]float64
}

func (w *inputWalker) goTo(step int64) error {
	w.isEdited = false
	maps.DeleteFunc(w.written, func(field string, _ []float64) bool { return field != "data.ctrl" })
	for w.reached <= step {
		op, err, more := w.next()
		if err != nil || !more {
			return err
		}
		w.reached += int64(op.Steps)
		for _, part := range op.Parts {
			switch field, isWrite := writtenField(part); {
			case op.Kind == tape.Checkpoint:
			case part.Name == partModel || part.Name == partForeignModel:
				w.edits[part.Of], w.isEdited = slices.Clone(part.Values), true
			case part.Name == partCtrl || isWrite && part.Of == appliedCtrl && part.Name == partState:
				w.written["data.ctrl"] = slices.Clone(part.Values)
			case isWrite:
				w.written[field] = slices.Clone(part.Values)
			}
		}
	}
	return nil
}

// editedValues gives the elements of a field that either side has edited, as this side has them.
func (w *inputWalker) editedValues(field string, other *inputWalker) map[int]float64 {
	values := map[int]float64{}
	for i := 1; i < len(other.edits[field]); i += 2 {
		index := int(other.edits[field][i])
		values[index] = w.model.CompiledValue(field, index)
	}
	for i := 1; i < len(w.edits[field]); i += 2 {
		values[int(w.edits[field][i])] = w.edits[field][i+1]
	}
	return values
}

func compareInputs(a, b *inputWalker) *InputDifference {
	differs := func(field string, index int, ofA, ofB float64) *InputDifference {
		return &InputDifference{Field: fmt.Sprintf("%s[%d]", field, index), A: finiteOrNil(ofA), B: finiteOrNil(ofB)}
	}
	if a.isEdited || b.isEdited {
		for _, field := range unionOfKeys(a.edits, b.edits) {
			ofA, ofB := a.editedValues(field, b), b.editedValues(field, a)
			for _, index := range slices.Sorted(maps.Keys(ofA)) {
				if ofA[index] != ofB[index] {
					return differs("model."+field, index, ofA[index], ofB[index])
				}
			}
		}
	}
	at := func(values []float64, index int) float64 {
		if index < len(values) {
			return values[index]
		}
		return math.NaN()
	}
	for _, field := range unionOfKeys(a.written, b.written) {
		ofA, ofB := a.written[field], b.written[field]
		for index := range max(len(ofA), len(ofB)) {
			if x, y := at(ofA, index), at(ofB, index); math.Float64bits(x) != math.Float64bits(y) {
				return differs(field, index, x, y)
			}
		}
	}
	return nil
}

// unionOfKeys puts the controls and the warm start last, since they often follow from the rest.
func unionOfKeys[V any](a, b map[string]V) []string {
	keys := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
	for _, last := range []string{"data.ctrl", "data." + warmStart} {
		if i := slices.Index(keys, last); i >= 0 {
			keys = append(slices.Delete(keys, i, i+1), last)
		}
	}
	return keys
}

func finiteOrNil(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}
