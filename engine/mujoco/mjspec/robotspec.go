package mjspec

// #include "spec.h"
import "C"

// This file has the edits that give a parsed URDF the limits that its text means.

func (s *Spec) joint(name string) *C.mjsJoint {
	return C.mjs_asJoint(C.mjs_findElement(s.c, C.mjOBJ_JOINT, cString(name)))
}

// Lock holds a hinge or a slide at position, about as firmly as a gear. A wider range frees it.
func (s *Spec) Lock(name string, position float64) {
	// MuJoCo takes an empty range for none. Within the margin both limits act at once, so the joint does not rattle.
	const play, margin = 1e-9, 1e-5
	joint := s.joint(name)
	joint._range = [2]C.double{C.double(position - play), C.double(position + play)}
	joint.margin = margin
	joint.solref_limit[0] = 2.5 * s.c.option.timestep
	joint.solimp_limit[0], joint.solimp_limit[1] = 0.999, 0.999
}

// CopyEffort gives a joint another's limit on the force of actuators.
func (s *Spec) CopyEffort(to, from string) { s.joint(to).actfrcrange = s.joint(from).actfrcrange }

// LeaveLimitsToActuator is for a joint with an actuator from AddServo or AddMotor. It leaves each limit
// in one place, so that changing it has an effect: the force's in the actuator, and the position's in the joint.
func (s *Spec) LeaveLimitsToActuator(name string) {
	joint := s.joint(name)
	joint.actfrclimited = C.mjLIMITED_FALSE
	servo := C.mjs_asActuator(C.mjs_findElement(s.c, C.mjOBJ_ACTUATOR, cString(name)))
	// MuJoCo inherits a range by its middle and its radius, which loses one end if the other stands for no limit.
	const widest = 1e6
	width := servo.ctrlrange[1] - servo.ctrlrange[0]
	if servo.biastype == C.mjBIAS_AFFINE && width > 0 && width < widest {
		servo.biasprm[1] = -servo.gainprm[0] // by this MuJoCo knows a position servo
		servo.inheritrange, servo.ctrlrange = 1, [2]C.double{}
	}
}
