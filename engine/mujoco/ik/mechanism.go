package ik

// #include "kinematics.h"
import "C"

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// mechanism is all that decides where a body comes to rest: the joints above it, and whatever is tied to those.
type mechanism struct {
	chain
	// base is a free joint that is taken to stay where it is, or -1.
	base       int
	servos     []servoAxis
	equalities []int
	// isPlain says that any pose within the chain's limits will do. Either each joint has
	// a servo of its own and feels nothing else, or there are no servos and no constraints.
	isPlain bool
}

// tie is something that exerts forces on joints: an equality, a tendon or an actuator.
type tie struct {
	joints []int
	// equality is its id, or -1.
	equality int
	// constrains says that it rules out some poses, whatever drives the joints.
	constrains bool
	servos     []servoAxis
}

// mechanismOf finds the mechanism of a body, under the present equalities and controls.
func (s *Solver) mechanismOf(body int) *mechanism {
	m := s.model
	above := m.jointsAbove(body)
	ties := s.ties(above)
	base, own := m.splitBase(above)
	if slices.ContainsFunc(ties, func(t tie) bool { return t.servos != nil && slices.Contains(t.joints, base) }) {
		base, own = -1, above
	}
	k, used := m.tiedTo(own, base, ties)
	if k.servos != nil {
		k.isPlain = len(used) == len(own) && m.narrowToServos(k)
		return k
	}
	// With no servos, the pose is for the caller to set, and a mocap body is theirs to move along.
	ties = slices.DeleteFunc(ties, func(t tie) bool { return !t.constrains || m.holdsMocap(t.equality) })
	k, used = m.tiedTo(own, base, ties)
	k.isPlain = len(used) == 0
	return k
}

// tiedTo grows some joints into a mechanism, and returns the ties that it took.
func (m *model) tiedTo(own []int, base int, ties []tie) (k *mechanism, used []tie) {
	k = &mechanism{base: base}
	isMember, isUsed := make([]bool, len(m.Joints.Items)), make([]bool, len(ties))
	var joints []int
	join := func(more []int) {
		for _, joint := range more {
			if !isMember[joint] && joint != base {
				isMember[joint], joints = true, append(joints, joint)
			}
		}
	}
	join(own)
	for before := 0; len(joints) > before && len(joints) <= mostDofs; {
		before = len(joints)
		for i, t := range ties {
			if isUsed[i] || !slices.ContainsFunc(t.joints, func(joint int) bool { return isMember[joint] }) {
				continue
			}
			isUsed[i], used, k.servos = true, append(used, t), append(k.servos, t.servos...)
			if t.equality >= 0 {
				k.equalities = append(k.equalities, t.equality)
			}
			join(t.joints)
		}
	}
	slices.Sort(joints)
	k.chain = m.chainOf(joints)
	return k, used
}

// narrowToServos limits each joint to where its servo can hold it, and reports whether that is all there is to know.
func (m *model) narrowToServos(k *mechanism) bool {
	c, narrowed := m.c, map[int][2]float64{}
	pushesBothWays := func(limits *[2]float64) bool { return limits == nil || limits[0] < 0 && limits[1] > 0 }
	for _, s := range k.servos {
		actuator := m.Actuators.Items[s.actuator]
		id, gear := actuator.Joint, actuator.Gear[0]
		if !s.isPure || id < 0 || gear == 0 || !m.Joints.Items[id].Scalar() || m.isSprung(id) ||
			!pushesBothWays(mem.Limit(c.actuator_forcelimited, c.actuator_forcerange, s.actuator)) ||
			!pushesBothWays(mem.Limit(c.jnt_actfrclimited, c.jnt_actfrcrange, id)) {
			return false
		}
		low, high := rangeOf(m.Joints.Items[id])
		margin := float64(mem.At(c.jnt_margin, id))
		low, high = max(low+margin, min(s.low/gear, s.high/gear)), min(high-margin, max(s.low/gear, s.high/gear))
		if low > high {
			return false
		}
		narrowed[id] = [2]float64{low, high}
	}
	if len(narrowed) != len(k.joints) || len(k.servos) != len(k.joints) {
		return false
	}
	k.narrowed = narrowed
	return true
}

func nonzero(values []float64) bool {
	return slices.ContainsFunc(values, func(value float64) bool { return value != 0 })
}

// isSprung reports whether a joint has a spring, or a plugin that may act as one.
func (m *model) isSprung(joint int) bool {
	c := m.c
	return mem.At(c.jnt_stiffness, joint) != 0 || nonzero(mem.Row(c.jnt_stiffnesspoly, C.mjNPOLY, joint)) ||
		mem.At(c.body_plugin, m.Joints.Items[joint].Body) >= 0
}

func (m *model) holdsMocap(equality int) bool {
	if equality < 0 {
		return false
	}
	return slices.ContainsFunc(m.Equalities.Items[equality].Bodies[:], func(body int) bool {
		return m.Bodies.Items[mem.At(m.c.body_rootid, body)].Mocap >= 0 && len(m.jointsAbove(body)) == 0
	})
}

// isInDisabledGroup reports whether the option actuatorgroupdisable, which covers groups 0 to 30, turns an actuator off.
func (m *model) isInDisabledGroup(actuator int) bool {
	group := mem.At(m.c.actuator_group, actuator)
	return group >= 0 && group <= 30 && m.c.opt.disableactuator&(1<<group) != 0
}

