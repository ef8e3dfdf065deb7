package mujoco

// #include "shim.h"
import "C"

var flexFields = append([]*Field{
	{Kind: "flex", Name: "stiffness", lacks: lacksFlexStiffness, read: readFlexStiffness,
		write: writeFlexStiffness, check: checkFlexStiffness},
	{Kind: "flex", Name: "damping", read: flexDamping, check: notNegative,
		write: func(m *Model, id int, values []float64) { copy(flexDamping(m, id), values) }},
	stored(Field{Kind: "flex", Name: "friction", Partial: true, Direct: true, check: notNegative, doubt: doubtContact}, 3,
		func(c *C.mjModel) *C.mjtNum { return c.flex_friction }),
}, solverFields("flex", doubtContact,
	func(c *C.mjModel) *C.mjtNum { return c.flex_solref }, func(c *C.mjModel) *C.mjtNum { return c.flex_solimp })...)

// A flex's stiffness and damping are those of its <elasticity> if it has a Young's modulus, and otherwise those of its <edge>.

func (m *Model) isElastic(flex int) bool { return m.authored.Young[flex] > 0 }

func lacksFlexStiffness(m *Model, id int) error {
	if m.isElastic(id) {
		return unless(at(m.c.flex_interp, id) == 0, "the stiffness of an interpolated flex can only be changed in its XML")
	}
	return unless(at(m.c.flex_dim, id) == 1, "it has no Young's modulus, and only a flex of dimension 1 has an edge stiffness")
}

func readFlexStiffness(m *Model, id int) []float64 {
	if m.isElastic(id) {
		return []float64{m.authored.Young[id]}
	}
	return row(m.c.flex_edgestiffness, 1, id)
}

func checkFlexStiffness(m *Model, id int, values []float64) error {
	if m.isElastic(id) {
		return positive(m, id, values)
	}
	return notNegative(m, id, values)
}

func writeFlexStiffness(m *Model, id int, values []float64) {
	c := m.c
	if !m.isElastic(id) {
		copy(row(c.flex_edgestiffness, 1, id), values)
		return
	}
	scale := func(all []float64, addresses []int32) {
		for _, next := range addresses[id+1:] {
			if next >= 0 {
				all = all[:next]
				break
			}
		}
		for i := int(addresses[id]); i >= 0 && i < len(all); i++ {
			all[i] *= values[0] / m.authored.Young[id]
		}
	}
	scale(reals(c.flex_stiffness, int(c.nflexstiffness)), ints(c.flex_stiffnessadr, c.nflex))
	scale(reals(c.flex_bending, int(c.nflexbending)), ints(c.flex_bendingadr, c.nflex))
	m.authored.Young[id] = values[0]
}

func flexDamping(m *Model, id int) []float64 {
	if m.isElastic(id) {
		return row(m.c.flex_damping, 1, id)
	}
	return row(m.c.flex_edgedamping, 1, id)
}
