package engine

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
)

// The names of the parts of a tape's operations. docs/log-format.md says what each holds.
const (
	partCtrl      = "ctrl"
	partMocap     = "mocap"
	partRamp      = "ramp"
	partRampCtrl  = "ramp_ctrl"
	partRampMocap = "ramp_mocap"
	partForce     = "force"
	partLimit     = "limit"
	partTrip      = "trip"
	partText      = "text"
	partRecord    = "record"

	partTime      = "time"
	partQpos      = "qpos"
	partQvel      = "qvel"
	partJoint     = "joint"
	partMocapPos  = "mocap_pos"
	partMocapQuat = "mocap_quat"
	partEquality  = "equality"
)

const (
	// A tape has a checkpoint every leastSpacing steps for each smallStateBytes of the state.
	// Closer ones would cost more than the controls do, and further ones would hide a wrong model on another engine.
	leastSpacing    = 50
	smallStateBytes = 64 << 10
	// A state above maxTapedStateBytes might not fit in a piece, so its tape has no checkpoints.
	maxTapedStateBytes = 16 << 20
	noCheckpoints      = math.MaxInt32
)

// CheckpointSpacing is the number of steps from one checkpoint of a tape to the next.
func (m *Model) CheckpointSpacing() int64 {
	if m.StateBytes() > maxTapedStateBytes {
		return noCheckpoints
	}
	return leastSpacing * (1 + m.StateBytes()/smallStateBytes)
}

func (m *Model) tapeNames() tape.Names {
	return tape.Names{Actuators: m.InputNames(), Mocap: m.MocapBodies()}
}

// taper turns what a script does into a tape's operations. Without a sink it does nothing.
type taper struct {
	sim   *Sim
	sink  tape.Sink
	every int
	// err is the sink's first error, after which it is given nothing more.
	err error

	// taped counts the steps of the present command that are on the tape.
	taped int
	// records has the values that have been given since the last command.
	records tape.Op
	// The rest is memory for the next operation.
	op          tape.Op
	states      stateOps
	ramp        [2]float64
	limit, trip [1]float64
}

func newTaper(s *Sim, sink tape.Sink) taper {
	if sink == nil {
		return taper{every: noCheckpoints}
	}
	every := sink.Begin(s.Model.tapeNames(), s.Model.CheckpointSpacing())
	return taper{sim: s, sink: sink, every: int(min(every, noCheckpoints))}
}

func (t *taper) write(op *tape.Op) {
	if t.err == nil {
		t.err = t.sink.Add(op)
	}
}

func (t *taper) begin(kind tape.Kind, steps int) {
	t.op.Kind, t.op.Steps, t.op.Parts = kind, steps, t.op.Parts[:0]
}

// add leaves an empty vector out.
func (t *taper) add(name, of string, values []float64) {
	if len(values) > 0 {
		t.op.Parts = append(t.op.Parts, tape.Part{Name: name, Of: of, Values: values})
	}
}

// command writes what is left of one that has just been applied, or has failed in the physics.
func (t *taper) command(command Command, outcome Outcome) {
	if t.sink == nil {
		return
	}
	switch command := command.(type) {
	case *Step, *StepGuarded:
		if outcome.Midway != nil {
			t.steps(tape.OpenSteps)
		} else {
			t.steps(tape.Steps)
		}
		t.taped = 0
	case *SetState:
		t.edit(command)
	case *Acknowledge:
		t.text(tape.Acknowledge, command.Reason)
	default:
		panic("engine: a tape cannot hold this command")
	}
}

