package mujoco

// #include "shim.h"
import "C"

import (
	"fmt"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// Instability is a joint whose gains make the integrator unstable at the model's timestep.
type Instability struct {
	Joint int
	// Cause says which gain is too large, and Cure what to change.
	Cause, Cure string
}

// jointGains is what acts on one hinge or slide, in the joint's own units.
type jointGains struct {
	inertia, stiffness            float64
	jointDamping, actuatorDamping float64
}

// dampingUnder divides the damping into what an integrator treats implicitly, which steadies it, and the rest.
func (g jointGains) dampingUnder(integrator C.int) (implicit, explicit float64) {
	switch integrator {
	case C.mjINT_EULER:
		return g.jointDamping, g.actuatorDamping
	case C.mjINT_RK4:
		return 0, g.jointDamping + g.actuatorDamping
	}
	return g.jointDamping + g.actuatorDamping, 0
}

// excess is above 1 if the integrator makes the joint's swing grow.
func (g jointGains) excess(integrator C.int, timestep float64) float64 {
	limit := 4.0
	if integrator == C.mjINT_RK4 {
		limit = 8
	}
	implicit, explicit := g.dampingUnder(integrator)
	demanded := g.stiffness*timestep*timestep + math.Sqrt(limit)*explicit*timestep
	return demanded / (limit*g.inertia + 2*implicit*timestep)
}

func (g jointGains) criticalDamping() float64 { return 2 * math.Sqrt(g.stiffness*g.inertia) }

// swingsFreely reports whether a spring drives the joint and next to nothing damps it.
// In a chain of such joints the integrator's errors add energy at any timestep.
func (g jointGains) swingsFreely() bool {
	return g.jointDamping+g.actuatorDamping < g.criticalDamping()/100
}

// Instability finds the joint that is furthest past the stable limit in the model's own pose, or nil.
func (m *Model) Instability() *Instability {
	if m.c.opt.integrator > C.mjINT_IMPLICITFAST {
		return nil // its limit is not known
	}
	gains := m.jointGains()
	worst, worstExcess := -1, 1.0
	for joint, g := range gains {
		if excess := g.excess(m.c.opt.integrator, m.Timestep); g.inertia > 0 && excess > worstExcess {
			worst, worstExcess = joint, excess
		}
	}
	if worst < 0 {
		return nil
	}
	g, name := gains[worst], m.Joints.Names[worst]
	_, explicit := g.dampingUnder(m.c.opt.integrator)
	if explicit > 0 && g.excess(C.mjINT_IMPLICITFAST, m.Timestep) < 1 {
		cause := fmt.Sprintf("joint %q has too much damping for %s (damping or kv %.3g on an inertia of %.3g)",
			name, m.Integrator, explicit, g.inertia)
		return &Instability{worst, cause, `Use <option integrator="implicitfast"/>, a lower kv, or a smaller timestep`}
	}
	cause := fmt.Sprintf("joint %q is too stiff for the timestep (stiffness or kp %.3g on an inertia of %.3g)",
		name, g.stiffness, g.inertia)
	return &Instability{worst, cause, m.cureStiffness(g)}
}

// cureStiffness gives values that leave a margin of two or more.
func (m *Model) cureStiffness(g jointGains) string {
	_, explicit := g.dampingUnder(m.c.opt.integrator)
	timestep := min(math.Sqrt(g.inertia/g.stiffness), g.inertia/(2*explicit))
	if m.c.opt.integrator == C.mjINT_RK4 {
		return fmt.Sprintf("Use a timestep of at most %.2g, a lower kp or stiffness, or give the joint armature", timestep)
	}
	damping := max(g.criticalDamping(), g.stiffness*m.Timestep+2*explicit)
	if g.swingsFreely() {
		return fmt.Sprintf("Give the joint a damping of about %.2g. "+
			"Nothing damps it now, so a smaller timestep alone may only put off the failure", damping)
	}
	return fmt.Sprintf("Use a timestep of at most %.2g, or give the joint a damping of about %.2g", timestep, damping)
}

// dampingAdvice is a sentence about the fastest joint that swings freely, or empty if there is none.
func (m *Model) dampingAdvice() (advice string) {
	fastest := 0.0
	for joint, g := range m.jointGains() {
		if g.swingsFreely() && g.stiffness/g.inertia > fastest {
			fastest = g.stiffness / g.inertia
			advice = fmt.Sprintf(". Nothing damps the spring or servo on joint %q: try a damping of about %.2g there",
				m.Joints.Names[joint], g.criticalDamping())
		}
	}
	return advice
}

// jointGains is by joint. Those that are no hinge or slide have no inertia.
func (m *Model) jointGains() []jointGains {
	c := m.c
	gains := make([]jointGains, c.njnt)
	for id, joint := range m.Joints.Items {
		if weight := float64(mem.At(c.dof_invweight0, joint.DofAdr)); joint.Scalar() && weight > 0 {
			gains[id] = jointGains{
				inertia:      1 / weight,
				stiffness:    float64(mem.At(c.jnt_stiffness, id)),
				jointDamping: float64(mem.At(c.dof_damping, joint.DofAdr)),
			}
		}
	}
	for id, actuator := range m.Actuators.Items {
		// A force limit keeps a servo from blowing up.
		if actuator.Joint < 0 || mem.At(c.actuator_biastype, id) != C.mjBIAS_AFFINE || mem.At(c.actuator_forcelimited, id) {
			continue
		}
		gear, bias := mem.Row(c.actuator_gear, 6, actuator.ForceAdr)[0], mem.Row(c.actuator_biasprm, C.mjNBIAS, id)
		gains[actuator.Joint].stiffness -= gear * gear * bias[1]
		gains[actuator.Joint].actuatorDamping -= gear * gear * bias[2]
	}
	return gains
}
