package mujoco

// #include "shim.h"
import "C"

import "math"

// pose is a frame within another. Its arithmetic is MuJoCo's, which the engine's fingerprint covers.
type pose struct {
	Pos  [3]float64
	Quat [4]float64
}

var identity = pose{Quat: [4]float64{1, 0, 0, 0}}

func poseAt(positions, quats *C.mjtNum, id int) pose {
	return pose{[3]float64(row(positions, 3, id)), [4]float64(row(quats, 4, id))}
}

func (p pose) storeAt(positions, quats *C.mjtNum, id int) {
	copy(row(positions, 3, id), p.Pos[:])
	copy(row(quats, 4, id), p.Quat[:])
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
	normalise(result.Quat[:])
	return result
}

func (p pose) inverse() (inverse pose) {
	C.mju_negPose(firstReal(inverse.Pos[:]), firstReal(inverse.Quat[:]), firstReal(p.Pos[:]), firstReal(p.Quat[:]))
	return inverse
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

// compilerEpsilon is what MuJoCo's compiler takes for nothing.
const compilerEpsilon = 1e-14

// normalise scales a quaternion to length 1 as the compiler does, which leaves one that is nearly so alone.
func normalise(quat []float64) {
	length := math.Sqrt(sumOfSquares(quat))
	if math.Abs(length-1) > compilerEpsilon {
		for i := range quat {
			quat[i] /= length
		}
	}
}

func sumOfSquares(values []float64) (sum float64) {
	for _, value := range values {
		sum += float64(value * value)
	}
	return sum
}

// placement is how the compiler gets a pose from the written one. Outer is an enclosing <frame>.
// Inner is a mesh's own frame, or the inertial frame of a free body that is aligned with it.
type placement struct{ Outer, Written, Inner pose }

func (p placement) compiled() pose { return p.Outer.then(p.Written.then(p.Inner)) }

// explain puts whatever else lies between the written and the compiled pose into Outer or Inner.
// It reports whether the two poses differ at all.
func (p *placement) explain(compiled pose, inside bool) bool {
	const rounding = 1e-12
	switch rest := p.compiled().inverse().then(compiled); {
	case rest.isIdentity(rounding):
		return p.Inner != identity
	case inside:
		p.Inner = rest
	default:
		p.Outer = compiled.then(p.compiled().inverse())
	}
	return true
}

func writtenPose(element *C.mjsElement, pos *[3]C.double, quat *[4]C.double, alternative *C.mjsOrientation) pose {
	written := poseAt(&pos[0], &quat[0], 0)
	normalise(written.Quat[:])
	compiler := C.mjs_getCompiler(element)
	var degrees C.mjtByte
	if compiler.degree {
		degrees = 1
	}
	C.mjs_resolveOrientation(firstReal(written.Quat[:]), degrees, &compiler.eulerseq[0], alternative)
	return written
}

func bodyPlacement(body *C.mjsBody, m *C.mjModel, id int) (p placement, differs bool) {
	p = placement{identity, writtenPose(body.element, &body.pos, &body.quat, &body.alt), identity}
	joint := int(at(m.body_jntadr, id))
	aligned := joint >= 0 && at(m.jnt_type, joint) == C.mjJNT_FREE && C.mjs_getFrame(body.element) == nil
	differs = p.explain(poseAt(m.body_pos, m.body_quat, id), aligned)
	return p, differs
}

func geomPlacement(geom *C.mjsGeom, m *C.mjModel, id int) (p placement, differs bool) {
	if !math.IsNaN(float64(geom.fromto[0])) { // it has no written pose
		return p, false
	}
	p = placement{identity, writtenPose(geom.element, &geom.pos, &geom.quat, &geom.alt), identity}
	if isMesh(at(m.geom_type, id)) {
		p.Inner = poseAt(m.mesh_pos, m.mesh_quat, int(at(m.geom_dataid, id)))
	}
	fitted := !isMesh(at(m.geom_type, id)) && C.GoString(C.mjs_getString(geom.meshname)) != ""
	differs = p.explain(poseAt(m.geom_pos, m.geom_quat, id), fitted)
	return p, differs
}

func isMesh(geomType C.int) bool { return geomType == C.mjGEOM_MESH || geomType == C.mjGEOM_SDF }

// placed is where the poses of bodies, or of geoms, are kept.
type placed struct {
	positions, quats *C.mjtNum
	placements       map[int]placement
}

func placedBodies(m *Model) placed { return placed{m.c.body_pos, m.c.body_quat, m.authored.Bodies} }
func placedGeoms(m *Model) placed  { return placed{m.c.geom_pos, m.c.geom_quat, m.authored.Geoms} }

func (p placed) compiled(id int) pose { return poseAt(p.positions, p.quats, id) }

// written is an object's pose as its XML gives it.
func (p placed) written(id int) pose {
	if placement, differs := p.placements[id]; differs {
		return placement.Written
	}
	return p.compiled(id)
}

func (p placed) write(id int, written pose) {
	if written == p.written(id) { // going through a frame again would round
		return
	}
	if placement, differs := p.placements[id]; differs {
		placement.Written = written
		p.placements[id] = placement
		written = placement.compiled()
	}
	written.storeAt(p.positions, p.quats, id)
}
