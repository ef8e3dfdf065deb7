package mujoco

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// minValue is mjMINVAL, which cgo would round to 0.
const minValue = 1e-15

// Field is an attribute that can be changed in a compiled model. Its values are the XML's, with angles in radians.
type Field struct {
	// Kind is "option", or the kind of object that has the field.
	Kind, Name string
	// Alias is another name for it, or empty.
	Alias string
	// Partial means that a shorter list sets the first values, as it does in XML.
	Partial bool
	// Direct means that MuJoCo derives nothing from it.
	Direct bool

	// lacks, if not nil, says why an object has no such field.
	lacks func(m *Model, id int) error
	read  func(m *Model, id int) []float64
	write func(m *Model, id int, values []float64)
	// check, if not nil, refuses what the compiler would, and what MuJoCo would replace in silence.
	check func(m *Model, id int, values []float64) error
	// doubt, if not nil, says why the field's value may not do what it seems to in a variant.
	doubt func(m *Model, id int) string
}

// Fields lists all that can be changed. Where one field's edit changes another, that other comes later.
var Fields = slices.Concat(optionFields, bodyFields, geomFields, jointFields, actuatorFields, constraintFields, flexFields)

// Kinds lists the kinds of Fields, in their order.
var Kinds = []string{"option", "body", "geom", "joint", "actuator", "tendon", "pair", "equality", "flex"}

// Names lists the objects of a field's kind. The options are one object with no name.
func (m *Model) Names(kind string) []string {
	switch kind {
	case "body":
		return m.Bodies.Names
	case "geom":
		return m.Geoms.Names
	case "joint":
		return m.Joints.Names
	case "actuator":
		return m.Actuators.Names
	case "tendon":
		return m.Tendons.Names
	case "pair":
		return m.Pairs.Names
	case "equality":
		return m.Equalities.Names
	case "flex":
		return m.Flexes.Names
	}
	return []string{""}
}

// Lacks says why an object has no such field, or is nil if it has.
func (f *Field) Lacks(m *Model, id int) error {
	if f.lacks == nil {
		return nil
	}
	return f.lacks(m.Original(), id)
}

// Read returns a copy of the values of an object that has the field.
func (f *Field) Read(m *Model, id int) []float64 { return slices.Clone(f.read(m, id)) }

// Check says why an object cannot have the values, of which there must be as many as Read gives.
func (f *Field) Check(m *Model, id int, values []float64) error {
	if slices.ContainsFunc(values, func(value float64) bool { return !(math.Abs(value) <= C.mjMAXVAL) }) {
		return fmt.Errorf("MuJoCo takes nothing beyond ±%g", C.mjMAXVAL)
	}
	if f.check == nil {
		return nil
	}
	return f.check(m, id, values)
}

// Doubt says why an edit has no effect in the variant that has it, or less than it seems to. It is mostly empty.
func (e Edit) Doubt(variant *Model) string {
	if e.Field.doubt == nil {
		return ""
	}
	return e.Field.doubt(variant, e.ID)
}

// stored completes a field whose values are a row of one of the model's arrays.
func stored(f Field, width int, array func(c *C.mjModel) *C.mjtNum) *Field {
	f.read = func(m *Model, id int) []float64 { return row(array(m.c), width, id) }
	if f.write == nil {
		f.write = func(m *Model, id int, values []float64) { copy(f.read(m, id), values) }
	}
	return &f
}

func notNegative(_ *Model, _ int, values []float64) error {
	if slices.Min(values) < 0 {
		return errors.New("it cannot be negative")
	}
	return nil
}

func positive(_ *Model, _ int, values []float64) error {
	if slices.Min(values) <= 0 {
		return errors.New("it must be above 0")
	}
	return nil
}

// when is the text if a condition holds, and otherwise empty.
func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// unless is an error with the text, unless a condition holds.
func unless(holds bool, text string) error {
	if holds {
		return nil
	}
	return errors.New(text)
}

func (m *Model) disables(flags C.int, name string) string {
	return when(m.c.opt.disableflags&flags != 0, `has no effect: the model has <flag `+name+`="disable">`)
}

