package mujoco

// #include "spec.h"
import "C"

import "math"

// This file lets a body's inertia follow its geoms when they move, if the compiler took it from them.

// geomMass is a geom's mass, and its inertia along its own axes.
type geomMass struct {
	Mass    float64
	Inertia [3]float64
}

func takesInertiaFromGeoms(body *C.mjsBody) bool {
	policy := C.mjs_getCompiler(body.element).inertiafromgeom
	return policy == C.mjINERTIAFROMGEOM_TRUE || policy == C.mjINERTIAFROMGEOM_AUTO && math.IsNaN(float64(body.ipos[0]))
}

// mayWeigh reports whether a geom counts toward an inertia that is taken from geoms.
func mayWeigh(geom *C.mjsGeom) bool {
	groups := C.mjs_getCompiler(geom.element).inertiagrouprange
	hasMass := geom.mass > 0 || math.IsNaN(float64(geom.mass)) && geom.density > 0
	return hasMass && geom._type != C.mjGEOM_PLANE && geom.group >= groups[0] && geom.group <= groups[1]
}

// readMasses notes the shares of a body's geoms.
func (a *authored) readMasses(m *C.mjModel, body int, geoms []*C.mjsGeom, scales geomScales) {
	if len(geoms) == 1 {
		whole := geomMass{float64(at(m.body_mass, body)), [3]float64(row(m.body_inertia, 3, body))}
		put(&a.Masses, int(C.mjs_getId(geoms[0].element)), whole)
		return
	}
	shares := map[int]geomMass{}
	for _, geom := range geoms {
		id := int(C.mjs_getId(geom.element))
		share, known := scales.weigh(geom, [3]float64(row(m.geom_size, 3, id)))
		if !known {
			put(&a.FromMeshes, body, true)
			return
		}
		shares[id] = share
	}
	for id, share := range shares {
		put(&a.Masses, id, share)
	}
}

// geomScales weighs primitives, and remembers the kinds that it has weighed.
type geomScales map[geomKind]geomMass

type geomKind struct {
	shape   C.mjtGeom
	spread  C.mjtGeomInertia
	size    [3]float64
	mass    uint64 // its bits, since it is NaN when it is not written
	density C.double
}

// weigh compiles a body that has only this geom, since MuJoCo does not tell a geom's mass.
func (scales geomScales) weigh(geom *C.mjsGeom, size [3]float64) (geomMass, bool) {
	const mostKinds = 2000 // each takes about 0.2 ms
	kind := geomKind{geom._type, geom.typeinertia, size, math.Float64bits(float64(geom.mass)), geom.density}
	if share, known := scales[kind]; known || !isPrimitive(C.int(geom._type)) || len(scales) == mostKinds {
		return share, known
	}
	spec := C.mj_makeSpec()
	defer C.mj_deleteSpec(spec)
	spec.memory = 1 << 16
	world := C.mjs_asBody(C.mjs_firstElement(spec, C.mjOBJ_BODY))
	alone := C.mjs_addGeom(C.mjs_addBody(world, nil), nil)
	alone._type, alone.typeinertia, alone.mass, alone.density = geom._type, geom.typeinertia, geom.mass, geom.density
	copy(reals(&alone.size[0], 3), size[:])
	var failure message
	m := C.shim_compile_spec(spec, nil, &failure[0])
	if m == nil {
		return geomMass{}, false
	}
	defer C.mj_deleteModel(m)
	scales[kind] = geomMass{float64(at(m.body_mass, 1)), [3]float64(row(m.body_inertia, 3, 1))}
	return scales[kind], true
}

func isPrimitive(geomType C.int) bool { return geomType >= C.mjGEOM_SPHERE && geomType <= C.mjGEOM_BOX }

func (m *Model) geomsOf(body int) (first, end int) {
	first = int(at(m.c.body_geomadr, body))
	return first, first + int(at(m.c.body_geomnum, body))
}

// followGeoms takes a body's inertial frame and inertia from its geoms again. Its mass stays.
func (m *Model) followGeoms(body int) {
	c := m.c
	var shares []geomMass
	var poses []pose
	for geom, end := m.geomsOf(body); geom < end; geom++ {
		if share := m.authored.Masses[geom]; share.Mass > compilerEpsilon {
			shares, poses = append(shares, share), append(poses, placedGeoms(m).compiled(geom))
		}
	}
	if len(shares) == 1 {
		poses[0].storeAt(c.body_ipos, c.body_iquat, body)
	}
	if len(shares) <= 1 {
		return
	}
	whole, frame := combineMasses(shares, poses)
	frame.storeAt(c.body_ipos, c.body_iquat, body)
	scale := float64(at(c.body_mass, body)) / whole.Mass // 1, unless the compiler set the total mass
	for axis, inertia := range whole.Inertia {
		row(c.body_inertia, 3, body)[axis] = inertia * scale
	}
}

// combineMasses gives the mass of several parts together, and the frame of its principal axes.
func combineMasses(parts []geomMass, poses []pose) (whole geomMass, frame pose) {
	for i, part := range parts {
		whole.Mass += part.Mass
		for axis, position := range poses[i].Pos {
			frame.Pos[axis] += float64(part.Mass * position)
		}
	}
	for axis := range frame.Pos {
		frame.Pos[axis] /= whole.Mass
	}
	var tensor, axes [9]float64
	for i, part := range parts {
		rotation, pos := poses[i].matrix(), poses[i].Pos
		offset := [3]float64{pos[0] - frame.Pos[0], pos[1] - frame.Pos[1], pos[2] - frame.Pos[2]}
		for r := range 3 {
			for c := r; c < 3; c++ {
				own := 0.0
				for axis, inertia := range part.Inertia {
					own += float64(rotation[3*r+axis] * (rotation[3*c+axis] * inertia))
				}
				shifted := float64(-part.Mass * offset[r] * offset[c])
				if r == c {
					shifted = float64(part.Mass * sumOfSquares([]float64{offset[(r+1)%3], offset[(r+2)%3]}))
				}
				tensor[3*r+c] = tensor[3*r+c] + own + shifted
				tensor[3*c+r] = tensor[3*r+c]
			}
		}
	}
	C.mju_eig3(firstReal(whole.Inertia[:]), firstReal(axes[:]), firstReal(frame.Quat[:]), firstReal(tensor[:]))
	return whole, frame
}
