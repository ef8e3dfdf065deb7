package variant

// #include "variant.h"
import "C"

import "github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"

var flexFields = append([]*Field{
	stored(Field{Kind: "flex", Name: "stiffness", lacks: lacksFlexStiffness,
		written: writtenFlexStiffness, edit: editFlexStiffness, check: checkFlexStiffness}, 1,
		func(c *C.mjModel) *C.mjtNum { return c.flex_edgestiffness }),
	{Kind: "flex", Name: "damping", read: flexDamping, edit: editFlexDamping, check: notNegative},
	stored(Field{Kind: "flex", Name: "friction", Partial: true, check: notNegative, doubt: doubtContact}, 3,
		func(c *C.mjModel) *C.mjtNum { return c.flex_friction }),
}, solverFields("flex", doubtContact,
	func(c *C.mjModel) *C.mjtNum { return c.flex_solref }, func(c *C.mjModel) *C.mjtNum { return c.flex_solimp })...)

// A flex's stiffness and damping are those of its <elasticity> if it has a Young's modulus, and otherwise those of its <edge>.

func (m *Model) isElastic(flex int) bool { return m.opened() != nil && m.opened().young[flex] > 0 }

func lacksFlexStiffness(m *Model, id int) error {
	return unless(m.isElastic(id) || mem.At(m.c.flex_dim, id) == 1,
		"it has no Young's modulus, and only a flex of dimension 1 has an edge stiffness")
}

func writtenFlexStiffness(m *Model, id int) []float64 {
	switch {
	case !m.isElastic(id):
		return mem.Row(m.c.flex_edgestiffness, 1, id)
	case m.written != nil:
		return m.written.young[id : id+1]
	}
	return m.opened().young[id : id+1]
}

func checkFlexStiffness(m *Model, id int, values []float64) error {
	if m.isElastic(id) {
		return positive(m, id, values)
	}
	return notNegative(m, id, values)
}

func editFlexStiffness(d *draft, e Edit) {
	if flex := C.mjs_asFlex(d.element(e)); flex.young > 0 {
		e.copyTo(&flex.young)
		d.written.young[e.ID] = e.Values[0]
	} else {
		e.copyTo(&flex.edgestiffness)
	}
}

func flexDamping(m *Model, id int) []float64 {
	if m.isElastic(id) {
		return mem.Row(m.c.flex_damping, 1, id)
	}
	return mem.Row(m.c.flex_edgedamping, 1, id)
}

func editFlexDamping(d *draft, e Edit) {
	if flex := C.mjs_asFlex(d.element(e)); flex.young > 0 {
		e.copyTo(&flex.damping)
	} else {
		e.copyTo(&flex.edgedamping)
	}
}