var optionFields = []*Field{
	stored(Field{Kind: "option", Name: "gravity", Direct: true, doubt: doubtGravity}, 3,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.gravity[0] }),
	stored(Field{Kind: "option", Name: "timestep", check: positive}, 1,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.timestep }),
	stored(Field{Kind: "option", Name: "wind", Direct: true, doubt: doubtWind}, 3,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.wind[0] }),
	stored(Field{Kind: "option", Name: "density", Direct: true, check: notNegative}, 1,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.density }),
	stored(Field{Kind: "option", Name: "viscosity", Direct: true, check: notNegative}, 1,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.viscosity }),
	stored(Field{Kind: "option", Name: "impratio", Direct: true, check: positive}, 1,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.impratio }),
}

func doubtGravity(m *Model, _ int) string { return m.disables(C.mjDSBL_GRAVITY, "gravity") }

func doubtWind(m *Model, _ int) string {
	return when(m.c.opt.density == 0 && m.c.opt.viscosity == 0, "has no effect in a vacuum; set option.density too (air has 1.2)")
}

// solverFields declares the solref and solimp of a kind of constraint. idle may be nil.
func solverFields(kind string, idle func(m *Model, id int) string, solref, solimp func(c *C.mjModel) *C.mjtNum) []*Field {
	doubtSolref := func(m *Model, id int) string {
		if idle != nil && idle(m, id) != "" {
			return idle(m, id)
		}
		period, least := row(solref(m.c), C.mjNREF, id)[0], 2*m.Timestep
		raised := period > 0 && period < least && m.c.opt.disableflags&C.mjDSBL_REFSAFE == 0
		return when(raised, fmt.Sprintf("has a time constant under two timesteps, so MuJoCo uses %g", least))
	}
	return []*Field{
		stored(Field{Kind: kind, Name: "solref", Partial: true, Direct: true, check: checkSolref, doubt: doubtSolref},
			C.mjNREF, solref),
		stored(Field{Kind: kind, Name: "solimp", Partial: true, Direct: true, check: checkSolimp, doubt: idle}, C.mjNIMP, solimp),
	}
}

func checkSolref(_ *Model, _ int, v []float64) error {
	return unless(v[0] > 0 == (v[1] > 0), "it is [timeconst, dampratio], both above 0, or [-stiffness, -damping], neither above 0")
}

func checkSolimp(_ *Model, _ int, v []float64) error {
	fits := slices.Min(v) >= 0 && max(v[0], v[1], v[3]) <= 1 && v[4] >= 1
	return unless(fits,
		"it is [d0, dwidth, width, midpoint, power]: d0, dwidth and midpoint from 0 to 1, width at least 0, power at least 1")
}

func doubtContact(m *Model, _ int) string {
	if m.OverridesContacts() {
		return `has no effect: the model has <flag override="enable">`
	}
	return m.disables(C.mjDSBL_CONTACT, "contact")
}

// PairFriction is the field that a config's pair_friction sets.
var PairFriction = stored(Field{Kind: "pair", Name: "friction", Partial: true, Direct: true, check: notNegative}, 5,
	func(c *C.mjModel) *C.mjtNum { return c.pair_friction })

var constraintFields = slices.Concat(
	[]*Field{
		stored(Field{Kind: "tendon", Name: "stiffness"}, 1, func(c *C.mjModel) *C.mjtNum { return c.tendon_stiffness }),
		stored(Field{Kind: "tendon", Name: "damping", check: notNegative}, 1,
			func(c *C.mjModel) *C.mjtNum { return c.tendon_damping }),
		stored(Field{Kind: "tendon", Name: "frictionloss", Alias: "friction", Direct: true, check: notNegative}, 1,
			func(c *C.mjModel) *C.mjtNum { return c.tendon_frictionloss }),
	},
	solverFields("tendon", doubtTendonLimit,
		func(c *C.mjModel) *C.mjtNum { return c.tendon_solref_lim }, func(c *C.mjModel) *C.mjtNum { return c.tendon_solimp_lim }),
	[]*Field{PairFriction},
	solverFields("pair", doubtContact,
		func(c *C.mjModel) *C.mjtNum { return c.pair_solref }, func(c *C.mjModel) *C.mjtNum { return c.pair_solimp }),
	solverFields("equality", func(m *Model, _ int) string { return m.disables(C.mjDSBL_EQUALITY, "equality") },
		func(c *C.mjModel) *C.mjtNum { return c.eq_solref }, func(c *C.mjModel) *C.mjtNum { return c.eq_solimp }),
)

func doubtTendonLimit(m *Model, id int) string {
	return when(!bool(at(m.c.tendon_limited, id)), "has no effect: it is the limit's, and the tendon has no range")
}