// ties lists all that exert a force at rest, but for the hold on a carried object. above is the joints above the frame.
func (s *Solver) ties(above []int) (ties []tie) {
	m := s.model
	c, disabled := m.c, m.c.opt.disableflags
	for id := range m.Actuators.Items {
		if disabled&C.mjDSBL_ACTUATION == 0 && !m.isInDisabledGroup(id) && !s.isIdle(id) {
			ties = append(ties, m.actuatorTie(id))
		}
	}
	for id := range m.Tendons.Items {
		isLimited := bool(mem.At(c.tendon_limited, id))
		if isLimited || mem.At(c.tendon_stiffness, id) != 0 || nonzero(mem.Row(c.tendon_stiffnesspoly, C.mjNPOLY, id)) {
			ties = append(ties, tie{joints: m.jointsOfTendon(id), equality: -1, constrains: isLimited})
		}
	}
	for id, active := range s.sim.EqualitiesActive() {
		if active && disabled&(C.mjDSBL_EQUALITY|C.mjDSBL_CONSTRAINT) == 0 {
			ties = append(ties, tie{joints: m.jointsOfEquality(id), equality: id, constrains: true})
		}
	}
	tieCounts := make([]int, len(m.Joints.Items))
	for _, t := range ties {
		for _, joint := range t.joints {
			tieCounts[joint]++
		}
	}
	// A free object that a single equality holds goes wherever it is taken.
	isCarried := func(joint int) bool {
		return m.Joints.Items[joint].Type == "free" && tieCounts[joint] == 1 && !slices.Contains(above, joint)
	}
	return slices.DeleteFunc(ties, func(t tie) bool { return t.equality >= 0 && slices.ContainsFunc(t.joints, isCarried) })
}

// isIdle reports whether an actuator is a motor or a velocity servo that is set to 0.
func (s *Solver) isIdle(id int) bool {
	m := s.model
	actuator := m.Actuators.Items[id]
	if actuator.Controls != "force" && actuator.Controls != "velocity" || mem.At(m.c.actuator_dyntype, id) == C.mjDYN_INTEGRATOR {
		return false
	}
	limits := actuator.Ranges[0]
	return s.sim.Ctrl()[actuator.CtrlAdr] == 0 && (limits == nil || limits[0] <= 0 && limits[1] >= 0)
}

func (m *model) actuatorTie(id int) tie {
	t := tie{equality: -1, servos: m.servosOf(id)}
	first, second := int(mem.At(m.c.actuator_trnid, 2*id)), int(mem.At(m.c.actuator_trnid, 2*id+1))
	switch transmission := mem.At(m.c.actuator_trntype, id); {
	case transmission == C.mjTRN_BODY: // adhesion acts through contacts
	case transmission == C.mjTRN_TENDON:
		t.joints = m.jointsOfTendon(first)
	case transmission == C.mjTRN_SITE && second < 0: // a thruster, which has no length to control
		t.joints, t.servos = m.jointsAbove(m.Sites.Items[first].Body), nil
	case transmission == C.mjTRN_JOINT, transmission == C.mjTRN_JOINTINPARENT, second < 0:
		t.joints = []int{first}
	default:
		t.joints = m.jointsBetween(m.Sites.Items[first].Body, m.Sites.Items[second].Body)
	}
	return t
}

func (m *model) jointsOfEquality(id int) (joints []int) {
	equality := m.Equalities.Items[id]
	if equality.HoldsBodies() {
		return m.jointsBetween(equality.Bodies[:]...)
	}
	for _, object := range []int{int(mem.At(m.c.eq_obj1id, id)), int(mem.At(m.c.eq_obj2id, id))} {
		if object >= 0 && equality.Type == "joint" {
			joints = append(joints, object)
		} else if object >= 0 && equality.Type == "tendon" {
			joints = append(joints, m.jointsOfTendon(object)...)
		}
	}
	return joints
}

func (m *model) jointsOfTendon(id int) (joints []int) {
	var bodies []int
	first := int(mem.At(m.c.tendon_adr, id))
	for wrap := first; wrap < first+int(mem.At(m.c.tendon_num, id)); wrap++ {
		switch object := int(mem.At(m.c.wrap_objid, wrap)); mem.At(m.c.wrap_type, wrap) {
		case C.mjWRAP_JOINT:
			joints = append(joints, object)
		case C.mjWRAP_SITE:
			bodies = append(bodies, m.Sites.Items[object].Body)
		case C.mjWRAP_SPHERE, C.mjWRAP_CYLINDER:
			bodies = append(bodies, m.Geoms.Items[object].Body)
		}
	}
	return append(joints, m.jointsBetween(bodies...)...)
}

// jointsBetween lists the joints that move some of the bodies, but not all of them.
func (m *model) jointsBetween(bodies ...int) (joints []int) {
	moved := map[int]int{}
	for _, body := range bodies {
		for _, joint := range m.jointsAbove(body) {
			if moved[joint]++; moved[joint] == 1 {
				joints = append(joints, joint)
			}
		}
	}
	return slices.DeleteFunc(joints, func(joint int) bool { return moved[joint] == len(bodies) })
}
