package mujoco

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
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

// StartFrame is the pose in the world of a body or a site, before the first step.
func (m *Model) StartFrame(id int, isSite bool) (pos [3]float64, quat [4]float64, err error) {
	start, err := m.start(-1)
	if err != nil {
		return pos, quat, err
	}
	defer C.mj_deleteData(start)
	positions, rotations := start.xpos, start.xmat
	if isSite {
		positions, rotations = start.site_xpos, start.site_xmat
	}
	C.mju_mat2Quat(firstReal(quat[:]), firstReal(mem.Row(rotations, 9, id)))
	return [3]float64(mem.Row(positions, 3, id)), quat, nil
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
		Offset: [3]float64(mem.Row(c.body_pos, 3, body)), CenterOfMass: [3]float64(mem.Row(c.body_ipos, 3, body)),
		Inertia: [3]float64(mem.Row(c.body_inertia, 3, body)), Mass: float64(mem.At(c.body_mass, body)),
		Root:       int(mem.At(c.body_rootid, body)),
		FirstJoint: int(mem.At(c.body_jntadr, body)), JointCount: int(mem.At(c.body_jntnum, body)),
	}
}

// BodyOfJoint is the body that a joint moves.
func (m *Model) BodyOfJoint(joint int) int { return int(mem.At(m.c.jnt_bodyid, joint)) }

// JointOfDof is the joint that an element of qvel belongs to.
func (m *Model) JointOfDof(dof int) int { return int(mem.At(m.c.dof_jntid, dof)) }

// Effort is the greatest force that actuators may exert on a joint, or 0 if there is no limit.
func (m *Model) Effort(joint int) float64 { return mem.Row(m.c.jnt_actfrcrange, 2, joint)[1] }

// HasSprings reports whether a joint, a tendon or an actuator pulls toward a position or a velocity.
func (m *Model) HasSprings() bool {
	c := m.c
	nonzero := func(value float64) bool { return value != 0 }
	return slices.ContainsFunc(mem.Reals(c.jnt_stiffness, c.njnt), nonzero) ||
		slices.ContainsFunc(mem.Reals(c.tendon_stiffness, c.ntendon), nonzero) ||
		slices.ContainsFunc(mem.Reals(c.actuator_biasprm, c.nactuator*C.mjNBIAS), nonzero)
}

// StartQpos is qpos before the first step.
func (m *Model) StartQpos() []float64 { return mem.Reals(m.c.qpos0, m.NQ) }

// KeyframeQpos is a keyframe's qpos.
func (m *Model) KeyframeQpos(key int) []float64 { return mem.Row(m.c.key_qpos, m.NQ, key) }

// HalfSizes is half the sides of a geom's bounding box.
func (m *Model) HalfSizes(geom int) [3]float64 {
	return [3]float64(mem.Row(m.c.geom_aabb, 6, geom)[3:])
}

// CanCollide reports whether MuJoCo tests two geoms against each other without an explicit pair.
func (m *Model) CanCollide(geom1, geom2 int) bool { return m.geomsCollide(geom1, geom2) }

// MeshOf is the mesh of a geom whose type is "mesh".
func (m *Model) MeshOf(geom int) (id int, name string) {
	mesh := mem.At(m.c.geom_dataid, geom)
	return int(mesh), C.GoString(C.mj_id2name(m.c, C.mjOBJ_MESH, mesh))
}

// Triangles returns a mesh's faces, turned back to the axes of its file.
func (m *Model) Triangles(mesh int) [][3][3]float64 {
	c := m.c
	var turn [9]float64
	C.mju_quat2Mat(firstReal(turn[:]), firstReal(mem.Row(c.mesh_quat, 4, mesh)))
	vertices := unsafe.Slice(c.mesh_vert, 3*c.nmeshvert)[3*mem.At(c.mesh_vertadr, mesh):]
	corners := mem.Ints(c.mesh_face, 3*c.nmeshface)[3*mem.At(c.mesh_faceadr, mesh):]
	triangles := make([][3][3]float64, mem.At(c.mesh_facenum, mesh))
	for i, vertex := range corners[:3*len(triangles)] {
		for element, factor := range turn {
			triangles[i/3][i%3][element/3] += factor * float64(vertices[3*int(vertex)+element%3])
		}
	}
	return triangles
}

// SamePhysics reports whether two models differ in nothing but their names and their assets' paths.
func (m *Model) SamePhysics(other *Model) bool { return C.shim_same_physics(m.c, other.c) != 0 }

// Strength is the greatest force that an actuator from AddServo or AddMotor can ask of its joint. It may be infinite.
func (m *Model) Strength(id int) float64 {
	actuator, most := m.Actuators.Items[id], math.Inf(1)
	if limits := mem.Row(m.c.actuator_forcerange, 2, id); mem.At(m.c.actuator_forcelimited, id) {
		most = max(-limits[0], limits[1])
	}
	if limits := actuator.Ranges[0]; limits != nil && actuator.Controls == "force" {
		most = min(most, max(-limits[0], limits[1]))
	}
	return most * math.Abs(actuator.Gear[0])
}

// Gains are a position servo's. Armature is the inertia that its rotor adds to the joint.
type Gains struct{ KP, KV, Armature float64 }

// Tune sets the gains of servos, by actuator, in a model that nobody uses yet.
func (m *Model) Tune(servos map[int]Gains) error {
	for id, gains := range servos {
		mem.Row(m.c.actuator_gainprm, C.mjNGAIN, id)[0] = gains.KP
		copy(mem.Row(m.c.actuator_biasprm, C.mjNBIAS, id), []float64{0, -gains.KP, -gains.KV})
		mem.Reals(m.c.dof_armature, m.NV)[m.Joints.Items[m.Actuators.Items[id].Joint].DofAdr] += gains.Armature
	}
	var failure message
	if C.shim_set_const(m.c, &failure[0]) != C.SHIM_OK {
		return fmt.Errorf("tuning the servos: %s", failure.String())
	}
	m.Layout = describe(m.c)
	return nil
}