// steps writes those that the stepper has taken since the last operation. Its conditions only decided their number.
func (t *taper) steps(kind tape.Kind) {
	r, model := &t.sim.scratch.stepper, t.sim.Model
	if len(r.schedule.segments) != 1 {
		panic("engine: a tape cannot hold a schedule as one command")
	}
	t.begin(kind, r.outcome.Taken-t.taped)
	t.add(partCtrl, "", r.to[:model.NU])
	t.add(partMocap, "", r.to[model.NU:])
	if r.schedule.segments[0].ramp && t.taped < r.schedule.steps {
		t.ramp = [2]float64{float64(t.taped), float64(r.schedule.steps)}
		t.add(partRamp, "", t.ramp[:])
		t.add(partRampCtrl, "", r.from[:model.NU])
		t.add(partRampMocap, "", r.from[model.NU:])
	}
	for i := range r.schedule.pushes {
		push := &r.schedule.pushes[i]
		t.add(partForce, model.Bodies.Names[push.body], push.wrench[:])
	}
	if r.outcome.Guarded {
		t.limit[0] = r.guard.limitN
		t.add(partLimit, model.Bodies.Names[r.guard.body], t.limit[:])
	}
	if r.outcome.Tripped {
		t.trip[0] = r.progress.Force
		t.add(partTrip, "", t.trip[:])
	}
	t.taped = r.outcome.Taken
	t.write(&t.op)
}

func (t *taper) edit(c *SetState) {
	t.begin(tape.Edit, 0)
	if c.Time != nil {
		t.add(partTime, "", []float64{*c.Time})
	}
	t.add(partQpos, "", c.Qpos)
	t.add(partQvel, "", c.Qvel)
	if !c.Ctrl.IsZero() {
		t.add(partCtrl, "", t.sim.mj.Ctrl())
	}
	for _, name := range slices.Sorted(maps.Keys(c.Joints)) {
		t.add(partJoint, name, c.Joints[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.Mocap)) {
		if pos := c.Mocap[name].Pos; pos != nil {
			t.add(partMocapPos, name, pos[:])
		}
		if quat := c.Mocap[name].Quat; quat != nil {
			t.add(partMocapQuat, name, quat[:])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Equalities)) {
		active := []float64{0}
		if c.Equalities[name] {
			active[0] = 1
		}
		t.add(partEquality, name, active)
	}
	t.write(&t.op)
}

// text writes a mark with its label, or an acknowledgement with its reason.
func (t *taper) text(kind tape.Kind, text string) {
	if t.sink != nil {
		t.begin(kind, 0)
		t.op.Parts = append(t.op.Parts, tape.Part{Name: partText, Of: text})
		t.write(&t.op)
	}
}

// record holds a value back, so that only the last for a name is written at each step.
func (t *taper) record(name string, values []float64) {
	if t.sink == nil {
		return
	}
	parts := t.records.Parts
	i := slices.IndexFunc(parts, func(part tape.Part) bool { return part.Of == name })
	if i < 0 {
		i, parts = len(parts), slices.Grow(parts, 1)[:len(parts)+1] // an earlier step's part lends its memory
	}
	parts[i] = tape.Part{Name: partRecord, Of: name, Values: append(parts[i].Values[:0], values...)}
	t.records = tape.Op{Kind: tape.Record, Parts: parts}
}

func (t *taper) writeRecords() {
	if len(t.records.Parts) > 0 {
		t.write(&t.records)
		t.records.Parts = t.records.Parts[:0]
	}
}

// checkpoint is called in a pause of a stepping command. before is what the script's earlier commands did.
func (t *taper) checkpoint(before Outcome) {
	t.steps(tape.OpenSteps)
	before.add(t.sim.scratch.stepper.outcome)
	t.write(t.states.op(tape.Checkpoint, t.sim, before))
}

// end closes the tape. failure may be nil. A large last state is left out, since a short call should not cost that much.
func (t *taper) end(whole Outcome, failure error) {
	if t.sink == nil {
		return
	}
	t.writeRecords()
	kind, sim := tape.End, t.sim
	if failure != nil {
		kind = tape.Fail
	}
	if _, isLost := errors.AsType[*Failure](failure); isLost || t.every > leastSpacing {
		sim = nil
	}
	t.write(t.states.op(kind, sim, whole))
}
