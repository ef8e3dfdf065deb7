package mujoco

// #include "shim.h"
import "C"

import (
	"fmt"
	"sort"
)

// Failure means that MuJoCo could not go on, or would have gone on with wrong numbers.
type Failure struct {
	// Cause says what happened, and Cure what usually helps.
	Cause, Cure string
}

func (f *Failure) Error() string { return f.Cause + ". " + f.Cure }

const cureMemory = `Give the model more with <size memory="100M"/>, or fewer contacts`

func (s *Sim) failure(status C.int) error {
	switch status {
	case C.SHIM_OK:
		return nil
	case C.SHIM_FATAL:
		return &Failure{"MuJoCo stopped with an error: " + (*message)(&s.c.message).String(),
			"Check the state that was set and the model; if memory ran out, raise <size memory>"}
	case C.SHIM_UNMEASURABLE:
		return &Failure{"the body touches a flex through passive contact or under the flag ipc, whose force MuJoCo does not report",
			`Set passive="false" on the flex's <contact>, and leave ipc off, to measure it`}
	}
	index, when := int(s.c.warning_info), fmt.Sprintf(" at time %.6g", *s.Time())
	switch s.c.warning {
	case C.mjWARN_CONTACTFULL, C.mjWARN_CNSTRFULL:
		return &Failure{"MuJoCo ran out of memory for contacts" + when + " and would have dropped some", cureMemory}
	case C.mjWARN_BADCTRL:
		cause := fmt.Sprintf("ctrl[%d] is too large, and MuJoCo would have zeroed every control", index)
		return &Failure{cause, "Keep controls below 1e10"}
	case C.mjWARN_BADQPOS:
		return s.divergence("position", s.Model.jointAt(index, func(j Joint) int { return j.QposAdr }))
	case C.mjWARN_BADQVEL:
		return s.divergence("velocity", s.Model.jointAt(index, func(j Joint) int { return j.DofAdr }))
	default:
		return s.divergence("acceleration", s.Model.jointAt(index, func(j Joint) int { return j.DofAdr }))
	}
}

// jointAt names the joint that has an index of qpos or of qvel.
func (m *Model) jointAt(index int, address func(Joint) int) string {
	after := sort.Search(len(m.Joints.Items), func(id int) bool { return address(m.Joints.Items[id]) > index })
	return m.Joints.Names[after-1]
}

func (s *Sim) divergence(quantity, joint string) *Failure {
	cause := fmt.Sprintf("the simulation diverged at time %.6g: the %s of joint %q is huge or not a number",
		*s.Time(), quantity, joint)
	if instability := s.Actual().Instability(); instability != nil {
		return &Failure{cause + ", since " + instability.Cause, instability.Cure}
	}
	return &Failure{cause, "Use smaller controls, forces or velocities, or a smaller timestep" + s.Actual().dampingAdvice()}
}
