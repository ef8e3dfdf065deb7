package mjspec

// #include "spec.h"
import "C"

import (
	"math"
	"unsafe"
)

// TurnedInertia is a tensor in other axes than its body's. A spec cannot hold one, so the body gets its principal moments.
type TurnedInertia struct {
	Quat [4]float64
	// Tensor is xx, yy, zz, xy, xz and yz.
	Tensor [6]float64
}

// TurnInertia says that a body's full inertia is written in axes that are turned by roll, pitch and yaw.
func (s *Spec) TurnInertia(name string, rpy [3]float64) {
	body := s.body(name)
	if math.IsNaN(float64(body.fullinertia[0])) {
		return
	}
	var turned TurnedInertia
	for i, value := range body.fullinertia {
		turned.Tensor[i] = float64(value)
	}
	C.mju_euler2Quat((*C.mjtNum)(&turned.Quat[0]), (*C.mjtNum)(&rpy[0]), cString("XYZ"))
	turned.GiveTo(unsafe.Pointer(body))
	s.noteTurned(name, turned)
}

func (s *Spec) noteTurned(body string, turned TurnedInertia) {
	if s.turned == nil {
		s.turned = map[string]TurnedInertia{}
	}
	s.turned[body] = turned
}

// Turned gives a body's inertia as it was written, if TurnInertia has replaced it. A copy of a spec does not know.
func (s *Spec) Turned(body string) (turned TurnedInertia, isTurned bool) {
	turned, isTurned = s.turned[body]
	return turned, isTurned
}

// GiveTo writes the principal moments and axes into an mjsBody.
func (t TurnedInertia) GiveTo(mjsBody unsafe.Pointer) {
	body := (*C.mjsBody)(mjsBody)
	var full [6]C.double
	for i, value := range t.Tensor {
		full[i] = C.double(value)
	}
	for i, value := range t.Quat {
		body.iquat[i] = C.double(value)
	}
	body.fullinertia[0], body.inertia = C.double(math.NaN()), [3]C.double(full[:3])
	if [3]C.double(full[3:]) == [3]C.double{} {
		return
	}
	tensor := [9]C.double{full[0], full[3], full[4], full[3], full[1], full[5], full[4], full[5], full[2]}
	var axes [9]C.double
	var principal [4]C.double
	C.mju_eig3(&body.inertia[0], &axes[0], &principal[0], &tensor[0])
	C.mju_mulQuat(&body.iquat[0], &body.iquat[0], &principal[0])
}
