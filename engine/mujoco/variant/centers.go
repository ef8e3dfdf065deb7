package variant

// #include "variant.h"
import "C"

import "github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"

// HasStrayCenter reports whether a body has no mass of its own, and MuJoCo puts its centre of mass off its origin.
// The compiler copies such a body's pos to its ipos, so the centre lies at twice the body's offset from its parent.
func (m *Model) HasStrayCenter(body int) bool {
	isOffOrigin := [3]float64(mem.Row(m.c.body_ipos, 3, body)) != [3]float64{}
	return isOffOrigin && (mem.At(m.c.body_mass, body) == 0 || m.owesMassToBound(body))
}

// HasStraySubtreeCenter is HasStrayCenter for a body whose descendants have no mass.
func (m *Model) HasStraySubtreeCenter(body int) bool {
	return mem.At(m.c.body_subtreemass, body) == mem.At(m.c.body_mass, body) && m.HasStrayCenter(body)
}

// owesMassToBound reports whether all of a body's mass comes from the compiler's boundmass.
func (m *Model) owesMassToBound(body int) bool {
	// Such a body has one moment about every axis. Asking that first spares most models the cost of opening the source.
	if moments := mem.Row(m.c.body_inertia, 3, body); moments[0] != moments[1] || moments[1] != moments[2] {
		return false
	}
	source := m.opened()
	return source != nil && !bool(source.spec.c.compiler.fusestatic) && m.inertial(body).mass == 0
}
