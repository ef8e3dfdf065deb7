package mujoco

// #include "shim.h"
import "C"

import "fmt"

// Failure means that MuJoCo could not go on, or would have gone on with wrong numbers.
type Failure struct {
	// Cause says what happened, and Cure what usually helps.
	Cause, Cure string
}

func (f *Failure) Error() string { return f.Cause + ". " + f.Cure }

const (
	cureInstability = "Use smaller controls or forces, a smaller timestep or an implicit integrator, or reset"
	cureMemory      = `Give the model more with <size memory="100M"/>, or fewer contacts`
)

func (s *Sim) failure(status C.int) error {
	switch status {
	case C.SHIM_OK:
		return nil
	case C.SHIM_FATAL:
		return &Failure{"MuJoCo stopped with an error: " + (*message)(&s.c.message).String(),
			"Check the state that was set and the model; if memory ran out, raise <size memory>"}
	case C.SHIM_UNMEASURABLE:
		return &Failure{"the body touches a flex through passive contact, whose force MuJoCo does not report",
			`Set passive="false" on the flex's <contact> to measure it`}
	}
	index, when := int(s.c.warning_info), fmt.Sprintf(" at time %.6g", *s.Time())
	switch s.c.warning {
	case C.mjWARN_CONTACTFULL, C.mjWARN_CNSTRFULL:
		return &Failure{"MuJoCo ran out of memory for contacts" + when + " and would have dropped some", cureMemory}
	case C.mjWARN_BADCTRL:
		return &Failure{fmt.Sprintf("ctrl[%d] is too large, and MuJoCo would have zeroed every control", index), "Keep controls below 1e10"}
	case C.mjWARN_BADQPOS:
		return &Failure{fmt.Sprintf("the simulation diverged%s: qpos[%d] is huge or not a number", when, index), cureInstability}
	case C.mjWARN_BADQVEL:
		return &Failure{fmt.Sprintf("the simulation diverged%s: qvel[%d] is huge or not a number", when, index), cureInstability}
	default:
		return &Failure{fmt.Sprintf("the simulation diverged%s: qacc[%d] is huge or not a number", when, index), cureInstability}
	}
}
