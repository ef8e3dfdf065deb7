package mujoco

// #include "shim.h"
import "C"

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// This file answers, from the model alone, what MuJoCo's collision filters allow.

// Subtree marks a body and its descendants, one byte for each body.
func (m *Model) Subtree(body int) BodyMask {
	mask := make(BodyMask, len(m.Bodies.Items))
	mask[body] = 1
	for id := body + 1; id < len(mask); id++ {
		mask[id] = mask[m.Bodies.Items[id].Parent]
	}
	return mask
}

// CanTouch reports whether any contact can have exactly one side in the subtree.
func (m *Model) CanTouch(subtree BodyMask) bool {
	if m.c.opt.disableflags&(C.mjDSBL_CONTACT|C.mjDSBL_CONSTRAINT) != 0 {
		return false
	}
	inside := func(geom int) bool { return subtree[m.Geoms.Items[geom].Body] != 0 }
	for _, pair := range m.Pairs.Items {
		eitherMoves := m.Moves(m.Geoms.Items[pair.Geom1].Body) || m.Moves(m.Geoms.Items[pair.Geom2].Body)
		if eitherMoves && inside(pair.Geom1) != inside(pair.Geom2) {
			return true
		}
	}
	for geom := range m.Geoms.Items {
		for other := 0; inside(geom) && other < len(m.Geoms.Items); other++ {
			if !inside(other) && m.geomsCollide(geom, other) {
				return true
			}
		}
	}
	for flex := range m.Flexes.Items {
		if m.flexCanTouch(flex, subtree) {
			return true
		}
	}
	return false
}

// Moves reports whether forces can move a body. A contact between two that they cannot carries none.
func (m *Model) Moves(body int) bool { return mem.At(m.c.body_treeid, body) >= 0 }

func (m *Model) flexCanTouch(flex int, subtree BodyMask) bool {
	hasInside, hasOutside := m.flexSides(flex, subtree)
	filter := m.flexFilter(flex)
	for geom, item := range m.Geoms.Items {
		inside := subtree[item.Body] != 0
		if (inside && hasOutside || !inside && hasInside) && filter.matches(m.geomFilter(geom)) {
			return true
		}
	}
	for other := range m.Flexes.Items {
		if other == flex && !m.touchesItself(flex) {
			continue
		}
		if _, otherOutside := m.flexSides(other, subtree); hasInside && otherOutside && filter.matches(m.flexFilter(other)) {
			return true
		}
	}
	return false
}

// touchesItself finds flex_internal by its name, since MuJoCo 3.17 has no such field.
func (m *Model) touchesItself(flex int) bool {
	return mem.At(m.c.flex_selfcollide, flex) != C.mjFLEXSELF_NONE || m.CompiledValue("flex_internal", flex) == 1
}

// flexSides reports whether the flex has bodies inside the subtree, and outside it.
func (m *Model) flexSides(flex int, subtree BodyMask) (inside, outside bool) {
	c := m.c
	bodies := mem.Ints(c.flex_vertbodyid, c.nflexvert)[mem.At(c.flex_vertadr, flex):][:mem.At(c.flex_vertnum, flex)]
	if mem.At(c.flex_interp, flex) != 0 {
		bodies = mem.Ints(c.flex_nodebodyid, c.nflexnode)[mem.At(c.flex_nodeadr, flex):][:mem.At(c.flex_nodenum, flex)]
	}
	for _, body := range bodies {
		inside, outside = inside || subtree[body] != 0, outside || subtree[body] == 0
	}
	return inside, outside
}

type contactFilter struct{ contype, conaffinity C.int }

func (f contactFilter) matches(other contactFilter) bool {
	return f.contype&other.conaffinity != 0 || other.contype&f.conaffinity != 0
}

func (m *Model) geomFilter(geom int) contactFilter {
	return contactFilter{mem.At(m.c.geom_contype, geom), mem.At(m.c.geom_conaffinity, geom)}
}

func (m *Model) flexFilter(flex int) contactFilter {
	return contactFilter{mem.At(m.c.flex_contype, flex), mem.At(m.c.flex_conaffinity, flex)}
}

// geomsCollide reports whether two geoms are tested against each other without an explicit pair.
func (m *Model) geomsCollide(geom1, geom2 int) bool {
	c := m.c
	if !m.geomFilter(geom1).matches(m.geomFilter(geom2)) {
		return false
	}
	body1, body2 := m.Geoms.Items[geom1].Body, m.Geoms.Items[geom2].Body
	weld := func(body int) int { return int(mem.At(c.body_weldid, body)) }
	weld1, weld2 := weld(body1), weld(body2)
	if weld1 == weld2 || !m.Moves(body1) && !m.Moves(body2) {
		return false
	}
	related := weld1 == weld(m.Bodies.Items[weld2].Parent) || weld2 == weld(m.Bodies.Items[weld1].Parent)
	if related && weld1 != 0 && weld2 != 0 && c.opt.disableflags&C.mjDSBL_FILTERPARENT == 0 {
		return false
	}
	return !slices.Contains(mem.Ints(c.exclude_signature, c.nexclude), int32(min(body1, body2)<<16+max(body1, body2)))
}

// OverridesContacts reports whether every contact takes its parameters from the model's options.
func (m *Model) OverridesContacts() bool { return m.c.opt.enableflags&C.mjENBL_OVERRIDE != 0 }

// CrashesOnPassiveContact reports whether a flex has passive contacts under a dense Jacobian.
// MuJoCo then indexes memory by a list that only the sparse one fills.
func (m *Model) CrashesOnPassiveContact() bool {
	isPassive := func(passive int32) bool { return passive != 0 }
	return C.mj_isSparse(m.c) == 0 && slices.ContainsFunc(mem.Ints(m.c.flex_passive, m.c.nflex), isPassive)
}

// Partner is something that a geom can touch and whose parameters mix with its own.
type Partner struct {
	Name string
	// Geom is the partner's id, or -1 for a flex.
	Geom int
	// Outranks is positive if the partner has the higher priority, negative if the lower.
	Outranks int
	// Dim is the contact's dimensionality: 1 has no friction, 3 sliding, 4 torsional too, 6 rolling too.
	Dim      int
	Friction [3]float64
}

// Partners lists what geom can touch with its own friction in play, which leaves out explicit pairs.
func (m *Model) Partners(geom int) []Partner {
	c := m.c
	var partners []Partner
	add := func(name string, id int, priority, dim C.int, friction [3]float64) {
		partner := Partner{name, id, int(priority - mem.At(c.geom_priority, geom)), int(dim), friction}
		if own := int(mem.At(c.geom_condim, geom)); partner.Outranks < 0 || partner.Outranks == 0 && own > partner.Dim {
			partner.Dim = own
		}
		partners = append(partners, partner)
	}
	for other, item := range m.Geoms.Items {
		paired := func(p Pair) bool { return p.Geom1 == geom && p.Geom2 == other || p.Geom1 == other && p.Geom2 == geom }
		if m.geomsCollide(geom, other) && !slices.ContainsFunc(m.Pairs.Items, paired) {
			add(m.Geoms.Names[other], other, mem.At(c.geom_priority, other), mem.At(c.geom_condim, other), item.Friction)
		}
	}
	for flex, name := range m.Flexes.Names {
		if m.geomFilter(geom).matches(m.flexFilter(flex)) {
			add(name, -1, mem.At(c.flex_priority, flex), mem.At(c.flex_condim, flex), [3]float64(mem.Row(c.flex_friction, 3, flex)))
		}
	}
	return partners
}
