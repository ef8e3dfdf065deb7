package mujoco

// #include "shim.h"
import "C"

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// AddHeldParts adds to a group of bodies each free body, with its descendants, that one of the
// active welds or connects holds to the group, directly or through another such body.
func (m *Model) AddHeldParts(group BodyMask, active []bool) {
	// A body of the group's own trees is no separate part.
	taken := map[int]bool{}
	for body, inside := range group {
		if inside != 0 {
			taken[m.freeRoot(body)] = true
		}
	}
	for grew := true; grew; {
		grew = false
		for id, equality := range m.Equalities.Items {
			for side := 0; active[id] && equality.HoldsBodies() && side < 2; side++ {
				part := m.freeRoot(equality.Bodies[1-side])
				if group[equality.Bodies[side]] == 0 || part < 0 || taken[part] {
					continue
				}
				for body, inside := range m.Subtree(part) {
					group[body] |= inside
				}
				taken[part], grew = true, true
			}
		}
	}
}

// freeRoot is the body with a free joint that carries this one, or -1.
func (m *Model) freeRoot(body int) int {
	for ; body != 0; body = m.Bodies.Items[body].Parent {
		if joint := mem.At(m.c.body_jntadr, body); joint >= 0 && mem.At(m.c.jnt_type, int(joint)) == C.mjJNT_FREE {
			return body
		}
	}
	return -1
}

// PassesThrough lists the geoms outside a group that one inside would collide with, if it were not
// that forces can move neither, and one of the two is on a mocap body.
func (m *Model) PassesThrough(group BodyMask) (geoms []int) {
	onMocap := func(body int) bool { return mem.At(m.c.body_mocapid, int(mem.At(m.c.body_rootid, body))) >= 0 }
	var unmoved []int
	for geom, item := range m.Geoms.Items {
		if group[item.Body] != 0 && !m.Moves(item.Body) {
			unmoved = append(unmoved, geom)
		}
	}
	for other, item := range m.Geoms.Items {
		if group[item.Body] != 0 || m.Moves(item.Body) {
			continue
		}
		for _, geom := range unmoved {
			driven := onMocap(item.Body) || onMocap(m.Geoms.Items[geom].Body)
			if driven && m.geomFilter(geom).matches(m.geomFilter(other)) {
				geoms = append(geoms, other)
				break
			}
		}
	}
	return geoms
}

// FeelsForces reports whether a force on a body can move it, or show in a force or torque sensor.
func (m *Model) FeelsForces(body int) bool {
	gauges := func(sensor Sensor) bool { return sensor.Type == "force" || sensor.Type == "torque" }
	return m.Moves(body) || body != 0 && slices.ContainsFunc(m.Sensors.Items, gauges)
}
