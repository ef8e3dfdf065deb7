package mujoco

// #include "shim.h"
import "C"

import (
	"math"
	"slices"
)

// chain is the joints that inverse kinematics moves to place a body.
type chain struct {
	// joints move freely, within their limits.
	joints []int
	// dofs is theirs, in order.
	dofs []int
	// followers are tied to one of those joints by an equality constraint.
	followers []follower
}

// follower is a joint whose travel is a polynomial of its leader's.
type follower struct {
	joint, leader int
	coefficients  []float64
}

// at gives the follower's position, and its slope, at the leader's position in qpos.
func (f follower) at(m *Model, qpos []float64) (position, slope float64) {
	start, leader := reals(m.c.qpos0, m.NQ), m.Joints.Items[f.leader].QposAdr
	travel := qpos[leader] - start[leader]
	for _, coefficient := range slices.Backward(f.coefficients) {
		slope = float64(slope*travel) + position
		position = float64(position*travel) + coefficient
	}
	return start[m.Joints.Items[f.joint].QposAdr] + position, slope
}

// chainTo finds the joints between a body and the world. It leaves out a floating base, unless that is all there is,
// and any joint that an active equality ties to the world or to a joint elsewhere.
func (s *Sim) chainTo(body int) (c chain) {
	m := s.Actual()
	for ; body != 0; body = m.Bodies.Items[body].Parent {
		first := int(at(m.c.body_jntadr, body))
		for joint := first + int(at(m.c.body_jntnum, body)) - 1; joint >= first; joint-- {
			if m.Joints.Items[joint].Type != "free" || len(c.joints) == 0 {
				c.joints = append(c.joints, joint)
			}
		}
	}
	slices.Reverse(c.joints)
	between := slices.Clone(c.joints)
	for id, active := range s.EqualitiesActive() {
		if !active || at(m.c.eq_type, id) != C.mjEQ_JOINT {
			continue
		}
		tied := follower{int(at(m.c.eq_obj1id, id)), int(at(m.c.eq_obj2id, id)), row(m.c.eq_data, C.mjNEQDATA, id)[:5]}
		held := tied.joint
		if !slices.Contains(between, tied.joint) {
			held = tied.leader
		} else if slices.Contains(between, tied.leader) {
			c.followers = append(c.followers, tied)
		}
		c.joints = slices.DeleteFunc(c.joints, func(joint int) bool { return joint == held })
	}
	for _, joint := range c.joints {
		for i := range m.dofs(m.c.dof_damping, joint) {
			c.dofs = append(c.dofs, m.Joints.Items[joint].DofAdr+i)
		}
	}
	return c
}

// limits is the positions that a hinge or a slide may take.
func (j Joint) limits() (low, high float64) {
	if j.Range == nil || !j.Scalar() {
		return math.Inf(-1), math.Inf(1)
	}
	return j.Range[0], j.Range[1]
}

// constrain brings the chain's joints within their limits, and its followers into line.
func (c *chain) constrain(m *Model, qpos []float64) {
	for _, id := range c.joints {
		joint := m.Joints.Items[id]
		if joint.Scalar() {
			low, high := joint.limits()
			qpos[joint.QposAdr] = min(max(qpos[joint.QposAdr], low), high)
		} else if joint.Range != nil {
			limitRotation(qpos[joint.QposAdr:][:4], joint.Range[1])
		}
	}
	for _, f := range c.followers {
		qpos[m.Joints.Items[f.joint].QposAdr], _ = f.at(m, qpos)
	}
}

func limitRotation(quat []float64, largest float64) {
	axis := make([]float64, 3)
	C.mju_quat2Vel(firstReal(axis), firstReal(quat), 1)
	if float64(C.mju_normalize3(firstReal(axis))) > largest {
		C.mju_axisAngle2Quat(firstReal(quat), firstReal(axis), C.mjtNum(largest))
	}
}

// moves reports whether the chain changes the length of an actuator that acts on a joint or a tendon.
func (c *chain) moves(d *C.mjData, output int) bool {
	first := int(at(d.moment_rowadr, output))
	for i := first; i < first+int(at(d.moment_rownnz, output)); i++ {
		if slices.Contains(c.dofs, int(at(d.moment_colind, i))) {
			return true
		}
	}
	return false
}
