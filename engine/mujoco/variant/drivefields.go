package variant

// #include "variant.h"
import "C"

import (
	"cmp"
	"errors"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// The fields of joints and of actuators.

var jointFields = []*Field{
	dofField("damping", nil, func(c *C.mjModel) *C.mjtNum { return c.dof_damping }),
	dofField("frictionloss", nil, func(c *C.mjModel) *C.mjtNum { return c.dof_frictionloss }),
	dofField("armature", func(d *draft, e Edit) { e.copyTo(&C.mjs_asJoint(d.element(e)).armature) },
		func(c *C.mjModel) *C.mjtNum { return c.dof_armature }),
	stored(Field{Kind: "joint", Name: "stiffness"}, 1, func(c *C.mjModel) *C.mjtNum { return c.jnt_stiffness }),
	{Kind: "joint", Name: "range", lacks: lacksRange, read: readJointRange,
		edit: editJointRange, check: checkJointRange, doubt: doubtJointRange},
}

// dofField declares a field that each of a joint's degrees of freedom has a copy of.
func dofField(name string, edit func(*draft, Edit), array func(c *C.mjModel) *C.mjtNum) *Field {
	return &Field{
		Kind: "joint", Name: name, edit: edit, check: notNegative,
		read:  func(m *Model, id int) []float64 { return m.dofs(array(m.c), id)[:1] },
		write: func(m *Model, id int, values []float64) { fill(m.dofs(array(m.c), id), values[0]) },
	}
}

// dofs is a joint's part of an array with a number for each degree of freedom.
func (m *Model) dofs(array *C.mjtNum, joint int) []float64 {
	end := m.NV
	if joint+1 < len(m.Joints.Items) {
		end = m.Joints.Items[joint+1].DofAdr
	}
	return mem.Reals(array, end)[m.Joints.Items[joint].DofAdr:]
}

func fill(values []float64, value float64) {
	for i := range values {
		values[i] = value
	}
}

// editRange gives a range, which limits unless it is [0, 0] or the XML says limited="false".
func editRange(e Edit, limits *[2]C.double, limited *C.mjtLimited) {
	e.copyTo(&limits[0])
	switch {
	case limits[0] >= limits[1]:
		*limited = C.mjLIMITED_FALSE
	case *limited == C.mjLIMITED_AUTO:
		*limited = C.mjLIMITED_TRUE
	}
}

func checkRange(_ *Model, _ int, limits []float64) error {
	return unless(limits[0] < limits[1] || [2]float64(limits) == [2]float64{},
		"it is [lo, hi] with lo below hi, or [0, 0] for no limit")
}

func doubtLimit(limits []float64, limited C.mjtBool, attribute string) string {
	return when(limits[0] < limits[1] && !bool(limited), "has no effect: the model has "+attribute+`="false" there`)
}

func lacksRange(m *Model, joint int) error {
	return unless(m.Joints.Items[joint].Type != "free", "a free joint has no range")
}

func readJointRange(m *Model, joint int) []float64 { return mem.Row(m.c.jnt_range, 2, joint) }

func editJointRange(d *draft, e Edit) {
	joint := C.mjs_asJoint(d.element(e))
	editRange(e, &joint._range, &joint.limited)
	if joint._range == [2]C.double{} {
		d.stopInheritingRange(joint)
	}
	if bool(C.mjs_getCompiler(joint.element).degree) && joint._type != C.mjJNT_SLIDE {
		joint._range[0] *= 180 / math.Pi
		joint._range[1] *= 180 / math.Pi
		d.rounded = append(d.rounded, e)
	}
}

func checkJointRange(m *Model, joint int, values []float64) error {
	if m.Joints.Items[joint].Type == "ball" && values[0] != 0 {
		return errors.New("a ball joint's range is [0, the largest angle]")
	}
	return checkRange(m, joint, values)
}

func doubtJointRange(m *Model, joint int) string {
	widest := func(m *Model) float64 { return max(-readJointRange(m, joint)[0], readJointRange(m, joint)[1]) }
	likeDegrees := m.Joints.Items[joint].Type != "slide" && widest(m) > max(3*math.Pi, 4*widest(m.Original()))
	return cmp.Or(doubtLimit(readJointRange(m, joint), mem.At(m.c.jnt_limited, joint), "limited"),
		m.disables(C.mjDSBL_LIMIT, "limit"),
		when(likeDegrees, "is in radians here, whatever the XML uses, and allows more than a whole turn"), doubtMuscles(m, joint))
}

var actuatorFields = []*Field{
	gainField("kp", func(s servo) gain { return s.kp }),
	gainField("kv", func(s servo) gain { return s.kv }),
	{Kind: "actuator", Name: "gear", Partial: true, read: gear, doubt: doubtMuscles,
		edit: func(d *draft, e Edit) { e.copyTo(&C.mjs_asActuator(d.element(e)).gear[0]) }},
	{Kind: "actuator", Name: "forcerange", read: forceRange, edit: editForceRange, check: checkForceRange,
		doubt: func(m *Model, id int) string {
			return doubtLimit(forceRange(m, id), mem.At(m.c.actuator_forcelimited, id), "forcelimited")
		}},
	{Kind: "actuator", Name: "ctrlrange", lacks: lacksCtrlRange, read: ctrlRange, edit: editCtrlRange, check: checkRange,
		doubt: func(m *Model, id int) string {
			return doubtLimit(ctrlRange(m, id), mem.At(m.c.actuator_ctrllimited, m.Actuators.Items[id].CtrlAdr), "ctrllimited")
		}},
}

// servo says where an actuator keeps its gains.
type servo struct{ kp, kv gain }

// gain is a place among an actuator's parameters: its gainprm, followed by its biasprm.
type gain struct {
	index int
	// sign is what the stored number is multiplied by, or 0 if the actuator has no such gain.
	sign float64
	// scalesInput means that gainprm[0] keeps its proportion to the gain, so that ctrl keeps its meaning.
	scalesInput bool
}

// gainParameters are an actuator's gainprm and biasprm, in a model or in a spec.
type gainParameters struct{ gains, biases []float64 }

func (m *Model) gainsOf(actuator int) gainParameters {
	return gainParameters{mem.Row(m.c.actuator_gainprm, C.mjNGAIN, actuator), mem.Row(m.c.actuator_biasprm, C.mjNBIAS, actuator)}
}

func (g gain) in(p gainParameters) *float64 {
	if g.index < C.mjNGAIN {
		return &p.gains[g.index]
	}
	return &p.biases[g.index-C.mjNGAIN]
}

func (g gain) set(p gainParameters, value float64) {
	input, own := &p.gains[0], g.sign**g.in(p)
	switch {
	case g.scalesInput && *input == own:
		*input = value
	case g.scalesInput:
		*input *= value / own
	}
	*g.in(p) = g.sign * value
}

func (m *Model) servo(id int) servo {
	const onLength, onVelocity = C.mjNGAIN + 1, C.mjNGAIN + 2
	c := m.Original().c
	gains, biases := mem.Row(c.actuator_gainprm, C.mjNGAIN, id), mem.Row(c.actuator_biasprm, C.mjNBIAS, id)
	gainType := mem.At(c.actuator_gaintype, id)
	affine := gainType == C.mjGAIN_FIXED && mem.At(c.actuator_biastype, id) == C.mjBIAS_AFFINE
	const setpoints = C.mjINPUT_POS | C.mjINPUT_VEL
	switch {
	case mem.At(c.actuator_plugin, id) >= 0:
		return servo{}
	case gainType == C.mjGAIN_PID:
		return servo{gain{onLength, -1, false}, gain{onVelocity, -1, false}}
	case gainType == C.mjGAIN_DCMOTOR && mem.At(c.actuator_ctrlspec, id)&setpoints != 0:
		return servo{gain{4, 1, false}, gain{6, 1, false}}
	case gainType == C.mjGAIN_SO3, affine && (biases[1] < 0 || biases[1] == 0 && gains[0] == 0):
		return servo{gain{onLength, -1, true}, gain{onVelocity, -1, false}}
	case affine && biases[1] == 0 && biases[2] < 0:
		return servo{kv: gain{onVelocity, -1, true}}
	case gainType == C.mjGAIN_AFFINE && gains[0] == 0 && gains[1] == 0: // a damper
		return servo{kv: gain{2, -1, false}}
	}
	return servo{}
}

func gainField(name string, choose func(servo) gain) *Field {
	return &Field{
		Kind: "actuator", Name: name, check: notNegative,
		lacks: func(m *Model, id int) error {
			if mem.At(m.c.actuator_plugin, id) >= 0 {
				return errors.New("a plugin drives it, whose gains are in the XML's <config>")
			}
			return unless(choose(m.servo(id)).sign != 0, "it is no servo with a "+name+"; a motor's strength is its gear")
		},
		read: func(m *Model, id int) []float64 {
			g := choose(m.servo(id))
			return []float64{float64(g.sign**g.in(m.gainsOf(id))) + 0} // adding 0 turns -0 into 0
		},
		edit: func(d *draft, e Edit) {
			actuator := C.mjs_asActuator(d.element(e))
			written := gainParameters{mem.Reals(&actuator.gainprm[0], len(actuator.gainprm)), mem.Reals(&actuator.biasprm[0], len(actuator.biasprm))}
			choose(d.model.servo(e.ID)).set(written, e.Values[0])
		},
	}
}

// gear has one number, unless the actuator acts along several axes.
func gear(m *Model, id int) []float64 {
	all, joint := mem.Row(m.c.actuator_gear, 6, int(mem.At(m.c.actuator_outadr, id))), m.Actuators.Items[id].Joint
	if mem.At(m.c.actuator_trntype, id) == C.mjTRN_SITE || joint >= 0 && !m.Joints.Items[joint].Scalar() {
		return all
	}
	return all[:1]
}

func forceRange(m *Model, id int) []float64 { return mem.Row(m.c.actuator_forcerange, 2, id) }

func editForceRange(d *draft, e Edit) {
	actuator := C.mjs_asActuator(d.element(e))
	editRange(e, &actuator.forcerange, &actuator.forcelimited)
}

func checkForceRange(m *Model, id int, values []float64) error {
	if mem.At(m.c.actuator_gaintype, id) == C.mjGAIN_SO3 && values[0] != 0 {
		return errors.New("an orientation servo's forcerange is [0, the largest torque]")
	}
	return checkRange(m, id, values)
}

// rangedInputs is how many of an actuator's inputs its ctrlrange is for. A PID's others have ranges of their own.
func (m *Model) rangedInputs(id int) int {
	if mem.At(m.c.actuator_gaintype, id) != C.mjGAIN_PID {
		return len(m.Actuators.Items[id].Ranges)
	}
	if mem.At(m.c.actuator_ctrlspec, id)&C.mjINPUT_POS != 0 {
		return 1
	}
	return 0
}

func lacksCtrlRange(m *Model, id int) error {
	return unless(m.rangedInputs(id) > 0, "it has no input to which a ctrlrange applies")
}

func ctrlRange(m *Model, id int) []float64 {
	return mem.Row(m.c.actuator_ctrlrange, 2, m.Actuators.Items[id].CtrlAdr)
}

func editCtrlRange(d *draft, e Edit) {
	actuator := C.mjs_asActuator(d.element(e))
	editRange(e, &actuator.ctrlrange, &actuator.ctrllimited)
	if actuator.dyntype != C.mjDYN_INTEGRATOR { // there, the range that is inherited is actrange
		actuator.inheritrange = 0
	}
}

// stopInheritingRange is for a joint that has lost its range. Its servos then have none, where MuJoCo would refuse them.
func (s *cSpec) stopInheritingRange(joint *C.mjsJoint) {
	name := text(C.mjs_getName(joint.element))
	for element := range s.elements(C.mjOBJ_ACTUATOR) {
		if servo := C.mjs_asActuator(element); servo.trntype == C.mjTRN_JOINT && text(servo.target) == name {
			servo.inheritrange = 0
		}
	}
}
