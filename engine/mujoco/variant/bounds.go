package variant

// #include "variant.h"
import "C"

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// This file keeps the volumes by which MuJoCo rules out contacts around geoms that have moved or grown.
// A variant keeps the original's trees of boxes, since those of its meshes are in the same arrays.
// Runs under version 2 of the rules replay through this file too.

func (m *Model) geomsOf(body int) (first, end int) {
	first = int(mem.At(m.c.body_geomadr, body))
	return first, first + int(mem.At(m.c.body_geomnum, body))
}

// boundBody fits a body's margin, and its tree of bounding boxes, to its geoms.
func (m *Model) boundBody(body int) {
	c, base := m.c, m.base.c
	margin := 0.0
	moved := poseAt(c.body_ipos, c.body_iquat, body) != poseAt(base.body_ipos, base.body_iquat, body)
	for geom, end := m.geomsOf(body); geom < end; geom++ {
		margin = max(margin, float64(mem.At(c.geom_margin, geom)+mem.At(c.geom_gap, geom)))
		grown := !slices.Equal(mem.Row(c.geom_aabb, 6, geom), mem.Row(base.geom_aabb, 6, geom))
		moved = moved || grown || m.geomPose(geom) != m.base.geomPose(geom)
	}
	mem.Row(c.body_margin, 1, body)[0] = margin
	if !moved || mem.At(c.body_bvhadr, body) < 0 {
		return
	}
	if c.bvh_aabb == base.bvh_aabb {
		m.ownBoxes()
	}
	m.fitNode(int(mem.At(c.body_bvhadr, body)), 0, poseAt(c.body_ipos, c.body_iquat, body).inverse())
}

// ownBoxes gives a variant its own array of the trees' boxes. The meshes' boxes, which follow the bodies',
// can be megabytes. Unless the physics reads them, their part is left untouched, and so takes no memory.
func (m *Model) ownBoxes() {
	c, nodes := m.c, 0
	for body, root := range mem.Ints(c.body_bvhadr, c.nbody) {
		nodes = max(nodes, int(root)+int(mem.At(c.body_bvhnum, body)))
	}
	c.bvh_aabb = (*C.mjtNum)(C.malloc(C.size_t(6 * c.nbvhstatic * C.sizeof_mjtNum)))
	m.boxesCopied = copy(mem.Reals(c.bvh_aabb, 6*nodes), mem.Reals(m.base.c.bvh_aabb, 6*nodes))
	castsRays := slices.ContainsFunc(m.Sensors.Items, func(s mujoco.Sensor) bool { return s.Type == "rangefinder" })
	hasSDF := slices.ContainsFunc(m.Geoms.Items, func(g mujoco.Geom) bool { return g.Type == "sdf" })
	if castsRays || hasSDF || c.nplugin > 0 {
		m.copyMeshBoxes()
	}
}

// copyMeshBoxes fills in what ownBoxes has left out, if anything.
func (m *Model) copyMeshBoxes() {
	if done, all := m.boxesCopied, 6*int(m.c.nbvhstatic); done > 0 {
		m.boxesCopied += copy(mem.Reals(m.c.bvh_aabb, all)[done:], mem.Reals(m.base.c.bvh_aabb, all)[done:])
	}
}

// box is aligned with the axes.
type box struct{ low, high [3]float64 }

func (b *box) include(point [3]float64) {
	for axis, value := range point {
		b.low[axis], b.high[axis] = min(b.low[axis], value), max(b.high[axis], value)
	}
}

// fitNode fits a node of the tree at root, and those below it. The boxes are in the body's inertial frame.
func (m *Model) fitNode(root, node int, toInertial pose) box {
	c, far := m.c, math.Inf(1)
	fitted := box{[3]float64{far, far, far}, [3]float64{-far, -far, -far}}
	if geom := int(mem.At(c.bvh_nodeid, root+node)); geom >= 0 {
		frame, own := toInertial.then(m.geomPose(geom)), mem.Row(c.geom_aabb, 6, geom)
		for corner := range 8 {
			point := [3]float64(own)
			for axis := range point {
				point[axis] += math.Copysign(own[3+axis], float64(corner>>axis&1)-0.5)
			}
			fitted.include(frame.apply(point))
		}
	}
	for side := range 2 {
		if child := int(mem.At(c.bvh_child, 2*(root+node)+side)); child >= 0 {
			below := m.fitNode(root, child, toInertial)
			fitted.include(below.low)
			fitted.include(below.high)
		}
	}
	stored := mem.Row(c.bvh_aabb, 6, root+node)
	for axis := range 3 {
		stored[axis] = (fitted.high[axis] + fitted.low[axis]) / 2
		stored[3+axis] = max((fitted.high[axis]-fitted.low[axis])/2, mem.CompilerEpsilon)
	}
	return fitted
}
