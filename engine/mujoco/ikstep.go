package mujoco

// #include "kinematics.h"
import "C"

import "slices"

// descentStep is one iteration of a search, with the memory that it reuses.
type descentStep struct {
	*search
	// jacobian is the frame's, 6 by nv. columns has its weighted column for each of the chain's dofs.
	jacobian, columns []float64
	// The quadratic program: the least of x'Hx/2 + g'x, with x from lower to upper.
	hessian, gradient, lower, upper, x, factor []float64
	velocity                                   []float64
}

func newDescentStep(r *search) *descentStep {
	n, nv := len(r.chain.dofs), r.model.NV
	vector := func(length int) []float64 { return make([]float64, length) }
	return &descentStep{
		search: r, jacobian: vector(6 * nv), columns: vector(n * len(r.miss)), velocity: vector(nv),
		hessian: vector(n * n), gradient: vector(n), lower: vector(n), upper: vector(n), x: vector(n), factor: vector(n * (n + 7)),
	}
}

// take moves qpos, which must have just been measured, by a damped Gauss-Newton step.
// It returns by how much the miss's square would shrink if the frame moved linearly.
func (s *descentStep) take(damping float64) (expected float64) {
	n, rows := len(s.x), C.int(len(s.miss))
	s.work += 400 + 6*int64(s.model.NV) + int64(n*n*(n+20)/4)
	s.linearise()
	C.mju_mulMatMatT(firstReal(s.hessian), firstReal(s.columns), firstReal(s.columns), C.int(n), rows, C.int(n))
	C.mju_mulMatVec(firstReal(s.gradient), firstReal(s.columns), firstReal(s.miss), C.int(n), rows)
	// The solver's tolerances are absolute, so the problem is posed for a miss of length 1.
	length := float64(C.mju_norm(firstReal(s.miss), rows))
	for i, dof := range s.chain.dofs {
		s.hessian[i*n+i] += damping
		s.gradient[i] /= -length
		low, high := s.room(dof)
		s.lower[i], s.upper[i], s.x[i] = low/length, high/length, 0
	}
	solved := C.mju_boxQP(firstReal(s.x), firstReal(s.factor), nil, firstReal(s.hessian), firstReal(s.gradient), C.int(n),
		firstReal(s.lower), firstReal(s.upper)) >= 0
	if !solved {
		return 0
	}
	left := slices.Clone(s.miss)
	for i, dof := range s.chain.dofs {
		s.velocity[dof] = s.x[i] * length
		for line := range left {
			left[line] -= float64(s.velocity[dof] * s.columns[i*len(left)+line])
		}
	}
	s.integrate()
	s.chain.constrain(s.model, s.qpos)
	return sumOfSquares(s.miss) - sumOfSquares(left)
}

// linearise fills columns. A follower's column counts toward its leader's.
func (s *descentStep) linearise() {
	m, nv := s.model, s.model.NV
	origin := s.frame().Pos
	C.mj_jac(&s.c.model, s.c.data, firstReal(s.jacobian), firstReal(s.jacobian[3*nv:]), firstReal(origin[:]), C.int(s.goal.Body))
	for _, f := range slices.Backward(s.chain.followers) {
		_, slope := f.at(m, s.qpos)
		for line := range slices.Chunk(s.jacobian, nv) {
			line[m.Joints.Items[f.leader].DofAdr] += float64(slope * line[m.Joints.Items[f.joint].DofAdr])
		}
	}
	for i, dof := range s.chain.dofs {
		for line := range s.miss {
			weight := 1.0
			if line >= 3 {
				weight = metresPerRadian
			}
			s.columns[i*len(s.miss)+line] = weight * s.jacobian[line*nv+dof]
		}
	}
}

// room is how far a degree of freedom may move either way in one step. low is below high, as the solver demands.
func (s *descentStep) room(dof int) (low, high float64) {
	const slack = 1e-12
	joint := s.model.Joints.Items[at(s.model.c.dof_jntid, dof)]
	most := mostTurn
	if joint.Type == "slide" || joint.Type == "free" && dof < joint.DofAdr+3 {
		most = C.mjMAXVAL
	}
	low, high = joint.limits()
	position := s.qpos[joint.QposAdr]
	return max(min(low-position, 0), -most) - slack, min(max(high-position, 0), most) + slack
}

// integrate moves the chain's joints by the velocity. mj_integratePos would also round the quaternions of the others.
func (s *descentStep) integrate() {
	for _, id := range s.chain.joints {
		joint := s.model.Joints.Items[id]
		position, velocity := s.qpos[joint.QposAdr:], s.velocity[joint.DofAdr:]
		switch joint.Type {
		case "free":
			C.mju_addTo3(firstReal(position), firstReal(velocity))
			C.mju_quatIntegrate(firstReal(position[3:]), firstReal(velocity[3:]), 1)
		case "ball":
			C.mju_quatIntegrate(firstReal(position), firstReal(velocity), 1)
		default:
			position[0] += velocity[0]
		}
	}
}
