package variant

// #include "variant.h"
import "C"

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// pose is a frame within another. Its arithmetic is MuJoCo's, which the engine's fingerprint covers.
type pose struct {
	Pos  [3]float64
	Quat [4]float64
}

var identity = pose{Quat: [4]float64{1, 0, 0, 0}}

func poseAt(positions, quats *C.mjtNum, id int) pose {
	return pose{[3]float64(mem.Row(positions, 3, id)), [4]float64(mem.Row(quats, 4, id))}
}

func (p pose) storeAt(positions, quats *C.mjtNum, id int) {
	copy(mem.Row(positions, 3, id), p.Pos[:])
	copy(mem.Row(quats, 4, id), p.Quat[:])
}

func (p pose) matrix() (matrix [9]float64) {
	C.mju_quat2Mat(firstReal(matrix[:]), firstReal(p.Quat[:]))
	return matrix
}

// apply takes a point from p's frame to its parent's.
func (p pose) apply(point [3]float64) (moved [3]float64) {
	matrix := p.matrix()
	C.mju_mulMatVec3(firstReal(moved[:]), firstReal(matrix[:]), firstReal(point[:]))
	return [3]float64{p.Pos[0] + moved[0], p.Pos[1] + moved[1], p.Pos[2] + moved[2]}
}

// then is the frame that child is within p.
func (p pose) then(child pose) pose {
	result := pose{Pos: p.apply(child.Pos)}
	C.mju_mulQuat(firstReal(result.Quat[:]), firstReal(p.Quat[:]), firstReal(child.Quat[:]))
	mem.Normalise(result.Quat[:])
	return result
}

func (p pose) inverse() (inverse pose) {
	C.mju_negPose(firstReal(inverse.Pos[:]), firstReal(inverse.Quat[:]), firstReal(p.Pos[:]), firstReal(p.Quat[:]))
	return inverse
}

// with replaces the "pos" or the "quat".
func (p pose) with(part string, values []float64) pose {
	copy(p.part(part), values)
	mem.Normalise(p.Quat[:])
	return p
}

func (p *pose) part(name string) []float64 {
	if name == "quat" {
		return p.Quat[:]
	}
	return p.Pos[:]
}

func (m *Model) bodyPose(body int) pose { return poseAt(m.c.body_pos, m.c.body_quat, body) }
func (m *Model) geomPose(geom int) pose { return poseAt(m.c.geom_pos, m.c.geom_quat, geom) }

// writtenPose reads a pose of a spec, whose orientation may be given in another way than by quat.
func writtenPose(element *C.mjsElement, pos *[3]C.double, quat *[4]C.double, alternative *C.mjsOrientation) pose {
	written := poseAt(&pos[0], &quat[0], 0)
	mem.Normalise(written.Quat[:])
	compiler := C.mjs_getCompiler(element)
	var degrees C.mjtByte
	if compiler.degree {
		degrees = 1
	}
	C.mjs_resolveOrientation(firstReal(written.Quat[:]), degrees, &compiler.eulerseq[0], alternative)
	return written
}

func writtenBodyPose(body *C.mjsBody) pose {
	return writtenPose(body.element, &body.pos, &body.quat, &body.alt)
}

func writtenGeomPose(geom *C.mjsGeom) pose {
	if math.IsNaN(float64(geom.fromto[0])) {
		return writtenPose(geom.element, &geom.pos, &geom.quat, &geom.alt)
	}
	var middle [3]C.double
	along := C.mjsOrientation{_type: C.mjORIENTATION_ZAXIS}
	for axis := range middle {
		from, to := geom.fromto[axis], geom.fromto[3+axis]
		middle[axis], along.zaxis[axis] = (from+to)/2, from-to
	}
	return writtenPose(geom.element, &middle, &geom.quat, &along)
}

func (p pose) giveToGeom(geom *C.mjsGeom) {
	p.storeAt(&geom.pos[0], &geom.quat[0], 0)
	geom.alt._type = C.mjORIENTATION_QUAT
}
