package engine

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// The names of the parts of a raw operation, besides partCtrl. docs/log-format.md says what each holds.
const (
	partState     = "state"
	partModel     = "model"
	partFirstHalf = "first_half"
	partControl   = "control_"
	partCRC       = "crc"

	appliedCtrl  = "applied_ctrl"
	warmStart    = "qacc_warmstart"
	delayBuffers = "history"
)

// unreadByFirstHalf are the components that change nothing in what mj_step1 leaves for mj_step2.
var unreadByFirstHalf = []string{appliedCtrl, warmStart, "qfrc_applied", "xfrc_applied", "userdata"}

// RawCall is a call of a stepping function that a script made, on its own MuJoCo. Each state is a whole vector of that MuJoCo's.
type RawCall struct {
	// Kind is tape.RawSteps, tape.SecondHalf or tape.ControlledStep.
	Kind          tape.Kind
	Steps         int
	Before, After []float64
	// Inner is, for a second half, the state at the first. For a controlled step, it has those before and after each call of the callback.
	Inner []float64
}

// RawTaper turns a script's calls into a tape, with no physics. Whatever differs between one call's end and the next one's start was written.
type RawTaper struct {
	// Result gathers the marks and the writes.
	Result Result
	// Start is nil until the first call. It has the edits that came before that.
	Start *Checkpoint

	model    *Model
	layout   Layout
	writable map[string]mujoco.Component
	sink     tape.Sink
	every    int64

	steps int64
	// left is the state in which the last call ended.
	left  []float64
	edits modelEdits
	// early has the edits for the next call, and late those that came between its two halves.
	early, late modelEdits
	op          tape.Op
	states      stateOps
	crc         [1]float64
	bytes       []byte
}

func (m *Model) sizeOf(component string) int {
	for _, part := range m.StateParts() {
		if part.Name == component {
			return part.End - part.Start
		}
	}
	return 0
}

// CheckScriptState refuses a model that cannot show the states of a script. Other components than these may differ, as Fit allows.
func CheckScriptState(model *Model, components []Component) error {
	sizes := map[string]int{}
	for _, c := range components {
		sizes[c.Name] = c.Size
	}
	for _, name := range []string{"time", "qpos", "qvel", appliedCtrl} {
		if own := model.sizeOf(name); own != sizes[name] {
			return fmt.Errorf("its %s has %d numbers, and %d on MuJoCo %s", name, sizes[name], own, mujoco.Version())
		}
	}
	return nil
}

// NewRawTaper takes the components of the script's state, which have passed CheckScriptState.
func NewRawTaper(model *Model, version string, components []Component, sink tape.Sink, every int64) (*RawTaper, error) {
	t := &RawTaper{model: model, writable: model.Components(), sink: sink, every: every}
	t.edits, t.early, t.late = modelEdits{}, modelEdits{}, modelEdits{}
	t.layout, t.states.layout = Layout{MuJoCo: version, Mask: mujoco.StateMask, Components: components}, []mujoco.StatePart{}
	size := 0
	for _, c := range components {
		t.states.layout = append(t.states.layout, mujoco.StatePart{Name: c.Name, Start: size, End: size + c.Size})
		size += c.Size
		if c.Size != model.sizeOf(c.Name) {
			delete(t.writable, c.Name)
		}
	}
	t.left = make([]float64, size)
	if every <= 0 || model.StateBytes() > maxTapedStateBytes {
		return nil, errors.New("its state is too large for a tape")
	}
	sink.Begin(model.tapeNames(), every)
	return t, nil
}

// StateSize is the length of each of the script's states.
func (t *RawTaper) StateSize() int { return len(t.left) }

// Steps counts those so far.
func (t *RawTaper) Steps() int64 { return t.steps }

// Edit notes a field's new edit, which it keeps. An error says why no tape may hold it.
func (t *RawTaper) Edit(field string, edit mujoco.FieldEdit, betweenHalves bool) error {
	if _, err := t.model.CheckEdit(field, edit); err != nil {
		return err
	}
	switch {
	case t.Start == nil:
		replaceEdit(t.edits, field, edit)
	case betweenHalves:
		t.late[field] = edit
	default:
		t.early[field] = edit
	}
	return nil
}

func replaceEdit(edits modelEdits, field string, edit mujoco.FieldEdit) {
	if delete(edits, field); !edit.IsEmpty() {
		edits[field] = edit
	}
}

// Mark names the phase that starts here.
func (t *RawTaper) Mark(label string) error {
	t.Result.Marks = append(t.Result.Marks, content.Mark{Step: t.steps, Label: label})
	return t.sink.Add(&tape.Op{Kind: tape.Mark, Parts: []tape.Part{{Name: partText, Of: label}}})
}

// Record keeps numbers at this step, as sim.record does.
func (t *RawTaper) Record(name string, values []float64) error {
	t.op = tape.Op{Kind: tape.Record, Parts: append(t.op.Parts[:0], tape.Part{Name: partRecord, Of: name, Values: values})}
	return t.sink.Add(&t.op)
}

