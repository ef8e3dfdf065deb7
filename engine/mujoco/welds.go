package mujoco

// #include "shim.h"
import "C"

import (
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// AnchorWidth is how many numbers say how a weld holds its bodies: a point in the second body's
// frame, that point in the first's, and the second's orientation in the first's.
const AnchorWidth = 10

// weldDefinition is what the model says of a weld.
type weldDefinition struct {
	objectType, object1, object2 C.int
	anchor                       [AnchorWidth]float64
}

// EqualitiesActive says which equality constraints are on. After writing to it, call Invalidate.
func (s *Sim) EqualitiesActive() []bool {
	return unsafe.Slice((*bool)(s.c.data.eq_active), s.c.model.neq)
}

// AnchorAsItStands is the anchor under which a weld is satisfied by the present poses.
func (v View) AnchorAsItStands(weld int) (anchor [AnchorWidth]float64) {
	m, d := &v.sim.c.model, v.sim.c.view
	bodies := v.sim.Model.Equalities.Items[weld].Bodies
	local := mem.Row(m.eq_data, C.mjNEQDATA, weld)[:3]
	if mem.At(m.eq_objtype, weld) == C.mjOBJ_SITE {
		local = mem.Row(m.site_pos, 3, int(mem.At(m.eq_obj2id, weld)))
	}
	copy(anchor[:], local)
	var point [3]C.mjtNum
	var inverse [4]C.mjtNum
	C.mju_mulMatVec3(&point[0], firstReal(mem.Row(d.xmat, 9, bodies[1])), firstReal(local))
	C.mju_addTo3(&point[0], firstReal(mem.Row(d.xpos, 3, bodies[1])))
	C.mju_subFrom3(&point[0], firstReal(mem.Row(d.xpos, 3, bodies[0])))
	C.mju_mulMatTVec3(firstReal(anchor[3:]), firstReal(mem.Row(d.xmat, 9, bodies[0])), &point[0])
	C.mju_negQuat(&inverse[0], firstReal(mem.Row(d.xquat, 4, bodies[0])))
	C.mju_mulQuat(firstReal(anchor[6:]), &inverse[0], firstReal(mem.Row(d.xquat, 4, bodies[1])))
	return anchor
}

// Anchor is a weld's anchor, if SetAnchor has replaced the model's.
func (s *Sim) Anchor(weld int) (anchor []float64, replaced bool) {
	_, replaced = s.replacedWelds[weld]
	return mem.Row(s.c.model.eq_data, C.mjNEQDATA, weld)[:AnchorWidth], replaced
}

// SetAnchor makes a weld hold its bodies in another relative pose than the model's.
func (s *Sim) SetAnchor(weld int, anchor [AnchorWidth]float64) {
	m := &s.c.model
	if current, replaced := s.Anchor(weld); !replaced {
		s.replacedWelds[weld] = weldDefinition{
			mem.At(m.eq_objtype, weld), mem.At(m.eq_obj1id, weld), mem.At(m.eq_obj2id, weld), [AnchorWidth]float64(current),
		}
	}
	bodies := s.Model.Equalities.Items[weld].Bodies
	s.defineWeld(weld, weldDefinition{C.mjOBJ_BODY, C.int(bodies[0]), C.int(bodies[1]), anchor})
}

// ClearAnchor gives a weld back the model's anchor.
func (s *Sim) ClearAnchor(weld int) {
	if original, replaced := s.replacedWelds[weld]; replaced {
		s.defineWeld(weld, original)
		delete(s.replacedWelds, weld)
	}
}

// ClearAnchors gives every weld back the model's anchor.
func (s *Sim) ClearAnchors() {
	for weld := range s.replacedWelds {
		s.ClearAnchor(weld)
	}
}

func (s *Sim) defineWeld(weld int, definition weldDefinition) {
	m, count := &s.c.model, int(s.c.model.neq)
	own(s, &m.eq_objtype, count)[weld] = definition.objectType
	own(s, &m.eq_obj1id, count)[weld] = definition.object1
	own(s, &m.eq_obj2id, count)[weld] = definition.object2
	own(s, &m.eq_data, count*C.mjNEQDATA)
	copy(mem.Row(m.eq_data, C.mjNEQDATA, weld), definition.anchor[:])
	s.Invalidate()
}
