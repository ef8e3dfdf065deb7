package mujoco

// #include "shim.h"
import "C"

import (
	"cmp"
	"errors"
	"slices"
)

// The fields of bodies and of geoms.

// BodyMass and BodyInertia are the fields of those names. An edit of the first scales the second.
var (
	BodyMass = stored(Field{Kind: "body", Name: "mass", lacks: isWorld, write: writeMass, check: checkMass, doubt: doubtStatic}, 1,
		func(c *C.mjModel) *C.mjtNum { return c.body_mass })
	BodyInertia = stored(Field{Kind: "body", Name: "inertia", lacks: isWorld, check: checkInertia, doubt: doubtStatic}, 3,
		func(c *C.mjModel) *C.mjtNum { return c.body_inertia })
)

var bodyFields = append(
	poseFields("body", placedBodies, isWorld, doubtMuscles),
	BodyMass,
	BodyInertia,
	stored(Field{Kind: "body", Name: "ipos", lacks: isWorld, doubt: doubtStatic}, 3,
		func(c *C.mjModel) *C.mjtNum { return c.body_ipos }),
	stored(Field{Kind: "body", Name: "gravcomp", lacks: isWorld, doubt: doubtGravcomp}, 1,
		func(c *C.mjModel) *C.mjtNum { return c.body_gravcomp }),
)

func isWorld(_ *Model, body int) error { return unless(body != 0, "the world body cannot be changed") }

func doubtStatic(m *Model, body int) string {
	return when(!m.moves(body), "has no effect: no joint lets the body move")
}

func doubtGravcomp(m *Model, body int) string {
	return cmp.Or(doubtStatic(m, body), doubtGravity(m, 0), when(m.Gravity == [3]float64{}, "has no effect without gravity"))
}

// hasNoInertial reports whether a body was given no mass. The compiler then takes its pose for its inertial frame.
func (m *Model) hasNoInertial(body int) bool {
	return at(m.c.body_mass, body) == 0 && poseAt(m.c.body_ipos, m.c.body_iquat, body) == placedBodies(m).written(body)
}

func writeMass(m *Model, body int, values []float64) {
	c := m.c
	if m.hasNoInertial(body) {
		identity.storeAt(c.body_ipos, c.body_iquat, body)
	}
	copy(row(c.body_inertia, 3, body), m.InertiaAtMass(body, values[0]))
	copy(row(c.body_mass, 1, body), values)
}

// InertiaAtMass is the inertia that a body would have with another mass, spread in the same way.
func (m *Model) InertiaAtMass(body int, mass float64) []float64 {
	inertia, own := slices.Clone(row(m.c.body_inertia, 3, body)), float64(at(m.c.body_mass, body))
	for axis := 0; own > 0 && axis < len(inertia); axis++ {
		inertia[axis] *= mass / own
	}
	return inertia
}

// needsMass reports whether a body is all that gives its joints some inertia.
func (m *Model) needsMass(body int) bool {
	weld := at(m.c.body_weldid, body)
	for other := range m.Bodies.Items {
		heavy := at(m.c.body_mass, other) >= minValue && slices.Min(row(m.c.body_inertia, 3, other)) >= minValue
		if other != body && at(m.c.body_weldid, other) == weld && heavy {
			return false
		}
	}
	return m.moves(body)
}

var errWeightless = errors.New("a moving body needs mass and inertia above 1e-15")

func checkMass(m *Model, body int, values []float64) error {
	if min(values[0], slices.Min(m.InertiaAtMass(body, values[0]))) < minValue && m.needsMass(body) {
		return errWeightless
	}
	return notNegative(m, body, values)
}

func checkInertia(m *Model, body int, values []float64) error {
	if slices.Min(values) < minValue && m.needsMass(body) {
		return errWeightless
	}
	const rounding = 1 + 1e-12 // scaling a flat plate's inertia can just pass the bound
	sorted := slices.Sorted(slices.Values(values))
	physical := sorted[0] >= 0 && (sorted[0]+sorted[1])*rounding >= sorted[2]
	return unless(physical, "no body has that inertia: none of the three may be negative, or above the sum of the other two")
}

