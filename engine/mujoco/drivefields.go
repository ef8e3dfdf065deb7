package mujoco

// #include "shim.h"
import "C"

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// The fields of joints and of actuators.

var jointFields = []*Field{
	dofField("damping", true, func(c *C.mjModel) *C.mjtNum { return c.dof_damping }),
	dofField("frictionloss", true, func(c *C.mjModel) *C.mjtNum { return c.dof_frictionloss }),
	dofField("armature", false, func(c *C.mjModel) *C.mjtNum { return c.dof_armature }),
	stored(Field{Kind: "joint", Name: "stiffness", Direct: true}, 1, func(c *C.mjModel) *C.mjtNum { return c.jnt_stiffness }),
	{Kind: "joint", Name: "range", lacks: lacksRange, read: readJointRange,
		write: writeJointRange, check: checkJointRange, doubt: doubtJointRange},
}

// dofField declares a field that each of a joint's degrees of freedom has a copy of.
func dofField(name string, direct bool, array func(c *C.mjModel) *C.mjtNum) *Field {
	return &Field{
		Kind: "joint", Name: name, Direct: direct, check: notNegative,
		read:  func(m *Model, id int) []float64 { return m.dofs(array(m.c), id)[:1] },
		write: func(m *Model, id int, values []float64) { fill(m.dofs(array(m.c), id), values[0]) },
	}
}

// A range limits unless it is [0, 0], or the XML has a limited attribute, which decides.

func isLimited(written map[int]bool, id int, limits []float64) bool {
	if limited, decided := written[id]; decided {
		return limited
	}
	return limits[0] < limits[1]
}

func checkRange(written map[int]bool, id int, limits []float64) error {
	if written[id] {
		return unless(limits[0] < limits[1], "it is [lo, hi], with lo below hi")
	}
	return unless(limits[0] < limits[1] || [2]float64(limits) == [2]float64{},
		"it is [lo, hi] with lo below hi, or [0, 0] for no limit")
}

func doubtLimit(written map[int]bool, id int, attribute string) string {
	limited, decided := written[id]
	return when(decided && !limited, "has no effect: the model has "+attribute+`="false" there`)
}

func lacksRange(m *Model, joint int) error {
	return unless(m.Joints.Items[joint].Type != "free", "a free joint has no range")
}

func readJointRange(m *Model, joint int) []float64 { return row(m.c.jnt_range, 2, joint) }

func writeJointRange(m *Model, joint int, values []float64) {
	copy(readJointRange(m, joint), values)
	flags(m.c.jnt_limited, m.c.njnt)[joint] = isLimited(m.authored.JointLimited, joint, values)
}

func checkJointRange(m *Model, joint int, values []float64) error {
	if m.Joints.Items[joint].Type == "ball" && values[0] != 0 {
		return errors.New("a ball joint's range is [0, the largest angle]")
	}
	return checkRange(m.authored.JointLimited, joint, values)
}

func doubtJointRange(m *Model, joint int) string {
	widest := func(m *Model) float64 { return max(-readJointRange(m, joint)[0], readJointRange(m, joint)[1]) }
	likeDegrees := m.Joints.Items[joint].Type != "slide" && widest(m) > max(3*math.Pi, 4*widest(m.Original()))
	return cmp.Or(doubtLimit(m.authored.JointLimited, joint, "limited"), m.disables(C.mjDSBL_LIMIT, "limit"),
		when(likeDegrees, "is in radians here, whatever the XML uses, and allows more than a whole turn"), doubtMuscles(m, joint))
}

func doubtMuscles(m *Model, _ int) string {
	muscled := slices.ContainsFunc(m.Actuators.Items, func(a Actuator) bool { return a.Controls == "muscle" })
	return when(muscled, "leaves the muscles' lengthrange as it was compiled")
}

