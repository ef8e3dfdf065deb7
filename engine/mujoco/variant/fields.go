package variant

// #include "variant.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// minValue is mjMINVAL, which cgo would round to 0.
const minValue = 1e-15

// Field is an attribute that can be changed once a model is loaded. Its values are the XML's, with angles in radians.
type Field struct {
	// Kind is "option", or the kind of object that has the field.
	Kind, Name string
	// Alias is another name for it, or empty.
	Alias string
	// Partial means that a shorter list sets the first values, as it does in XML.
	Partial bool

	// lacks, if not nil, says why an object has no such field.
	lacks func(m *Model, id int) error
	// read gives the compiled values, as a rule in the model's own memory.
	read func(m *Model, id int) []float64
	// written, if not nil, gives the XML's values, from which the compiled ones may differ. The model has a source.
	written func(m *Model, id int) []float64
	// write, if not nil, stores values that cannot just be copied over those of read.
	write func(m *Model, id int, values []float64)
	// edit puts values into the spec. It is nil if the compiler derives nothing from them.
	edit func(d *draft, e Edit)
	// derives, if not nil, says whether the compiler derives anything from them in this model.
	derives func(m *Model) bool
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

// IsUnnamed reports whether an object's name is made up, as "joint3" is.
func (m *Model) IsUnnamed(kind string, id int) bool {
	return kind != "option" && C.mj_id2name(m.c, C.int(objectTypes[kind]), C.int(id)) == nil
}

var objectTypes = map[string]C.mjtObj{
	"body": C.mjOBJ_BODY, "geom": C.mjOBJ_GEOM, "joint": C.mjOBJ_JOINT, "actuator": C.mjOBJ_ACTUATOR,
	"tendon": C.mjOBJ_TENDON, "pair": C.mjOBJ_PAIR, "equality": C.mjOBJ_EQUALITY, "flex": C.mjOBJ_FLEX,
}

// Lacks says why an object has no such field, or is nil if it has.
func (f *Field) Lacks(m *Model, id int) error {
	if f.lacks == nil {
		return nil
	}
	return f.lacks(m.Original(), id)
}

// Read returns a copy of the values of an object that has the field.
func (f *Field) Read(m *Model, id int) []float64 {
	if f.written != nil && m.opened() != nil {
		return slices.Clone(f.written(m, id))
	}
	return slices.Clone(f.read(m, id))
}

func (f *Field) isDerivedFrom(m *Model) bool {
	return f.edit != nil && (f.derives == nil || f.derives(m))
}

// Refusal says why the field cannot be given other values in this model at all, or is nil.
func (f *Field) Refusal(m *Model) error {
	if m.followsRules2 || !f.isDerivedFrom(m) {
		return nil
	}
	return m.openSource()
}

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
	f.read = func(m *Model, id int) []float64 { return mem.Row(array(m.c), width, id) }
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
	stored(Field{Kind: "option", Name: "gravity", doubt: doubtGravity}, 3,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.gravity[0] }),
	stored(Field{Kind: "option", Name: "timestep", check: positive, edit: editTimestep, derives: dependsOnTimestep}, 1,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.timestep }),
	stored(Field{Kind: "option", Name: "wind", doubt: doubtWind}, 3,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.wind[0] }),
	stored(Field{Kind: "option", Name: "density", check: notNegative}, 1,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.density }),
	stored(Field{Kind: "option", Name: "viscosity", check: notNegative}, 1,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.viscosity }),
	stored(Field{Kind: "option", Name: "impratio", check: positive}, 1,
		func(c *C.mjModel) *C.mjtNum { return &c.opt.impratio }),
}

func editTimestep(d *draft, e Edit) { d.c.option.timestep = C.mjtNum(e.Values[0]) }

// dependsOnTimestep also holds for a flex that bends, whose stiffness the compiler factors for one timestep.
func dependsOnTimestep(m *Model) bool { return m.c.nefm0dof > 0 || hasLengthRanges(m) }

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
		period, least := mem.Row(solref(m.c), C.mjNREF, id)[0], 2*m.Timestep
		raised := period > 0 && period < least && m.c.opt.disableflags&C.mjDSBL_REFSAFE == 0
		return when(raised, fmt.Sprintf("has a time constant under two timesteps, so MuJoCo uses %g", least))
	}
	return []*Field{
		stored(Field{Kind: kind, Name: "solref", Partial: true, check: checkSolref, doubt: doubtSolref},
			C.mjNREF, solref),
		stored(Field{Kind: kind, Name: "solimp", Partial: true, check: checkSolimp, doubt: idle}, C.mjNIMP, solimp),
	}
}

// boundingMuscles completes the solverFields of a constraint that can hold a muscle back, and so bears on its lengthrange.
func boundingMuscles(fields []*Field, inSpec func(*C.mjsElement) (solref, solimp *C.mjtNum)) []*Field {
	for _, field := range fields {
		field.derives = hasLengthRanges
		field.edit = func(d *draft, e Edit) {
			solref, solimp := inSpec(d.element(e))
			if field.Name == "solref" {
				e.copyTo(solref)
			} else {
				e.copyTo(solimp)
			}
		}
	}
	return fields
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
var PairFriction = stored(Field{Kind: "pair", Name: "friction", Partial: true, check: notNegative}, 5,
	func(c *C.mjModel) *C.mjtNum { return c.pair_friction })

var constraintFields = slices.Concat(
	[]*Field{
		stored(Field{Kind: "tendon", Name: "stiffness",
			edit: func(d *draft, e Edit) { e.copyTo(&C.mjs_asTendon(d.element(e)).stiffness[0]) }}, 1,
			func(c *C.mjModel) *C.mjtNum { return c.tendon_stiffness }),
		stored(Field{Kind: "tendon", Name: "damping", check: notNegative,
			edit: func(d *draft, e Edit) { e.copyTo(&C.mjs_asTendon(d.element(e)).damping[0]) }}, 1,
			func(c *C.mjModel) *C.mjtNum { return c.tendon_damping }),
		stored(Field{Kind: "tendon", Name: "frictionloss", Alias: "friction", check: notNegative}, 1,
			func(c *C.mjModel) *C.mjtNum { return c.tendon_frictionloss }),
	},
	boundingMuscles(solverFields("tendon", doubtTendonLimit,
		func(c *C.mjModel) *C.mjtNum { return c.tendon_solref_lim }, func(c *C.mjModel) *C.mjtNum { return c.tendon_solimp_lim }),
		func(element *C.mjsElement) (solref, solimp *C.mjtNum) {
			tendon := C.mjs_asTendon(element)
			return &tendon.solref_limit[0], &tendon.solimp_limit[0]
		}),
	[]*Field{PairFriction},
	solverFields("pair", doubtContact,
		func(c *C.mjModel) *C.mjtNum { return c.pair_solref }, func(c *C.mjModel) *C.mjtNum { return c.pair_solimp }),
	boundingMuscles(solverFields("equality", func(m *Model, _ int) string { return m.disables(C.mjDSBL_EQUALITY, "equality") },
		func(c *C.mjModel) *C.mjtNum { return c.eq_solref }, func(c *C.mjModel) *C.mjtNum { return c.eq_solimp }),
		func(element *C.mjsElement) (solref, solimp *C.mjtNum) {
			equality := C.mjs_asEquality(element)
			return &equality.solref[0], &equality.solimp[0]
		}),
)

func doubtTendonLimit(m *Model, id int) string {
	return when(!bool(mem.At(m.c.tendon_limited, id)), "has no effect: it is the limit's, and the tendon has no range")
}