// poseFields declares the pos and quat of bodies, or of geoms.
func poseFields(kind string, in func(*Model) placed, lacks func(*Model, int) error, doubt func(*Model, int) string) []*Field {
	declare := func(name string, part func(*pose) []float64) *Field {
		return &Field{
			Kind: kind, Name: name, lacks: lacks, doubt: doubt,
			read: func(m *Model, id int) []float64 { return part(new(in(m).written(id))) },
			write: func(m *Model, id int, values []float64) {
				written := in(m).written(id)
				copy(part(&written), values)
				normalise(written.Quat[:])
				if kind == "body" && m.hasNoInertial(id) {
					written.storeAt(m.c.body_ipos, m.c.body_iquat, id)
				}
				in(m).write(id, written)
			},
		}
	}
	quat := declare("quat", func(p *pose) []float64 { return p.Quat[:] })
	quat.check = func(_ *Model, _ int, values []float64) error {
		return unless(sumOfSquares(values) >= compilerEpsilon, "it cannot be zero; [1,0,0,0] is no rotation")
	}
	return []*Field{declare("pos", func(p *pose) []float64 { return p.Pos[:] }), quat}
}

// GeomFriction is the field that a config's friction sets.
var GeomFriction = stored(Field{Kind: "geom", Name: "friction", Partial: true, Direct: true, check: notNegative}, 3,
	func(c *C.mjModel) *C.mjtNum { return c.geom_friction })

var geomFields = slices.Concat(
	[]*Field{GeomFriction},
	solverFields("geom", doubtGeomMixing,
		func(c *C.mjModel) *C.mjtNum { return c.geom_solref }, func(c *C.mjModel) *C.mjtNum { return c.geom_solimp }),
	[]*Field{
		stored(Field{Kind: "geom", Name: "margin", check: notNegative, doubt: doubtGeomContact}, 1,
			func(c *C.mjModel) *C.mjtNum { return c.geom_margin }),
		{Kind: "geom", Name: "size", Partial: true, lacks: lacksSize, read: geomSize,
			write: writeSize, check: checkSize, doubt: doubtSize},
	},
	poseFields("geom", placedGeoms, nil, doubtGeomPose),
)

func doubtGeomContact(m *Model, geom int) string {
	alone := len(m.Partners(geom)) == 0
	return cmp.Or(doubtContact(m, geom),
		when(alone, "has no effect: the geom can touch nothing, outside contact pairs that have their own"))
}

func doubtGeomMixing(m *Model, geom int) string {
	counts := slices.ContainsFunc(m.Partners(geom), func(p Partner) bool { return p.Outranks <= 0 })
	return cmp.Or(doubtGeomContact(m, geom), when(!counts, "has no effect: all that the geom can touch has a higher priority"))
}

func doubtGeomPose(m *Model, geom int) string {
	body := m.Geoms.Items[geom].Body
	if m.authored.FromMeshes[body] && m.moves(body) {
		return "leaves the body's inertia as it is, though the XML takes that from its geoms; " +
			"set its ipos and inertia if they matter"
	}
	return doubtWrapping(m, geom)
}

// doubtWrapping is doubtMuscles for a geom that a tendon wraps around.
func doubtWrapping(m *Model, geom int) string {
	for wrap, kind := range ints(m.c.wrap_type, m.c.nwrap) {
		if (kind == C.mjWRAP_SPHERE || kind == C.mjWRAP_CYLINDER) && int(at(m.c.wrap_objid, wrap)) == geom {
			return doubtMuscles(m, geom)
		}
	}
	return ""
}

func lacksSize(m *Model, geom int) error {
	if shape := at(m.c.geom_type, geom); !isPrimitive(shape) && shape != C.mjGEOM_PLANE {
		return errors.New("the size of a " + m.Geoms.Items[geom].Type + " comes from its asset")
	}
	return unless(at(m.c.geom_fluid, C.mjNFLUID*geom) == 0,
		`the size of a geom with fluidshape="ellipsoid" can only be changed in its XML`)
}

func geomSize(m *Model, geom int) []float64 {
	size := row(m.c.geom_size, 3, geom)
	switch at(m.c.geom_type, geom) {
	case C.mjGEOM_SPHERE:
		return size[:1]
	case C.mjGEOM_CAPSULE, C.mjGEOM_CYLINDER:
		return size[:2]
	}
	return size
}

func writeSize(m *Model, geom int, values []float64) {
	copy(geomSize(m, geom), values)
	m.boundPrimitive(geom)
}

func checkSize(m *Model, geom int, values []float64) error {
	if at(m.c.geom_type, geom) == C.mjGEOM_PLANE { // 0 draws it without end
		return cmp.Or(notNegative(m, geom, values), positive(m, geom, values[2:]))
	}
	return positive(m, geom, values)
}

func doubtSize(m *Model, geom int) string {
	if at(m.c.geom_type, geom) == C.mjGEOM_PLANE {
		return "only changes the picture: for contacts, a plane has no end"
	}
	return doubtWrapping(m, geom)
}
