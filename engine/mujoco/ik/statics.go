package ik

// #include "kinematics.h"
import "C"

import (
	"math"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

var lapack gonum.Implementation

// statics finds where a mechanism rests under its servos' setpoints, from the forces that MuJoCo computes.
// Vectors over degrees of freedom have those of the mechanism only.
type statics struct {
	*search
	// unexplained is what each servo exerted in the last rehearsal, beyond its gain times its error.
	unexplained []float64

	// These are of the last weigh. load is the force from all but the servos and the constraints.
	force, load []float64
	moments     [][]float64
	// stiffness is -d force / d position, as LU factors. drag is what was added to its diagonal to make it regular.
	stiffness, drag []float64
	pivots          []int
}

// strain is by how much a constraint or a servo's force limit is overstepped. A pose with any is no solution.
type strain struct {
	excess float64
	// slope is its derivative by the dofs.
	slope []float64
	// servo is the one whose force is too great, or -1. ownSlope is the derivative by its setpoint.
	servo    int
	ownSlope float64
}

// newStrain scales a length to about the turn of a joint, so that a tendon with a short lever counts as much as a joint.
func newStrain(length float64, slope []float64, servo int) strain {
	const shortestLever = 1e-3
	lever := max(largestSize(slope), shortestLever)
	for i := range slope {
		slope[i] /= lever
	}
	return strain{length / lever, slope, servo, -1 / lever}
}

func newStatics(r *search) *statics {
	options, d := &r.c.model.opt, r.c.data
	options.disableflags |= C.mjDSBL_FRICTIONLOSS | C.mjDSBL_ISLAND
	options.jacobian, options.solver, options.noslip_iterations = C.mjJAC_SPARSE, C.mjSOL_NEWTON, 0
	clear(mem.Reals(d.qvel, r.model.NV))
	active := unsafe.Slice(d.eq_active, len(r.model.Equalities.Items))
	clear(active)
	for _, id := range r.equalities {
		active[id] = true
	}
	n := len(r.dofs)
	return &statics{
		search: r, unexplained: make([]float64, len(r.servos)), moments: make([][]float64, len(r.servos)),
		force: make([]float64, n), load: make([]float64, n),
		stiffness: make([]float64, n*n), drag: make([]float64, n), pivots: make([]int, n),
	}
}

// restingGain treats a servo that integrates its error as a very stiff one.
func (s servoAxis) restingGain() float64 {
	if s.integrates {
		return 1000 * s.gain
	}
	return s.gain
}

// pull is the force of a servo at its length in d, whatever its force limit.
func (s *statics) pull(i int, d *C.mjData) float64 {
	servo := s.servos[i]
	return float64(servo.restingGain()*(s.setpoints[i]-float64(mem.At(d.actuator_length, servo.output)))) + s.unexplained[i]
}

// addScaled adds factor times values to sum.
func addScaled(sum, values []float64, factor float64) {
	for i, value := range values {
		sum[i] += float64(factor * value)
	}
}

func largestSize(values []float64) (largest float64) {
	for _, value := range values {
		largest = max(largest, math.Abs(value))
	}
	return largest
}

// weigh computes the poses and the forces at qpos.
func (s *statics) weigh() {
	s.work += s.passWork()
	if s.check(C.shim_forces_at_rest(s.c)); s.err != nil {
		return
	}
	d := s.c.data
	moment := func(output int) []float64 {
		return s.gather(d.actuator_moment, d.moment_rownnz, d.moment_rowadr, d.moment_colind, output)
	}
	for i, dof := range s.dofs {
		s.load[i], s.force[i] = float64(mem.At(d.qfrc_passive, dof)), float64(mem.At(d.qfrc_constraint, dof))
	}
	exerted := mem.Reals(d.actuator_force, s.c.model.nout)
	for i, servo := range s.servos {
		s.moments[i], exerted[servo.output] = moment(servo.output), 0
		addScaled(s.force, s.moments[i], s.pull(i, d))
	}
	for output, force := range exerted {
		if force != 0 {
			addScaled(s.load, moment(output), force)
		}
	}
	addScaled(s.force, s.load, 1)
}

// factorStiffness measures the stiffness at qpos, by finite differences. It weighs that pose last.
func (s *statics) factorStiffness() (isRegular bool) {
	n := len(s.dofs)
	s.work += int64(n * n * n / 4)
	s.weigh()
	qpos, force, constraints := slices.Clone(s.qpos), slices.Clone(s.force), s.c.data.nefc
	shift := make([]float64, n)
	for column := range n {
		// The stiffness jumps at a limit, so a nudge that crosses one is taken the other way.
		for _, nudge := range []float64{1e-7, -1e-7} {
			shift[column] = nudge
			s.move(s.model, s.qpos, shift)
			s.weigh()
			if copy(s.qpos, qpos); s.c.data.nefc == constraints {
				break
			}
		}
		for line, nudged := range s.force {
			s.stiffness[line*n+column] = (force[line] - nudged) / shift[column]
		}
		shift[column] = 0
	}
	s.weigh()
	// With a little drag, a joint that nothing holds stays where it is.
	least := float64(1e-10*largestSize(s.stiffness)) + 1e-12
	for i := range n {
		s.drag[i] = float64(1e-6*math.Abs(s.stiffness[i*n+i])) + least
		s.stiffness[i*n+i] += s.drag[i]
	}
	return s.err == nil && lapack.Dgetf2(n, n, s.stiffness, n, s.pivots)
}

// yield is how far the dofs give way to a force.
func (s *statics) yield(force []float64) []float64 {
	shift, n := slices.Clone(force), len(force)
	lapack.Dgetrs(blas.NoTrans, n, 1, s.stiffness, n, s.pivots, shift, 1)
	return shift
}

// settle moves qpos to where the forces balance, by Newton's method, and weighs it. It may find no such pose.
func (s *statics) settle() (isBalanced bool) {
	const mostSteps, negligible = 25, 1e-9
	for i := 0; i < mostSteps && s.work < mostWork && s.factorStiffness(); i++ {
		// The factors serve for as long as the steps shrink quickly.
		for last := math.Inf(1); ; {
			shift := s.yield(s.force)
			size := largestSize(shift)
			if !(size < last/4) {
				break
			}
			for dof := range shift {
				shift[dof] *= min(mostTurn/size, 1)
			}
			s.move(s.model, s.qpos, shift)
			if s.weigh(); size < negligible {
				return true
			}
			last = size
		}
	}
	s.weigh()
	return false
}

// response is how far the dofs move for a unit change of a servo's setpoint.
func (s *statics) response(servo int) []float64 {
	force := make([]float64, len(s.dofs))
	addScaled(force, s.moments[servo], s.servos[servo].restingGain())
	return s.yield(force)
}

// lengths are the servos' at the pose that was last weighed, as far as they can be setpoints.
func (s *statics) lengths() (setpoints []float64) {
	for _, servo := range s.servos {
		setpoints = append(setpoints, min(max(float64(mem.At(s.c.data.actuator_length, servo.output)), servo.low), servo.high))
	}
	return setpoints
}

// travel takes the mechanism from a pose toward the one in qpos, by its servos.
// It goes in stages, so that a closed loop stays assembled the same way round.
func (s *statics) travel(from []float64) {
	const stages = 4
	s.weigh()
	last := s.lengths()
	copy(s.qpos, from)
	s.weigh()
	first := s.lengths()
	for stage := 0; stage <= stages; stage++ {
		copy(s.setpoints, first)
		addScaled(s.setpoints, last, float64(stage)/stages)
		addScaled(s.setpoints, first, -float64(stage)/stages)
		if !s.settle() || slices.Equal(first, last) {
			return
		}
	}
}

// strains lists those of the pose that was last weighed.
//
// MuJoCo's constraints are soft, so servos could reach further by forcing a limit or by fighting over an equality.
// Only as much give is allowed as the springs on the joints without a servo could cause.
func (s *statics) strains() (strains []strain) {
	const leverage, immovable = 4, 1e-9
	d, preload := s.c.data, 0.0
	for i, dof := range s.dofs {
		isServoed := func(v servoAxis) bool { return s.model.Actuators.Items[v.actuator].Joint == s.model.JointOfDof(dof) }
		if s.servos != nil && !slices.ContainsFunc(s.servos, isServoed) {
			preload += math.Abs(s.load[i])
		}
	}
	for line := range int(d.nefc) {
		slope := s.gather(d.efc_J, d.efc_J_rownnz, d.efc_J_rowadr, d.efc_J_colind, line)
		lever, softness := largestSize(slope), mem.Row(d.efc_KBIP, 4, line)
		stiffness := float64(mem.At(d.efc_D, line)) * softness[0] * softness[2] * lever
		give, allowed := float64(mem.At(d.efc_pos, line)-mem.At(d.efc_margin, line)), leverage*preload/stiffness
		if lever > immovable && math.Abs(give) >= allowed {
			strains = append(strains, newStrain(give-math.Copysign(allowed, give), slope, -1))
		}
	}
	for i, servo := range s.servos {
		limits, pull := mem.Limit(s.model.c.actuator_forcelimited, s.model.c.actuator_forcerange, servo.actuator), s.pull(i, d)
		if limits != nil && (pull < limits[0] || pull > limits[1]) {
			excess := (pull - min(max(pull, limits[0]), limits[1])) / servo.restingGain()
			strains = append(strains, newStrain(-excess, slices.Clone(s.moments[i]), i))
		}
	}
	return strains
}
