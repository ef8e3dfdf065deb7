package variant

// #include "variant.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// The fields of bodies and of geoms.

// BodyMass and BodyInertia are the fields of those names. An edit of the first scales the second.
var (
	BodyMass = stored(Field{Kind: "body", Name: "mass", lacks: isWorld, check: checkMass, doubt: doubtMass,
		written: func(m *Model, id int) []float64 { return []float64{m.inertial(id).mass} }, edit: editInertial}, 1,
		func(c *C.mjModel) *C.mjtNum { return c.body_mass })
	BodyInertia = stored(Field{Kind: "body", Name: "inertia", lacks: isWorld, check: checkInertia, doubt: doubtInertia,
		written: func(m *Model, id int) []float64 { return new(m.inertial(id).moments())[:] }, edit: editInertial}, 3,
		func(c *C.mjModel) *C.mjtNum { return c.body_inertia })
)

var bodyFields = append(
	poseFields(Field{Kind: "body", lacks: isWorld, doubt: doubtMuscles, edit: editBodyPose},
		func(c *C.mjModel) *C.mjtNum { return c.body_pos }, func(c *C.mjModel) *C.mjtNum { return c.body_quat }),
	BodyMass,
	BodyInertia,
	stored(Field{Kind: "body", Name: "ipos", lacks: isWorld, doubt: doubtStatic,
		written: func(m *Model, id int) []float64 { return new(m.inertial(id).frame.Pos)[:] }, edit: editInertial}, 3,
		func(c *C.mjModel) *C.mjtNum { return c.body_ipos }),
	stored(Field{Kind: "body", Name: "gravcomp", lacks: isWorld, doubt: doubtGravcomp,
		edit: func(d *draft, e Edit) { e.copyTo(&C.mjs_asBody(d.element(e)).gravcomp) }}, 1,
		func(c *C.mjModel) *C.mjtNum { return c.body_gravcomp }),
)

func isWorld(_ *Model, body int) error { return unless(body != 0, "the world body cannot be changed") }

func doubtStatic(m *Model, body int) string {
	return when(!m.Moves(body), "has no effect: no joint lets the body move")
}

func doubtGravcomp(m *Model, body int) string {
	return cmp.Or(doubtStatic(m, body), doubtGravity(m, 0), when(m.Gravity == [3]float64{}, "has no effect without gravity"))
}

func doubtMass(m *Model, body int) string {
	source := m.opened()
	if source == nil || doubtStatic(m, body) != "" {
		return doubtStatic(m, body)
	}
	mass := float64(mem.At(m.c.body_mass, body))
	switch least := source.bodies[source.position("body", body)].leastMass; {
	case source.spec.c.compiler.settotalmass > 0:
		return fmt.Sprintf("is scaled with all other masses by the model's settotalmass, so the body weighs %.6g kg", mass)
	case m.inertial(body).mass < least:
		return fmt.Sprintf("is below the model's boundmass, so the body weighs %.6g kg", mass)
	}
	return ""
}

func doubtInertia(m *Model, body int) string {
	if source := m.opened(); source != nil && m.Moves(body) {
		least, moments := source.bodies[source.position("body", body)].leastInertia, m.inertial(body).moments()
		return when(slices.Min(moments[:]) < least, fmt.Sprintf("is raised to the model's boundinertia of %g", least))
	}
	return doubtStatic(m, body)
}

// InertiaAtMass is the inertia that a body would have with another mass, spread in the same way.
func (m *Model) InertiaAtMass(body int, mass float64) []float64 {
	own := inertial{mass: float64(mem.At(m.c.body_mass, body)), diagonal: [3]float64(mem.Row(m.c.body_inertia, 3, body))}
	if m.opened() != nil {
		own = m.inertial(body)
	}
	return new(own.withMass(mass).moments())[:]
}

