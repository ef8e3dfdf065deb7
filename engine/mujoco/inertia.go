package mujoco

// #include "shim.h"
import "C"

import "github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"

// HasStrayCenter reports whether a body has no mass, and MuJoCo puts its centre of mass off its origin.
// The compiler copies such a body's pos to its ipos, so the centre lies at twice the body's offset from its parent.
func (m *Model) HasStrayCenter(body int) bool {
	return mem.At(m.c.body_mass, body) == 0 && [3]float64(mem.Row(m.c.body_ipos, 3, body)) != [3]float64{}
}

// HasStraySubtreeCenter is HasStrayCenter for a body whose descendants have no mass either.
func (m *Model) HasStraySubtreeCenter(body int) bool {
	return m.HasStrayCenter(body) && mem.At(m.c.body_subtreemass, body) == 0
}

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
