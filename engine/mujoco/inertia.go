package mujoco

// #include "shim.h"
import "C"

import "github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"

// InertiaTensor is a body's inertia about its centre of mass, in the body's own axes, row by row.
func (m *Model) InertiaTensor(body int) (tensor [9]float64) {
	var axes [9]float64
	C.mju_quat2Mat(firstReal(axes[:]), firstReal(mem.Row(m.c.body_iquat, 4, body)))
	for i := range tensor {
		for axis, moment := range mem.Row(m.c.body_inertia, 3, body) {
			tensor[i] += axes[i/3*3+axis] * moment * axes[i%3*3+axis]
		}
	}
	return tensor
}
