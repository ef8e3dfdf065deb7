package ik

// #include "kinematics.h"
import "C"

import (
	"cmp"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// descentStep is one iteration of a search, with the memory that it reuses.
// Its unknowns are the search's setpoints if it has any, and otherwise the chain's dofs.
type descentStep struct {
	*search
	// jacobian is the frame's, 6 by nv. dofColumns has, for each of the chain's dofs, how it shrinks the miss.
	jacobian, dofColumns []float64
	// The quadratic program: the least of x'Hx/2 + g'x, with x from lower to upper.
	hessian, gradient, lower, upper, x, factor []float64
}

func newDescentStep(r *search) *descentStep {
	n := cmp.Or(len(r.setpoints), len(r.dofs))
	vector := func(length int) []float64 { return make([]float64, length) }
	return &descentStep{
		search: r, jacobian: vector(6 * r.model.NV),
		hessian: vector(n * n), gradient: vector(n), lower: vector(n), upper: vector(n), x: vector(n), factor: vector(n * (n + 7)),
	}
}

// take moves qpos, which must have just been measured, by a damped Gauss-Newton step.
// It returns by how much the miss's square would shrink if the frame moved linearly.
func (s *descentStep) take(damping float64) (expected float64) {
	n := len(s.x)
	s.work += 400 + 6*int64(s.model.NV) + int64(n*n*(n+20)/4) + int64(n*n*len(s.strains))
	s.linearise()
	if s.setpoints != nil {
		return s.moveSetpoints(damping)
	}
	expected, solved := s.solveStep(s.dofColumns, damping, s.roomOfDof)
	if solved {
		s.move(s.model, s.qpos, s.x)
		s.constrain(s.model, s.qpos)
	}
	return expected
}

// moveSetpoints takes a step of the setpoints, and moves qpos to about where they will bring it.
func (s *descentStep) moveSetpoints(damping float64) (expected float64) {
	// A setpoint is counted in units that move a joint by about 1, whatever the gear or the tendon's lever.
	units, responses := make([]float64, len(s.x)), make([][]float64, len(s.x))
	var columns []float64
	for i := range s.x {
		units[i], responses[i] = cmp.Or(largestSize(s.statics.moments[i]), 1), s.statics.response(i)
		column := s.effectOf(responses[i])
		for line, strain := range s.strains {
			if strain.servo == i {
				column[s.poseRows+line] += float64(s.strainWeight * strain.ownSlope)
			}
		}
		for _, value := range column {
			columns = append(columns, value*units[i])
		}
	}
	expected, solved := s.solveStep(columns, damping, func(i int) (low, high float64) {
		return room((s.servos[i].low-s.setpoints[i])/units[i], (s.servos[i].high-s.setpoints[i])/units[i], mostTurn)
	})
	if !solved {
		return 0
	}
	shift := make([]float64, len(s.dofs))
	for i, servo := range s.servos {
		change := float64(s.x[i] * units[i])
		s.setpoints[i] = min(max(s.setpoints[i]+change, servo.low), servo.high)
		addScaled(shift, responses[i], change)
	}
	s.move(s.model, s.qpos, shift)
	return expected
}

// solveStep sets x to the step that shrinks the miss most, given a column and the room for each unknown.
func (s *descentStep) solveStep(columns []float64, damping float64, roomOf func(int) (low, high float64)) (expected float64, solved bool) {
	n, rows := len(s.x), C.int(len(s.miss))
	C.mju_mulMatMatT(firstReal(s.hessian), firstReal(columns), firstReal(columns), C.int(n), rows, C.int(n))
	C.mju_mulMatVec(firstReal(s.gradient), firstReal(columns), firstReal(s.miss), C.int(n), rows)
	// The solver's tolerances are absolute, so the problem is posed for a miss of length 1.
	length := float64(C.mju_norm(firstReal(s.miss), rows))
	for i := range n {
		s.hessian[i*n+i] += damping
		s.gradient[i] /= -length
		low, high := roomOf(i)
		s.lower[i], s.upper[i], s.x[i] = low/length, high/length, 0
	}
	if C.mju_boxQP(firstReal(s.x), firstReal(s.factor), nil, firstReal(s.hessian), firstReal(s.gradient), C.int(n),
		firstReal(s.lower), firstReal(s.upper)) < 0 {
		return 0, false
	}
	left := slices.Clone(s.miss)
	for i := range n {
		s.x[i] = float64(s.x[i] * length)
		addScaled(left, columns[i*len(left):][:len(left)], -s.x[i])
	}
	return mem.SumOfSquares(s.miss) - mem.SumOfSquares(left), true
}

// linearise fills dofColumns. A follower's column counts toward its leader's.
func (s *descentStep) linearise() {
	m, nv := s.model, s.model.NV
	origin, _ := s.frameIn(s.c.data)
	C.mj_jac(&s.c.model, s.c.data, firstReal(s.jacobian), firstReal(s.jacobian[3*nv:]), firstReal(origin[:]), C.int(s.goal.Body))
	for _, f := range slices.Backward(s.followers) {
		_, slope := f.at(m, s.qpos)
		for line := range slices.Chunk(s.jacobian, nv) {
			line[m.Joints.Items[f.leader].DofAdr] += float64(slope * line[m.Joints.Items[f.joint].DofAdr])
		}
	}
	s.dofColumns = s.dofColumns[:0]
	for i, dof := range s.dofs {
		for line := range s.poseRows {
			weight := 1.0
			if line >= 3 {
				weight = metresPerRadian
			}
			s.dofColumns = append(s.dofColumns, weight*s.jacobian[line*nv+dof])
		}
		for _, strain := range s.strains {
			s.dofColumns = append(s.dofColumns, s.strainWeight*strain.slope[i])
		}
	}
}

// effectOf is how a shift of the dofs shrinks the miss.
func (s *descentStep) effectOf(shift []float64) []float64 {
	effect := make([]float64, len(s.miss))
	for i, distance := range shift {
		addScaled(effect, s.dofColumns[i*len(effect):][:len(effect)], distance)
	}
	return effect
}

// roomOfDof is how far one of the chain's dofs may move either way in one step.
func (s *descentStep) roomOfDof(i int) (low, high float64) {
	id := s.model.JointOfDof(s.dofs[i])
	joint, most := s.model.Joints.Items[id], mostTurn
	if joint.Type == "slide" || joint.Type == "free" && s.dofs[i] < joint.DofAdr+3 {
		most = C.mjMAXVAL
	}
	low, high = s.limits(s.model, id)
	position := s.qpos[joint.QposAdr]
	return room(low-position, high-position, most)
}

// room bounds a step by the distances to two limits and by a size. low is below high, as the solver demands.
func room(down, up, most float64) (low, high float64) {
	const slack = 1e-12
	return max(min(down, 0), -most) - slack, min(max(up, 0), most) + slack
}
