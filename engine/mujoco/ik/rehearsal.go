package ik

// #include "kinematics.h"
import "C"

import (
	"math"
	"slices"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// MostSecondsToRest is how long a rehearsal waits for the frame to come to rest.
const MostSecondsToRest = 60

// confirm steps a copy of the simulation with the setpoints, and reports where the frame really ends.
// While that is off the goal and getting nearer, it searches on from there and steps again.
func (r *search) confirm(predicted *Reach) *Reach {
	const mostRounds, clearlyNearer = 16, 0.8
	var best *Reach
	for range mostRounds {
		if !r.rehearse(predicted.Ctrl, predicted.LooseJoints != nil) {
			predicted.Reached, predicted.IsRestless = false, true
			return predicted
		}
		for i, servo := range r.servos {
			r.statics.unexplained[i] += float64(mem.At(r.rehearsal.data.actuator_force, servo.output)) - r.statics.pull(i, r.rehearsal.data)
		}
		r.statics.weigh()
		found := r.outcome(r.compare())
		found.LooseJoints = predicted.LooseJoints
		if best != nil && !found.Reached && found.cost > clearlyNearer*best.cost {
			break
		}
		if best = found; best.Reached || r.work >= mostWork {
			break
		}
		predicted = r.solve()
	}
	return best
}

// rehearse steps from the simulation's present state with some inputs and no loads, until the frame is still.
// It leaves the mechanism's joints in qpos where they then are.
//
// Under dry friction a servo creeps to its setpoint for a long time, so that is left out unless a joint depends on it.
func (r *search) rehearse(inputs map[int][]float64, keepsFriction bool) (comesToRest bool) {
	// The frame is still once it has kept below stillSpeed, in m/s, for stillSeconds.
	const stillSpeed, stillSeconds, batch = 2e-7, 0.2, 8
	if r.rehearsal == nil {
		r.rehearsal = newScratch()
	}
	k, m := r.rehearsal, r.model
	if r.checkIn(k, C.shim_open_unloaded(k, r.solver.c)); r.err != nil {
		return false
	}
	if !keepsFriction {
		k.model.opt.disableflags |= C.mjDSBL_FRICTIONLOSS
	}
	if r.base >= 0 {
		k.model.dof_armature = r.anchorBase(k.data)
		defer C.free(unsafe.Pointer(k.model.dof_armature))
	}
	for id, values := range inputs {
		copy(mem.Reals(k.data.ctrl, m.NU)[m.Actuators.Items[id].CtrlAdr:], values)
	}
	interval, stillSince := batch*m.Timestep, largestSize(mem.Reals(m.c.actuator_delay, m.c.nactuator))
	miss, last := make([]float64, r.poseRows), make([]float64, r.poseRows)
	for time := interval; time < MostSecondsToRest && r.work < 2*mostWork; time += interval {
		r.work += batch * r.passWork()
		r.checkIn(k, C.shim_step_unloaded(k, batch))
		r.missOf(k.data, miss)
		addScaled(last, miss, -1)
		speed := largestSize(last) / interval
		switch copy(last, miss); {
		case r.err != nil || !(largestSize(mem.Reals(k.data.qvel, m.NV)) < C.mjMAXVAL):
			return false
		case speed > stillSpeed:
			stillSince = max(stillSince, time)
		case time > stillSince+stillSeconds:
			r.copyPositions(m, r.qpos, mem.Reals(k.data.qpos, m.NQ))
			return true
		}
	}
	return false
}

// anchorBase stops the floating base in d, and returns armatures under which nothing moves it. The caller frees them.
func (r *search) anchorBase(d *C.mjData) *C.mjtNum {
	const immense = 1e12
	m, first := r.model, r.model.Joints.Items[r.base].DofAdr
	armatures := mem.Reals((*C.mjtNum)(C.calloc(C.size_t(m.NV), C.sizeof_mjtNum)), m.NV)
	copy(armatures, mem.Reals(m.c.dof_armature, m.NV))
	copy(armatures[first:], slices.Repeat([]float64{immense}, 6))
	clear(mem.Reals(d.qvel, m.NV)[first:][:6])
	return firstReal(armatures)
}

// looseJoints lists those that move the frame, and that no servo, spring or constraint holds at qpos.
func (r *search) looseJoints() (joints []int) {
	// A dof that only the drag holds gives way to a force of that size by about 1.
	const gives, movesFrame = 0.02, 1e-3
	if !r.statics.factorStiffness() {
		return nil
	}
	step := newDescentStep(r)
	step.linearise()
	for i, dof := range r.dofs {
		force := make([]float64, len(r.dofs))
		force[i] = r.statics.drag[i]
		shift := r.statics.yield(force)
		if math.Abs(shift[i]) > gives && largestSize(step.effectOf(shift)[:r.poseRows]) > movesFrame {
			joints = append(joints, r.model.JointOfDof(dof))
		}
	}
	return slices.Compact(joints)
}

// Disproves reports whether a solution that ReachByGeometry called reached is clearly not: with its Ctrl the frame
// comes to rest elsewhere, or if there are no servos, its Qpos breaks a constraint.
func (s *Solver) Disproves(goal Goal, claimed *Reach) (bool, error) {
	const clearly = 10 * ReachedDistance
	k := s.mechanismOf(goal.Body)
	isWithinLimits := !slices.ContainsFunc(k.joints, func(id int) bool {
		low, high := k.limits(s.model, id)
		position := claimed.Qpos[s.model.Joints.Items[id].QposAdr]
		return position < low-clearly || position > high+clearly
	})
	if k.isPlain && isWithinLimits && len(claimed.Ctrl) == len(k.servos) {
		return false, nil
	}
	k.isPlain = false
	r, err := s.newSearch(goal, k)
	if err != nil {
		return false, err
	}
	defer r.close()
	copy(r.qpos, claimed.Qpos)
	if k.servos != nil && !r.rehearse(claimed.Ctrl, false) {
		return false, r.err
	}
	r.statics.weigh()
	r.compare()
	if k.servos != nil {
		r.miss = r.miss[:r.poseRows]
	}
	return mem.SumOfSquares(r.miss) > clearly*clearly, r.err
}

// IsSurelyReachedByGeometry reports whether Disproves is false for every goal of a body, under the present equalities and controls.
func (s *Solver) IsSurelyReachedByGeometry(body int) bool {
	m, k := s.model, s.mechanismOf(body)
	return k.isPlain && !slices.ContainsFunc(k.servos, func(v servoAxis) bool {
		_, isAffine := m.affineServo(v.actuator)
		joint := m.Actuators.Items[v.actuator].Joint
		low, high := rangeOf(m.Joints.Items[joint])
		return !isAffine || k.narrowed[joint] != [2]float64{low, high}
	})
}
