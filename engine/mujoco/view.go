package mujoco

/*
#cgo noescape mj_contactForce
#cgo nocallback mj_contactForce
#include "shim.h"
*/
import "C"

import (
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// View reads derived values of one state. It is valid until the simulation changes.
type View struct{ sim *Sim }

// Observe computes the derived values of the current state, which it does not change.
// Sleeping bodies are seen as if awake.
func (s *Sim) Observe() (View, error) { return View{s}, s.failure(C.shim_observe(s.c)) }

// SensorData holds every sensor's reading.
func (v View) SensorData() []float64 {
	return mem.Reals(v.sim.c.view.sensordata, v.sim.c.model.nsensordata)
}

// Pose is a body's position and orientation in the world.
func (v View) Pose(body int) (pos, quat []float64) {
	return mem.Row(v.sim.c.view.xpos, 3, body), mem.Row(v.sim.c.view.xquat, 4, body)
}

// Contact is one contact. Sides names its two geoms or flexes, and Bodies has their bodies' ids, or -1 for a flex.
type Contact struct {
	Sides             [2]string
	Bodies            [2]int
	Pos               [3]float64
	Dist, NormalForce float64
}

// Contacts lists every contact.
func (v View) Contacts() []Contact {
	model, data := v.sim.Model, v.sim.c.view
	contacts := make([]Contact, data.ncon)
	for i := range contacts {
		c := &unsafe.Slice(data.contact, data.ncon)[i]
		var local [6]C.mjtNum
		C.mj_contactForce(&v.sim.c.model, data, C.int(i), &local[0])
		contacts[i] = Contact{Pos: [3]float64(mem.Reals(&c.pos[0], 3)), Dist: float64(c.dist), NormalForce: float64(local[0])}
		for side, geom := range c.geom {
			if geom >= 0 {
				contacts[i].Sides[side] = model.Geoms.Names[geom]
				contacts[i].Bodies[side] = model.Geoms.Items[geom].Body
			} else {
				contacts[i].Bodies[side] = -1
				contacts[i].Sides[side] = model.Flexes.Names[c.flex[side]]
			}
		}
	}
	return contacts
}
