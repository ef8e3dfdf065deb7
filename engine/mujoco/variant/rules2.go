package variant

// #include "variant.h"
import "C"

import (
	"math"
	"slices"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// The files named rules2 are frozen. Under version 2 of the rules, set wrote into the compiled model and
// repeated a few of the compiler's steps. That left out all that the compiled model forgets of its XML,
// so it was often wrong. Runs that were recorded so must replay bit for bit: correct nothing here.

// UnderRules2 is a view of the model that reads and edits only its compiled arrays. It needs no Close.
func (m *Model) UnderRules2() *Model {
	return &Model{Model: m.Model, c: m.c, followsRules2: true}
}

// FollowsRules2 reports whether the model is such a view, or a variant of one.
func (m *Model) FollowsRules2() bool { return m.followsRules2 }

func (m *Model) varyUnderRules2(edits []Edit) (*Model, error) {
	v := m.openVariant(m.c)
	if slices.ContainsFunc(edits, derivesUnderRules2) {
		return v, v.imitateCompiler(edits)
	}
	for _, edit := range edits {
		v.writeUnderRules2(edit)
	}
	return v, nil
}

func derivesUnderRules2(e Edit) bool {
	return e.Field.edit != nil && !slices.Contains([]string{"solref", "solimp", "forcerange", "ctrlrange"}, e.Field.Name)
}

func (m *Model) imitateCompiler(edits []Edit) error {
	policies := mem.Ints(m.c.tree_sleep_policy, m.c.ntree)
	for tree, policy := range policies {
		if policy == C.mjSLEEP_AUTO_NEVER || policy == C.mjSLEEP_AUTO_ALLOWED {
			policies[tree] = C.mjSLEEP_AUTO
		}
	}
	for _, edit := range edits {
		m.writeUnderRules2(edit)
	}
	for body := range m.Bodies.Items {
		m.boundBody(body)
		m.followStart(body)
	}
	if m.findSimpleBodies() {
		m.shapeMassMatrix()
	}
	var failure message
	if C.shim_set_constants(m.c, &failure[0]) != C.SHIM_OK {
		return failure.err()
	}
	return nil
}

func (m *Model) writeUnderRules2(e Edit) {
	c, id, values := m.c, e.ID, e.Values
	switch e.Field.Kind + "." + e.Field.Name {
	case "body.pos", "body.quat":
		placed := m.bodyPose(id).with(e.Field.Name, values)
		if m.hasNoInertial(id) {
			placed.storeAt(c.body_ipos, c.body_iquat, id)
		}
		placed.storeIfOther(c.body_pos, c.body_quat, id)
	case "geom.pos", "geom.quat":
		m.geomPose(id).with(e.Field.Name, values).storeIfOther(c.geom_pos, c.geom_quat, id)
	case "body.mass":
		if m.hasNoInertial(id) {
			identity.storeAt(c.body_ipos, c.body_iquat, id)
		}
		copy(mem.Row(c.body_inertia, 3, id), m.InertiaAtMass(id, values[0]))
		e.store(m)
	case "geom.size":
		e.store(m)
		m.boundPrimitive(id)
	case "joint.range":
		e.store(m)
		flags(c.jnt_limited, c.njnt)[id] = values[0] < values[1]
	case "actuator.kp":
		m.servo(id).kp.set(m.gainsOf(id), values[0])
	case "actuator.kv":
		m.servo(id).kv.set(m.gainsOf(id), values[0])
	case "actuator.forcerange":
		e.store(m)
		flags(c.actuator_forcelimited, c.nactuator)[id] = values[0] < values[1]
	case "actuator.ctrlrange":
		first := m.Actuators.Items[id].CtrlAdr
		for input := first; input < first+m.rangedInputs(id); input++ {
			copy(mem.Row(c.actuator_ctrlrange, 2, input), values)
			flags(c.actuator_ctrllimited, c.nu)[input] = values[0] < values[1]
		}
	default:
		e.store(m)
	}
}

func flags(first *C.mjtBool, count C.mjtSize) []bool { return unsafe.Slice((*bool)(first), count) }

// storeIfOther leaves an equal pose alone, with the signs of its zeros.
func (p pose) storeIfOther(positions, quats *C.mjtNum, id int) {
	if p != poseAt(positions, quats, id) {
		p.storeAt(positions, quats, id)
	}
}

// hasNoInertial reports whether a body was given no mass. The compiler then takes its pose for its inertial frame.
func (m *Model) hasNoInertial(body int) bool {
	return mem.At(m.c.body_mass, body) == 0 && poseAt(m.c.body_ipos, m.c.body_iquat, body) == m.bodyPose(body)
}

// boundPrimitive sets a geom's bounding sphere and box from its size.
func (m *Model) boundPrimitive(geom int) {
	size := [3]float64(mem.Row(m.c.geom_size, 3, geom))
	half, radius := size, 0.0
	switch mem.At(m.c.geom_type, geom) {
	case C.mjGEOM_SPHERE:
		half, radius = [3]float64{size[0], size[0], size[0]}, size[0]
	case C.mjGEOM_CAPSULE:
		half, radius = [3]float64{size[0], size[0], size[0] + size[1]}, size[0]+size[1]
	case C.mjGEOM_CYLINDER:
		half, radius = [3]float64{size[0], size[0], size[1]}, math.Sqrt(mem.SumOfSquares(size[:2]))
	case C.mjGEOM_ELLIPSOID:
		radius = slices.Max(size[:])
	case C.mjGEOM_BOX:
		radius = math.Sqrt(mem.SumOfSquares(size[:]))
	default:
		return
	}
	copy(mem.Row(m.c.geom_aabb, 6, geom)[3:], half[:])
	mem.Row(m.c.geom_rbound, 1, geom)[0] = radius
}

// followStart moves the start of a free or mocap body with its pose, also in the keyframes that do not place it.
func (m *Model) followStart(body int) {
	c, start := m.c, m.bodyPose(body)
	if start == m.base.bodyPose(body) {
		return
	}
	if address := m.freeQpos(body); address >= 0 {
		qpos := slices.Concat(start.Pos[:], start.Quat[:])
		copy(mem.Reals(c.qpos0, m.NQ)[address:], qpos)
		copy(mem.Reals(c.qpos_spring, m.NQ)[address:], qpos)
	}
	for key := range m.Keyframes.Items {
		if pos, written := m.keyframePose(key, body, "pos"); !written {
			copy(pos, start.Pos[:])
		}
		if quat, written := m.keyframePose(key, body, "quat"); !written {
			copy(quat, start.Quat[:])
		}
	}
}

func doubtMuscles(m *Model, _ int) string {
	muscled := slices.ContainsFunc(m.Actuators.Items, func(a mujoco.Actuator) bool { return a.Controls == "muscle" })
	return when(muscled && m.followsRules2, "leaves the muscles' lengthrange as it was compiled")
}

// doubtWrapping is doubtMuscles for a geom that a tendon wraps around.
func doubtWrapping(m *Model, geom int) string {
	for wrap, kind := range mem.Ints(m.c.wrap_type, m.c.nwrap) {
		if (kind == C.mjWRAP_SPHERE || kind == C.mjWRAP_CYLINDER) && int(mem.At(m.c.wrap_objid, wrap)) == geom {
			return doubtMuscles(m, geom)
		}
	}
	return ""
}