// needsMass reports whether a body is all that gives its joints some inertia.
func (m *Model) needsMass(body int) bool {
	if source := m.opened(); source != nil && source.suppliesMass(body) {
		return false
	}
	weld := mem.At(m.c.body_weldid, body)
	for other := range m.Bodies.Items {
		heavy := mem.At(m.c.body_mass, other) >= minValue && slices.Min(mem.Row(m.c.body_inertia, 3, other)) >= minValue
		if other != body && mem.At(m.c.body_weldid, other) == weld && heavy {
			return false
		}
	}
	return m.Moves(body)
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
func poseFields(both Field, positions, quats func(c *C.mjModel) *C.mjtNum) []*Field {
	declare := func(name string, width int, array func(c *C.mjModel) *C.mjtNum) *Field {
		field := stored(both, width, array)
		field.Name = name
		field.written = func(m *Model, id int) []float64 { return new(m.writtenPose(both.Kind, id)).part(name) }
		return field
	}
	quat := declare("quat", 4, quats)
	quat.check = func(_ *Model, _ int, values []float64) error {
		return unless(mem.SumOfSquares(values) >= mem.CompilerEpsilon, "it cannot be zero; [1,0,0,0] is no rotation")
	}
	return []*Field{declare("pos", 3, positions), quat}
}

func editBodyPose(d *draft, e Edit) {
	body := C.mjs_asBody(d.element(e))
	d.move(e).storeAt(&body.pos[0], &body.quat[0], 0)
	body.alt._type = C.mjORIENTATION_QUAT
}

func editGeomPose(d *draft, e Edit) {
	geom, placed := d.reshapedGeom(e), d.move(e)
	if standIn, stands := d.source.standIns[d.source.position("geom", e.ID)]; stands {
		placed = placed.then(standIn.Frame)
	}
	placed.giveToGeom(geom)
}

// reshapedGeom returns a geom that is about to be moved or resized, with any fromto turned into a pose and a size.
func (d *draft) reshapedGeom(e Edit) *C.mjsGeom {
	geom := C.mjs_asGeom(d.element(e))
	if !math.IsNaN(float64(geom.fromto[0])) {
		writtenGeomPose(geom).giveToGeom(geom)
		copy(mem.Reals(&geom.size[0], 3), geomSize(d.model, e.ID))
		geom.fromto[0] = C.double(math.NaN())
	}
	d.written.reshaped[d.source.geoms[d.source.position("geom", e.ID)].body] = true
	return geom
}

// GeomFriction is the field that a config's friction sets.
var GeomFriction = stored(Field{Kind: "geom", Name: "friction", Partial: true, check: notNegative}, 3,
	func(c *C.mjModel) *C.mjtNum { return c.geom_friction })

var geomFields = slices.Concat(
	[]*Field{GeomFriction},
	solverFields("geom", doubtGeomMixing,
		func(c *C.mjModel) *C.mjtNum { return c.geom_solref }, func(c *C.mjModel) *C.mjtNum { return c.geom_solimp }),
	[]*Field{
		stored(Field{Kind: "geom", Name: "margin", check: notNegative, doubt: doubtGeomContact,
			edit: func(d *draft, e Edit) { e.copyTo(&C.mjs_asGeom(d.element(e)).margin) }}, 1,
			func(c *C.mjModel) *C.mjtNum { return c.geom_margin }),
		{Kind: "geom", Name: "size", Partial: true, lacks: lacksSize, read: geomSize, check: checkSize, doubt: doubtSize,
			edit: func(d *draft, e Edit) { e.copyTo(&d.reshapedGeom(e).size[0]) }},
	},
	poseFields(Field{Kind: "geom", doubt: doubtWrapping, edit: editGeomPose},
		func(c *C.mjModel) *C.mjtNum { return c.geom_pos }, func(c *C.mjModel) *C.mjtNum { return c.geom_quat }),
)

func doubtGeomContact(m *Model, geom int) string {
	alone := len(m.Partners(geom)) == 0
	return cmp.Or(doubtContact(m, geom),
		when(alone, "has no effect: the geom can touch nothing, outside contact pairs that have their own"))
}

func doubtGeomMixing(m *Model, geom int) string {
	counts := slices.ContainsFunc(m.Partners(geom), func(p mujoco.Partner) bool { return p.Outranks <= 0 })
	return cmp.Or(doubtGeomContact(m, geom), when(!counts, "has no effect: all that the geom can touch has a higher priority"))
}

func isPrimitive(geomType C.int) bool { return geomType >= C.mjGEOM_SPHERE && geomType <= C.mjGEOM_BOX }

func lacksSize(m *Model, geom int) error {
	if shape := mem.At(m.c.geom_type, geom); !isPrimitive(shape) && shape != C.mjGEOM_PLANE {
		return errors.New("the size of a " + m.Geoms.Items[geom].Type + " comes from its asset")
	}
	return unless(!m.followsRules2 || mem.At(m.c.geom_fluid, C.mjNFLUID*geom) == 0,
		`the size of a geom with fluidshape="ellipsoid" can only be changed in its XML`)
}

func geomSize(m *Model, geom int) []float64 {
	size := mem.Row(m.c.geom_size, 3, geom)
	switch mem.At(m.c.geom_type, geom) {
	case C.mjGEOM_SPHERE:
		return size[:1]
	case C.mjGEOM_CAPSULE, C.mjGEOM_CYLINDER:
		return size[:2]
	}
	return size
}

func checkSize(m *Model, geom int, values []float64) error {
	if mem.At(m.c.geom_type, geom) == C.mjGEOM_PLANE { // 0 draws it without end
		return cmp.Or(notNegative(m, geom, values), positive(m, geom, values[2:]))
	}
	return positive(m, geom, values)
}

func doubtSize(m *Model, geom int) string {
	if mem.At(m.c.geom_type, geom) == C.mjGEOM_PLANE {
		return "only changes the picture: for contacts, a plane has no end"
	}
	return doubtWrapping(m, geom)
}
