package scene

// #include <mujoco/mujoco.h>
import "C"

import (
	"math"
	"unsafe"
)

const (
	// maxFrequency is the spring's natural frequency, in rad/s, when wrenches are renewed often enough.
	maxFrequency = 7
	// maxPhasePerHold keeps the spring slow beside the time for which each wrench is held, in radians.
	maxPhasePerHold = 0.25
	dampingRatio    = 0.8
	// minMobility stands in for mjMINVAL, which cgo rounds to 0.
	minMobility = 1e-12
)

// Spring pulls a body towards a Grip. MuJoCo's own perturbation is renewed at every step, and
// shakes light bodies apart if it is held for tens of milliseconds. This one is tuned to the hold,
// and acts at the centre of mass, where a stale force cannot spin the body.
//
// It has its own mjData, so that one goroutine can use it while another draws.
type Spring struct {
	model C.mjModel // a shallow copy, since drawing edits the visual settings
	data  *C.mjData
}

// NewSpring returns a spring for the scene's model.
func (s *Scene) NewSpring() *Spring { return &Spring{*s.model, C.mj_makeData(s.model)} }

// Wrench is the force and torque to apply from state on, for about holdSeconds of simulated time.
func (s *Spring) Wrench(state []float64, grip Grip, holdSeconds float64) (wrench [6]float64) {
	m, d, body := &s.model, s.data, grip.Body
	setState(m, d, state)
	C.mj_fwdKinematics(m, d)
	C.mj_comVel(m, d)
	C.mj_makeM(m, d)

	frame, centre := C.int(C.mjOBJ_BODY), row(d.xipos, 3, body)
	if at(m.body_mass, body) == 0 { // a push then acts at the origin
		frame, centre = C.mjOBJ_XBODY, row(d.xpos, 3, body)
	}
	var velocity [6]float64 // angular, then linear
	C.mj_objectVelocity(m, d, frame, C.int(body), cReals(velocity[:]), 0)
	jacobian := make([]float64, 3*m.nv)
	var offset, speed Vector
	if grip.Twist {
		C.mj_jacBodyCom(m, d, nil, cReals(jacobian), C.int(body))
		offset, speed = s.turnTo(grip), Vector(velocity[:3])
	} else {
		C.mj_jac(m, d, cReals(jacobian), nil, cReals(centre), C.int(body))
		offset, speed = grip.Position.plus(-1, Vector(centre)), Vector(velocity[3:])
	}

	frequency := min(maxFrequency, maxPhasePerHold/holdSeconds)
	inertia := s.leastInertia(jacobian)
	s.addDampingToInertia(1 / (2 * frequency)) // damped joints bear, and need, a stiffer spring
	pull := Vector{}.plus(s.leastInertia(jacobian)*frequency*frequency, offset)
	pull = pull.plus(-2*dampingRatio*inertia*frequency, speed)
	if grip.Twist {
		copy(wrench[3:], pull[:])
		return wrench
	}
	// A centre of mass close to a hinge feels almost infinitely heavy, and a force to match would wreck the simulation.
	if treeMass := float64(at(m.body_subtreemass, int(at(m.body_rootid, body)))); inertia > treeMass {
		pull, inertia = Vector{}.plus(treeMass/inertia, pull), treeMass
	}
	if s.falls(body) { // so soft a spring would sag by 20 cm
		pull = pull.plus(-inertia, Vector(row(&m.opt.gravity[0], 3, 0)))
	}
	copy(wrench[:3], pull[:])
	return wrench
}

// turnTo is the rotation vector from the body's orientation to the grip's.
func (s *Spring) turnTo(grip Grip) (turn Vector) {
	var inverse, difference [4]float64
	C.mju_mat2Quat(cReals(inverse[:]), cReals(row(s.data.ximat, 9, grip.Body)))
	C.mju_negQuat(cReals(inverse[:]), cReals(inverse[:]))
	C.mju_mulQuat(cReals(difference[:]), cReals(grip.Orientation[:]), cReals(inverse[:]))
	C.mju_quat2Vel(cReals(turn[:]), cReals(difference[:]), 1)
	return turn
}

// leastInertia is a lower bound on the inertia felt in any direction: one over the largest
// row sum of J M⁻¹ Jᵀ. It is 0 if the body cannot move that way at all.
func (s *Spring) leastInertia(jacobian []float64) float64 {
	solved := make([]float64, len(jacobian))
	C.mj_factorM(&s.model, s.data)
	C.mj_solveM(&s.model, s.data, cReals(solved), cReals(jacobian), 3)
	var mobility [9]float64
	C.mju_mulMatMatT(cReals(mobility[:]), cReals(jacobian), cReals(solved), 3, C.int(s.model.nv), 3)
	most := 0.0
	for axis := range 3 {
		most = max(most, math.Abs(mobility[3*axis])+math.Abs(mobility[3*axis+1])+math.Abs(mobility[3*axis+2]))
	}
	if most < minMobility {
		return 0
	}
	return 1 / most
}

func (s *Spring) addDampingToInertia(seconds float64) {
	m := &s.model
	inertia := unsafe.Slice(s.data.M, m.nC)
	for dof := range int(m.nv) {
		diagonal := at(m.M_rowadr, dof) + at(m.M_rownnz, dof) - 1
		inertia[diagonal] += C.mjtNum(seconds) * at(m.dof_damping, dof)
	}
}

// falls reports whether a body is part of something loose that gravity pulls on.
func (s *Spring) falls(body int) bool {
	m := &s.model
	joint := int(at(m.body_jntadr, int(at(m.body_rootid, body))))
	return joint >= 0 && at(m.jnt_type, joint) == C.mjJNT_FREE &&
		at(m.body_gravcomp, body) == 0 && m.opt.disableflags&C.mjDSBL_GRAVITY == 0
}
