package variant

// #include "variant.h"
import "C"

import (
	"math"
	"slices"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
)

// inertial is a body's own <inertial>, as it is before the compiler bounds, scales, aligns or fuses it.
type inertial struct {
	mass  float64
	frame pose
	// diagonal and products are the tensor in that frame. The products are xy, xz and yz.
	diagonal, products [3]float64
	// isFromGeoms means that the XML names no axes for the tensor, so that set takes the body's own.
	isFromGeoms bool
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

// isWeighed reports whether some of a body's geoms give it its inertia.
func isWeighed(body *C.mjsBody) bool {
	weighs := func(element *C.mjsElement) bool { return mayWeigh(C.mjs_asGeom(element)) }
	isWorld := C.mjs_getParent(body.element) == nil
	return !isWorld && takesInertiaFromGeoms(body) && slices.ContainsFunc(children(body, C.mjOBJ_GEOM), weighs)
}

func (s *cSpec) writtenInertial(body *C.mjsBody) inertial {
	own := inertial{mass: float64(body.mass), frame: identity, diagonal: [3]float64(mem.Reals(&body.inertia[0], 3))}
	if !math.IsNaN(float64(body.ipos[0])) {
		own.frame = writtenPose(body.element, &body.ipos, &body.iquat, &body.ialt)
	}
	if full := mem.Reals(&body.fullinertia[0], 6); !math.IsNaN(full[0]) {
		own.frame.Quat, own.diagonal, own.products = identity.Quat, [3]float64(full), [3]float64(full[3:])
	}
	if turned, isTurned := s.Turned(text(C.mjs_getName(body.element))); isTurned {
		own.frame.Quat, own.diagonal, own.products = turned.Quat, [3]float64(turned.Tensor[:3]), [3]float64(turned.Tensor[3:])
	}
	return own
}

func compiledInertial(c *C.mjModel, body int) inertial {
	return inertial{
		mass: float64(mem.At(c.body_mass, body)), frame: poseAt(c.body_ipos, c.body_iquat, body),
		diagonal: [3]float64(mem.Row(c.body_inertia, 3, body)),
	}
}

// tensor is xx, yy, zz, xy, xz and yz in the body's axes, for an inertial that has no products.
func (i inertial) tensor() []float64 {
	rotation := i.frame.matrix()
	tensor := make([]float64, 6)
	for entry, axes := range [6][2]int{{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}} {
		for axis, moment := range i.diagonal {
			tensor[entry] += float64(rotation[3*axes[0]+axis] * rotation[3*axes[1]+axis] * moment)
		}
	}
	return tensor
}

// moments are the three numbers that set calls inertia.
func (i inertial) moments() [3]float64 {
	if i.isFromGeoms {
		return [3]float64(i.tensor())
	}
	return i.diagonal
}

func (i inertial) scaled(factor float64) inertial {
	for axis := range 3 {
		i.diagonal[axis] *= factor
		i.products[axis] *= factor
	}
	return i
}

func (i inertial) withMass(mass float64) inertial {
	if i.mass > 0 {
		i = i.scaled(mass / i.mass)
	}
	i.mass = mass
	return i
}

// withMoments keeps the products of inertia, as an edit of ixx, iyy and izz in a file does.
func (i inertial) withMoments(moments [3]float64) inertial {
	if i.isFromGeoms {
		i.products = [3]float64(i.tensor()[3:])
		i.frame.Quat, i.isFromGeoms = identity.Quat, false
	}
	i.diagonal = moments
	return i
}

// giveTo writes the inertial into a spec.
func (i inertial) giveTo(body *C.mjsBody) {
	body.explicitinertial, body.mass = true, C.double(i.mass)
	i.frame.storeAt(&body.ipos[0], &body.iquat[0], 0)
	body.ialt._type = C.mjORIENTATION_QUAT
	tensor := [6]float64(slices.Concat(i.diagonal[:], i.products[:]))
	switch {
	case i.products == [3]float64{} && math.IsNaN(float64(body.fullinertia[0])):
		d := i.diagonal // scaling a flat plate's moments can round one of them past the sum of the other two
		copy(mem.Reals(&body.inertia[0], 3), []float64{min(d[0], d[1]+d[2]), min(d[1], d[0]+d[2]), min(d[2], d[0]+d[1])})
	case i.frame.Quat != identity.Quat:
		mjspec.TurnedInertia{Quat: i.frame.Quat, Tensor: tensor}.GiveTo(unsafe.Pointer(body))
	default:
		body.inertia = [3]C.double{}
		copy(mem.Reals(&body.fullinertia[0], 6), tensor[:])
	}
	if takesInertiaFromGeoms(body) { // inertiafromgeom="true" yields to an <inertial> only if no geom has mass
		for _, element := range children(body, C.mjOBJ_GEOM) {
			C.mjs_asGeom(element).mass = 0
		}
	}
}

// editInertial changes a body's mass, inertia or ipos. The edits of its geoms have been made.
func editInertial(d *draft, e Edit) {
	own := d.written.inertial(e.ID)
	switch {
	case e.Field.Name == "mass":
		own = own.withMass(e.Values[0])
	case e.Field.Name == "ipos":
		own.frame.Pos = [3]float64(e.Values)
	case e.Factor != 0:
		own = own.scaled(e.Factor)
	default:
		own = own.withMoments([3]float64(e.Values))
	}
	if own == d.written.inertial(e.ID) { // scaling nothing gives a body no <inertial>, which would move its centre
		return
	}
	d.written.inertials[e.ID] = own
	own.giveTo(C.mjs_asBody(d.element(e)))
}

// inertial is that of a model or a variant that has a source.
func (m *Model) inertial(body int) inertial {
	if m.written != nil {
		return m.written.inertial(body)
	}
	source := m.opened()
	return source.bodies[source.position("body", body)].inertial
}

// weigh has MuJoCo work out each body's inertial from its geoms, and do nothing further to it.
// It returns them in the order of the spec's bodies. The spec is a copy, and of no use afterwards.
func (s *source) weigh(spec *cSpec) ([]inertial, error) {
	settings := &spec.c.compiler
	settings.fusestatic, settings.discardvisual, settings.settotalmass = false, false, -1
	spec.c.option.enableflags &^= C.mjENBL_SLEEP
	for element := range spec.elements(C.mjOBJ_JOINT) {
		C.mjs_asJoint(element).align = C.mjALIGNFREE_FALSE
	}
	s.partSettings.Lock()
	defer s.partSettings.Unlock()
	bodies := slices.Collect(spec.elements(C.mjOBJ_BODY))
	for _, element := range bodies {
		// A moving body may owe all its mass to these bounds, so they are lowered and not removed.
		if own := C.mjs_getCompiler(element); max(own.boundmass, own.boundinertia) > minValue {
			defer func(mass, inertia C.double) { own.boundmass, own.boundinertia = mass, inertia }(own.boundmass, own.boundinertia)
			own.boundmass, own.boundinertia = min(own.boundmass, minValue), min(own.boundinertia, minValue)
		}
	}
	compiled, err := spec.compileBare()
	if err != nil {
		return nil, err
	}
	defer C.mj_deleteModel(compiled)
	inertials := make([]inertial, len(bodies))
	for position, element := range bodies {
		inertials[position] = compiledInertial(compiled, int(C.mjs_getId(element)))
		inertials[position].isFromGeoms = true
	}
	return inertials, nil
}
