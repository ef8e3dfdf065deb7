package mujoco

// #include "shim.h"
import "C"

import (
	"fmt"
	"math"
)

// Instability is a joint whose gains make the integrator unstable at the model's timestep.
type Instability struct {
	Joint string
	// Cause says which gain is too large, and Cure what to change.
	Cause, Cure string
}

// jointGains is what acts on one hinge or slide, in the joint's own units.
type jointGains struct {
	inertia, stiffness float64
	// Under Euler the joint's own damping is integrated implicitly, and its actuators' is not.
	jointDamping, actuatorDamping float64
}

// Instability finds the joint that is furthest past the stable limit in the model's own pose, or nil.
func (s *Sim) Instability() *Instability {
	m := &s.c.model
	timestep := float64(m.opt.timestep)
	var worst *Instability
	worstExcess := 1.0
	for id, gains := range s.jointGains() {
		name := s.Model.Joints.Names[id]
		implicit, explicit, limit := gains.jointDamping+gains.actuatorDamping, 0.0, 4.0
		switch m.opt.integrator {
		case C.mjINT_EULER:
			implicit, explicit = gains.jointDamping, gains.actuatorDamping
		case C.mjINT_RK4:
			implicit, explicit, limit = 0, gains.jointDamping+gains.actuatorDamping, 8
		}
		if gains.inertia == 0 {
			continue
		}
		allowed := limit*gains.inertia + 2*implicit*timestep
		byStiffness := gains.stiffness * timestep * timestep / allowed
		byDamping := math.Sqrt(limit) * explicit * timestep / allowed
		if byStiffness+byDamping <= worstExcess {
			continue
		}
		worstExcess = byStiffness + byDamping
		if byStiffness > 1 {
			worst = &Instability{name,
				fmt.Sprintf("joint %q is too stiff for the timestep (stiffness or kp %.3g on an inertia of %.3g)", name, gains.stiffness, gains.inertia),
				fmt.Sprintf("Use a timestep of at most %.2g, a lower kp or stiffness, or give the joint armature", math.Sqrt(gains.inertia/gains.stiffness))}
		} else {
			worst = &Instability{name,
				fmt.Sprintf("joint %q has too much damping for %s (damping or kv %.3g on an inertia of %.3g)", name, s.Model.Integrator, explicit, gains.inertia),
				`Use <option integrator="implicitfast"/>, a lower kv, or a smaller timestep`}
		}
	}
	return worst
}

// jointGains is by joint. Those that are no hinge or slide have no inertia.
func (s *Sim) jointGains() []jointGains {
	m := &s.c.model
	gains := make([]jointGains, m.njnt)
	for id, joint := range s.Model.Joints.Items {
		if weight := float64(at(m.dof_invweight0, joint.DofAdr)); joint.Scalar() && weight > 0 {
			gains[id] = jointGains{
				inertia: 1 / weight, stiffness: float64(at(m.jnt_stiffness, id)), jointDamping: float64(at(m.dof_damping, joint.DofAdr)),
			}
		}
	}
	for id, actuator := range s.Actual().Actuators.Items {
		// A force limit keeps a servo from blowing up.
		if actuator.Joint < 0 || at(m.actuator_biastype, id) != C.mjBIAS_AFFINE || at(m.actuator_forcelimited, id) {
			continue
		}
		gear, bias := row(m.actuator_gear, 6, actuator.ForceAdr)[0], row(m.actuator_biasprm, C.mjNBIAS, id)
		gains[actuator.Joint].stiffness -= gear * gear * bias[1]
		gains[actuator.Joint].actuatorDamping -= gear * gear * bias[2]
	}
	return gains
}
