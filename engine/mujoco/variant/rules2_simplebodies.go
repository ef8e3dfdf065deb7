package variant

// #include "variant.h"
import "C"

import (
	"math"
	"slices"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// Frozen for version 2 of the rules: see rules2.go.
//
// MuJoCo calls a body simple if its part of the mass matrix is diagonal, and then stores only that diagonal.
// This file repeats the compiler's test, since moving a centre of mass can change the answer either way.

const (
	notSimple C.mjtByte = iota
	simple
	simpleSlider
)

// frameEpsilon is how far two frames may differ for MuJoCo to take them as one.
const frameEpsilon = 1e-6

// findSimpleBodies brings body_simple and dof_simplenum up to date, and reports whether the latter changed.
func (m *Model) findSimpleBodies() bool {
	c, base := m.c, m.base.c
	kinds := unsafe.Slice(c.body_simple, c.nbody)
	for body := 1; body < len(kinds); body++ {
		if frame := poseAt(c.body_ipos, c.body_iquat, body); frame != poseAt(base.body_ipos, base.body_iquat, body) {
			kinds[body] = notSimple
			if frame.isIdentity(frameEpsilon) && m.isLoneBody(body) {
				kinds[body] = m.simplicityOfJoints(body)
			}
		}
	}
	runs, run := mem.Ints(c.dof_simplenum, c.nv), int32(0)
	for dof := range slices.Backward(runs) {
		run++
		if kinds[mem.At(c.dof_bodyid, dof)] == notSimple {
			run = 0
		}
		runs[dof] = run
	}
	return !slices.Equal(runs, mem.Ints(base.dof_simplenum, c.nv))
}

// isLoneBody reports whether a body has no children, hangs from nothing that moves, and bears no tendon's inertia.
func (m *Model) isLoneBody(body int) bool {
	c, bodies := m.c, m.Bodies.Items
	parent := bodies[body].Parent
	rooted := bodies[parent].Parent == 0 && mem.At(c.body_dofnum, parent) == 0
	hasChild := body+1 < len(bodies) && bodies[body+1].Parent == body
	if !rooted || hasChild {
		return false
	}
	for tendon := range m.Tendons.Items {
		first := int(mem.At(c.tendon_adr, tendon))
		for wrap := first; mem.At(c.tendon_armature, tendon) != 0 && wrap < first+int(mem.At(c.tendon_num, tendon)); wrap++ {
			if m.wrappedBody(wrap) == body {
				return false
			}
		}
	}
	return true
}

// wrappedBody is the body through which a part of a tendon's path runs, or -1.
func (m *Model) wrappedBody(wrap int) int {
	object := int(mem.At(m.c.wrap_objid, wrap))
	switch mem.At(m.c.wrap_type, wrap) {
	case C.mjWRAP_SITE:
		return m.Sites.Items[object].Body
	case C.mjWRAP_SPHERE, C.mjWRAP_CYLINDER:
		return m.Geoms.Items[object].Body
	}
	return -1
}

func (m *Model) simplicityOfJoints(body int) C.mjtByte {
	c := m.c
	first, count := int(mem.At(c.body_jntadr, body)), int(mem.At(c.body_jntnum, body))
	slides, rotated := 0, false
	for id := first; id < first+count; id++ {
		joint, axes := m.Joints.Items[id], 0
		for _, component := range mem.Row(c.jnt_axis, 3, id) {
			if math.Abs(component) > mem.CompilerEpsilon {
				axes++
			}
		}
		if rotated || !isNear(mem.Row(c.jnt_pos, 3, id), frameEpsilon) || joint.Scalar() && axes != 1 {
			return notSimple
		}
		rotated = joint.Type == "ball" || joint.Type == "hinge"
		if joint.Type == "slide" {
			slides++
		}
	}
	if count > 0 && slides == count {
		return simpleSlider
	}
	return simple
}

// shapeMassMatrix lays out the sparse mass matrix M for dof_simplenum as it now is, with its maps to and from the
// symmetric matrix D, and from the older layout of M. MuJoCo has no public function for this.
func (m *Model) shapeMassMatrix() {
	c := m.c
	placeInD := func(row, column int32) int32 {
		first, count := mem.At(c.D_rowadr, int(row)), mem.At(c.D_rownnz, int(row))
		return int32(first) + int32(slices.Index(mem.Ints(c.D_colind, c.nD)[first:first+count], column))
	}
	var columns, fromOlder, fromD []int32
	fromM := slices.Repeat([]int32{-1}, int(c.nD))
	for dof, run := range mem.Ints(c.dof_simplenum, c.nv) {
		// A row has its dof and, unless that is simple, the dofs above it. The older layout has them in this order.
		chain := []int32{int32(dof)}
		for above := mem.At(c.dof_parentid, dof); run == 0 && above >= 0; above = mem.At(c.dof_parentid, int(above)) {
			chain = append(chain, int32(above))
		}
		mem.Ints(c.M_rowadr, c.nv)[dof], mem.Ints(c.M_rownnz, c.nv)[dof] = int32(len(columns)), int32(len(chain))
		for height, column := range slices.Backward(chain) {
			lower, upper := placeInD(chain[0], column), placeInD(column, chain[0])
			fromM[lower], fromM[upper] = int32(len(columns)), int32(len(columns))
			columns, fromD = append(columns, column), append(fromD, lower)
			fromOlder = append(fromOlder, int32(mem.At(c.dof_Madr, dof))+int32(height))
		}
	}
	store := func(indices []int32) *C.int {
		array := (*C.int)(m.allocate(len(indices) * C.sizeof_int))
		copy(mem.Ints(array, len(indices)), indices)
		return array
	}
	c.nC = C.mjtSize(len(columns))
	c.M_colind, c.mapM2M, c.mapD2M = store(columns), store(fromOlder), store(fromD)
	copy(mem.Ints(c.mapM2D, c.nD), fromM)
}

// isIdentity reports whether each of p's numbers is within tolerance of doing nothing.
func (p pose) isIdentity(tolerance float64) bool {
	return isNear(p.Pos[:], tolerance) && isNear(p.Quat[1:], tolerance)
}

// isNear reports whether each value is within tolerance of 0.
func isNear(values []float64, tolerance float64) bool {
	for _, value := range values {
		if !(math.Abs(value) < tolerance) {
			return false
		}
	}
	return true
}
