package ik

// #include "kinematics.h"
import "C"

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// This file is the inverse kinematics of releases up to 0.2.0, which their runs need in order to replay.

// ReachByGeometry is Reach with every joint above the frame taken as free to move, whatever drives it.
// Of the constraints, it knows only the equalities between joints.
func (s *Solver) ReachByGeometry(goal Goal) (*Reach, error) {
	r, err := s.newSearch(goal, &mechanism{chain: s.chainWithFollowers(goal.Body), isPlain: true})
	if err != nil {
		return nil, err
	}
	defer r.close()
	best := r.tryStarts(mostStarts)
	copy(r.qpos, best.Qpos)
	r.check(C.shim_kinematics(r.c, 1))
	best.Ctrl, best.Work = map[int][]float64{}, r.work
	for id, actuator := range r.model.Actuators.Items {
		if servo, isServo := r.model.affineServo(id); isServo && r.moves(r.c.data, actuator.ForceAdr) {
			best.Ctrl[id] = []float64{servo.inputFor(float64(mem.At(r.c.data.actuator_length, actuator.ForceAdr)))}
		}
	}
	return best, r.err
}

// follower is a joint whose travel is a polynomial of its leader's.
type follower struct {
	joint, leader int
	coefficients  []float64
}

// at gives the follower's position, and its slope, at the leader's position in qpos.
func (f follower) at(m *model, qpos []float64) (position, slope float64) {
	start, leader := mem.Reals(m.c.qpos0, m.NQ), m.Joints.Items[f.leader].QposAdr
	travel := qpos[leader] - start[leader]
	for _, coefficient := range slices.Backward(f.coefficients) {
		slope = float64(slope*travel) + position
		position = float64(position*travel) + coefficient
	}
	return start[m.Joints.Items[f.joint].QposAdr] + position, slope
}

// chainWithFollowers leaves out any joint that an active equality ties to the world or to a joint elsewhere.
func (s *Solver) chainWithFollowers(body int) chain {
	m := s.model
	_, between := m.splitBase(m.jointsAbove(body))
	joints := slices.Clone(between)
	var followers []follower
	for id, active := range s.sim.EqualitiesActive() {
		if !active || mem.At(m.c.eq_type, id) != C.mjEQ_JOINT {
			continue
		}
		tied := follower{int(mem.At(m.c.eq_obj1id, id)), int(mem.At(m.c.eq_obj2id, id)), mem.Row(m.c.eq_data, C.mjNEQDATA, id)[:5]}
		held := tied.joint
		if !slices.Contains(between, tied.joint) {
			held = tied.leader
		} else if slices.Contains(between, tied.leader) {
			followers = append(followers, tied)
		}
		joints = slices.DeleteFunc(joints, func(joint int) bool { return joint == held })
	}
	c := m.chainOf(joints)
	c.followers = followers
	return c
}

// Moves reports whether the chain changes the length of an actuator that acts on a joint or a tendon.
func (c *chain) moves(d *C.mjData, output int) bool {
	columns := mem.Ints(d.moment_colind, mem.At(d.moment_rowadr, output)+mem.At(d.moment_rownnz, output))[mem.At(d.moment_rowadr, output):]
	return slices.ContainsFunc(columns, func(dof int32) bool { return slices.Contains(c.dofs, int(dof)) })
}