var actuatorFields = []*Field{
	gainField("kp", func(s servo) gain { return s.kp }),
	gainField("kv", func(s servo) gain { return s.kv }),
	{Kind: "actuator", Name: "gear", Partial: true, read: gear, doubt: doubtMuscles,
		write: func(m *Model, id int, values []float64) { copy(gear(m, id), values) }},
	{Kind: "actuator", Name: "forcerange", Direct: true, read: forceRange, write: writeForceRange, check: checkForceRange,
		doubt: func(m *Model, id int) string { return doubtLimit(m.authored.ForceLimited, id, "forcelimited") }},
	{Kind: "actuator", Name: "ctrlrange", Direct: true, lacks: lacksCtrlRange, read: ctrlRange, write: writeCtrlRange,
		check: func(m *Model, id int, values []float64) error { return checkRange(m.authored.CtrlLimited, id, values) },
		doubt: func(m *Model, id int) string { return doubtLimit(m.authored.CtrlLimited, id, "ctrllimited") }},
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

func (g gain) in(m *Model, actuator int) *float64 {
	if g.index < C.mjNGAIN {
		return &row(m.c.actuator_gainprm, C.mjNGAIN, actuator)[g.index]
	}
	return &row(m.c.actuator_biasprm, C.mjNBIAS, actuator)[g.index-C.mjNGAIN]
}

func (m *Model) servo(id int) servo {
	const onLength, onVelocity = C.mjNGAIN + 1, C.mjNGAIN + 2
	c := m.Original().c
	gains, biases := row(c.actuator_gainprm, C.mjNGAIN, id), row(c.actuator_biasprm, C.mjNBIAS, id)
	gainType := at(c.actuator_gaintype, id)
	affine := gainType == C.mjGAIN_FIXED && at(c.actuator_biastype, id) == C.mjBIAS_AFFINE
	const setpoints = C.mjINPUT_POS | C.mjINPUT_VEL
	switch {
	case at(c.actuator_plugin, id) >= 0:
		return servo{}
	case gainType == C.mjGAIN_PID:
		return servo{gain{onLength, -1, false}, gain{onVelocity, -1, false}}
	case gainType == C.mjGAIN_DCMOTOR && at(c.actuator_ctrlspec, id)&setpoints != 0:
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
			if at(m.c.actuator_plugin, id) >= 0 {
				return errors.New("a plugin drives it, whose gains are in the XML's <config>")
			}
			return unless(choose(m.servo(id)).sign != 0, "it is no servo with a "+name+"; a motor's strength is its gear")
		},
		read: func(m *Model, id int) []float64 {
			g := choose(m.servo(id))
			return []float64{float64(g.sign**g.in(m, id)) + 0} // adding 0 turns -0 into 0
		},
		write: func(m *Model, id int, values []float64) {
			g := choose(m.servo(id))
			input, own := gain{}.in(m, id), g.sign**g.in(m, id)
			switch {
			case g.scalesInput && *input == own:
				*input = values[0]
			case g.scalesInput:
				*input *= values[0] / own
			}
			*g.in(m, id) = g.sign * values[0]
		},
	}
}

// gear has one number, unless the actuator acts along several axes.
func gear(m *Model, id int) []float64 {
	all, joint := row(m.c.actuator_gear, 6, int(at(m.c.actuator_outadr, id))), m.Actuators.Items[id].Joint
	if at(m.c.actuator_trntype, id) == C.mjTRN_SITE || joint >= 0 && !m.Joints.Items[joint].Scalar() {
		return all
	}
	return all[:1]
}

func forceRange(m *Model, id int) []float64 { return row(m.c.actuator_forcerange, 2, id) }

func writeForceRange(m *Model, id int, values []float64) {
	copy(forceRange(m, id), values)
	flags(m.c.actuator_forcelimited, m.c.nactuator)[id] = isLimited(m.authored.ForceLimited, id, values)
}

func checkForceRange(m *Model, id int, values []float64) error {
	if at(m.c.actuator_gaintype, id) == C.mjGAIN_SO3 && values[0] != 0 {
		return errors.New("an orientation servo's forcerange is [0, the largest torque]")
	}
	return checkRange(m.authored.ForceLimited, id, values)
}

// rangedInputs is how many of an actuator's inputs its ctrlrange is for. A PID's others have ranges of their own.
func (m *Model) rangedInputs(id int) int {
	if at(m.c.actuator_gaintype, id) != C.mjGAIN_PID {
		return len(m.Actuators.Items[id].Ranges)
	}
	if at(m.c.actuator_ctrlspec, id)&C.mjINPUT_POS != 0 {
		return 1
	}
	return 0
}

func lacksCtrlRange(m *Model, id int) error {
	return unless(m.rangedInputs(id) > 0, "it has no input to which a ctrlrange applies")
}

func ctrlRange(m *Model, id int) []float64 {
	return row(m.c.actuator_ctrlrange, 2, m.Actuators.Items[id].CtrlAdr)
}

func writeCtrlRange(m *Model, id int, values []float64) {
	first := m.Actuators.Items[id].CtrlAdr
	for input := first; input < first+m.rangedInputs(id); input++ {
		copy(row(m.c.actuator_ctrlrange, 2, input), values)
		flags(m.c.actuator_ctrllimited, m.c.nu)[input] = isLimited(m.authored.CtrlLimited, id, values)
	}
}