// Add takes the script's next call, which must not pass a checkpoint. It keeps none of its memory.
func (t *RawTaper) Add(call *RawCall) error {
	size := len(t.left)
	innerFits := len(call.Inner) == 0
	switch call.Kind {
	case tape.SecondHalf:
		innerFits = len(call.Inner) == size && call.Steps == 1
	case tape.ControlledStep:
		innerFits = len(call.Inner)%(2*size) == 0 && call.Steps == 1
	}
	if !innerFits || len(call.Before) != size || len(call.After) != size || call.Steps < 1 || int64(call.Steps) > t.every-t.steps%t.every {
		return errors.New("a call does not fit its model or its checkpoints")
	}
	if t.Start == nil {
		copy(t.left, call.Before)
		t.Start = &Checkpoint{State: *t.State().Clone(), Layout: t.layout}
	}
	if call.Kind == tape.SecondHalf && len(t.early) > 0 { // a second half's own edits follow its first half
		t.op = tape.Op{Kind: tape.RawSteps, Parts: t.op.Parts[:0]}
		t.addEdits(t.early)
		if err := t.write(); err != nil {
			return err
		}
	}
	t.describe(call)
	if err := t.write(); err != nil {
		return err
	}
	copy(t.left, call.After)
	if t.steps += int64(call.Steps); t.steps%t.every == 0 {
		return t.sink.Add(t.states.opOf(tape.Checkpoint, t.State()))
	}
	return nil
}

func (t *RawTaper) write() error {
	t.Result.noteWrites(t.steps, &t.op)
	return t.sink.Add(&t.op)
}

func (t *RawTaper) describe(call *RawCall) {
	t.op = tape.Op{Kind: call.Kind, Steps: call.Steps, Parts: t.op.Parts[:0]}
	t.addEdits(t.early)
	t.addEdits(t.late)
	t.addChanges(partState, t.left, call.Before, appliedCtrl)
	ctrl, size := t.ctrlIn(call.Before), len(t.left)
	if call.Kind == tape.ControlledStep && len(call.Inner) > 0 {
		ctrl = t.ctrlIn(call.Inner[size:]) // the callback overwrites it anyway, and a trace should show what acts
	}
	if len(ctrl) > 0 {
		t.op.Parts = append(t.op.Parts, tape.Part{Name: partCtrl, Values: ctrl})
	}
	if call.Kind == tape.SecondHalf {
		t.addChanges(partFirstHalf, call.Before, call.Inner, unreadByFirstHalf...)
	}
	for n := 0; call.Kind == tape.ControlledStep && n < len(call.Inner); n += 2 * size {
		before, after := call.Inner[n:n+size], call.Inner[n+size:n+2*size]
		if n == 0 {
			t.addChanges(partControl+"1", before, after, appliedCtrl)
		} else {
			t.addChanges(fmt.Sprint(partControl, 1+n/(2*size)), before, after)
		}
	}
	t.bytes = appendReals(t.bytes[:0], call.After)
	t.crc[0] = float64(uint16(crc32.ChecksumIEEE(t.bytes)))
	t.op.Parts = append(t.op.Parts, tape.Part{Name: partCRC, Values: t.crc[:]})
}

func (t *RawTaper) addEdits(waiting modelEdits) {
	if len(waiting) == 0 {
		return
	}
	for _, field := range slices.Sorted(maps.Keys(waiting)) {
		t.op.Parts = append(t.op.Parts, tape.Part{Name: partModel, Of: field, Values: waiting[field]})
		replaceEdit(t.edits, field, waiting[field])
	}
	clear(waiting)
}

// addChanges adds a part for each component in which two states differ. One that may not be written is left out, and so does not reproduce.
func (t *RawTaper) addChanges(name string, from, to []float64, except ...string) {
	for _, c := range t.states.layout {
		if values := to[c.Start:c.End]; !sameBits(from[c.Start:c.End], values) && !slices.Contains(except, c.Name) {
			if _, isWritable := t.writable[c.Name]; isWritable {
				t.op.Parts = append(t.op.Parts, tape.Part{Name: name, Of: c.Name, Values: values})
			}
		}
	}
}

func sameBits(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
}

func (t *RawTaper) ctrlIn(state []float64) []float64 {
	for _, c := range t.states.layout {
		if c.Name == appliedCtrl {
			return state[c.Start:c.End]
		}
	}
	return nil
}

// State is the one after the last call, and is valid until the next. No tree sleeps in it, since a script's states do not say which do.
func (t *RawTaper) State() *State {
	state := &State{Physics: t.model.AwakeState(t.left), Ctrl: t.ctrlIn(t.left), Steps: t.steps}
	state.parts[editsPart] = appendEdits(nil, t.edits)
	return state
}

// End closes a tape that has had a call.
func (t *RawTaper) End() error { return t.sink.Add(t.states.opOf(tape.End, t.State())) }

// noteWrites counts what a raw operation at a step writes, apart from the controls and the solver's warm start.
func (r *Result) noteWrites(step int64, op *tape.Op) {
	for _, part := range op.Parts {
		field, isWrite := writtenField(part)
		if !isWrite || part.Of == appliedCtrl || part.Of == warmStart {
			continue
		}
		i := slices.IndexFunc(r.Writes, func(w content.Write) bool { return w.Field == field })
		if i < 0 {
			i, r.Writes = len(r.Writes), append(r.Writes, content.Write{Field: field, FirstStep: step})
		}
		r.Writes[i].Times, r.Writes[i].LastStep = r.Writes[i].Times+1, step
	}
}

// writtenField names what a part writes as a script would, such as "data.qpos" or "model.opt.gravity".
func writtenField(part tape.Part) (field string, isWrite bool) {
	switch {
	case part.Name == partModel:
		return "model." + part.Of, true
	case part.Name == partState || controlCall(part.Name) > 0:
		return "data." + part.Of, true
	}
	return "", false
}
