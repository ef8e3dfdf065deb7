package mujoco

// #include "spec.h"
import "C"

import (
	"errors"
	"slices"
	"unsafe"
)

// This file has what the compiler asks of a new model, to tune its servos and to warn of its faults.

// start returns the poses and contacts at a keyframe, or with -1 before the first step. The caller deletes them.
func (m *Model) start(keyframe int) (*C.mjData, error) {
	var failure message
	if data := C.shim_start(m.c, C.int(keyframe), &failure[0]); data != nil {
		return data, nil
	}
	return nil, errors.New(failure.String())
}

// Overlap is how deep two geoms lie in each other, and the force that parts them.
type Overlap struct {
	Geom1, Geom2 int
	Depth, Force float64
}

// Overlaps lists the contacts between geoms that penetrate at a keyframe, or with -1 at the start.
func (m *Model) Overlaps(keyframe int) (overlaps []Overlap, err error) {
	start, err := m.start(keyframe)
	if err != nil {
		return nil, err
	}
	defer C.mj_deleteData(start)
	for id, contact := range unsafe.Slice(start.contact, start.ncon) {
		if contact.dist < 0 && contact.geom[0] >= 0 && contact.geom[1] >= 0 && contact.efc_address >= 0 {
			var wrench [6]float64
			C.mj_contactForce(m.c, start, C.int(id), firstReal(wrench[:]))
			overlaps = append(overlaps, Overlap{int(contact.geom[0]), int(contact.geom[1]), -float64(contact.dist), wrench[0]})
		}
	}
	return overlaps, nil
}

// Coast steps from the start at the velocity qvel, with no gravity, contacts or limits, and returns the last velocity.
func (m *Model) Coast(qvel []float64, timestep float64, nsteps int) ([]float64, error) {
	var failure message
	qvel = slices.Clone(qvel)
	if C.shim_coast(m.c, C.mjtNum(timestep), C.int(nsteps), firstReal(qvel), &failure[0]) != C.SHIM_OK {
		return nil, errors.New(failure.String())
	}
	return qvel, nil
}

// Link is a body as a part of a mechanism.
type Link struct {
	// Offset is from the parent's origin, and CenterOfMass from the body's own.
	Offset, CenterOfMass, Inertia [3]float64
	Mass                          float64
	// Root is the child of the world that the body descends from.
	Root int
	// Joints is a range of ids.
	FirstJoint, JointCount int
}

// Link describes a body.
func (m *Model) Link(body int) Link {
	c := m.c
	return Link{
		Offset: [3]float64(row(c.body_pos, 3, body)), CenterOfMass: [3]float64(row(c.body_ipos, 3, body)),
		Inertia: [3]float64(row(c.body_inertia, 3, body)), Mass: float64(at(c.body_mass, body)),
		Root:       int(at(c.body_rootid, body)),
		FirstJoint: int(at(c.body_jntadr, body)), JointCount: int(at(c.body_jntnum, body)),
	}
}

// BodyOfJoint is the body that a joint moves.
func (m *Model) BodyOfJoint(joint int) int { return int(at(m.c.jnt_bodyid, joint)) }

// JointOfDof is the joint that an element of qvel belongs to.
func (m *Model) JointOfDof(dof int) int { return int(at(m.c.dof_jntid, dof)) }

// Effort is the greatest force that actuators may exert on a joint, or 0 if there is no limit.
func (m *Model) Effort(joint int) float64 { return row(m.c.jnt_actfrcrange, 2, joint)[1] }

// HasSprings reports whether a joint, a tendon or an actuator pulls toward a position or a velocity.
func (m *Model) HasSprings() bool {
	c := m.c
	nonzero := func(value float64) bool { return value != 0 }
	return slices.ContainsFunc(reals(c.jnt_stiffness, c.njnt), nonzero) ||
		slices.ContainsFunc(reals(c.tendon_stiffness, c.ntendon), nonzero) ||
		slices.ContainsFunc(reals(c.actuator_biasprm, c.nactuator*C.mjNBIAS), nonzero)
}

// StartQpos is qpos before the first step.
func (m *Model) StartQpos() []float64 { return reals(m.c.qpos0, m.NQ) }

// KeyframeQpos is a keyframe's qpos.
func (m *Model) KeyframeQpos(key int) []float64 { return row(m.c.key_qpos, m.NQ, key) }

// HalfSizes is half the sides of a geom's bounding box.
func (m *Model) HalfSizes(geom int) [3]float64 { return [3]float64(row(m.c.geom_aabb, 6, geom)[3:]) }

// CanCollide reports whether MuJoCo tests two geoms against each other without an explicit pair.
func (m *Model) CanCollide(geom1, geom2 int) bool { return m.geomsCollide(geom1, geom2) }

// MeshOf is the mesh of a geom whose type is "mesh".
func (m *Model) MeshOf(geom int) (id int, name string) {
	mesh := at(m.c.geom_dataid, geom)
	return int(mesh), C.GoString(C.mj_id2name(m.c, C.mjOBJ_MESH, mesh))
}

// Triangles returns a mesh's faces, turned back to the axes of its file.
func (m *Model) Triangles(mesh int) [][3][3]float64 {
	c := m.c
	var turn [9]float64
	C.mju_quat2Mat(firstReal(turn[:]), firstReal(row(c.mesh_quat, 4, mesh)))
	vertices := unsafe.Slice(c.mesh_vert, 3*c.nmeshvert)[3*at(c.mesh_vertadr, mesh):]
	corners := ints(c.mesh_face, 3*c.nmeshface)[3*at(c.mesh_faceadr, mesh):]
	triangles := make([][3][3]float64, at(c.mesh_facenum, mesh))
	for i, vertex := range corners[:3*len(triangles)] {
		for element, factor := range turn {
			triangles[i/3][i%3][element/3] += factor * float64(vertices[3*int(vertex)+element%3])
		}
	}
	return triangles
}

// SamePhysics reports whether two models differ in nothing but their names and their assets' paths.
func (m *Model) SamePhysics(other *Model) bool { return C.shim_same_physics(m.c, other.c) != 0 }
