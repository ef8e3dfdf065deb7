package mujoco

/*
#cgo noescape shim_field
#cgo nocallback shim_field
#include "raw.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// This file edits a model's fields by name, as a recorded script does. Edits come from other people's bundles,
// so a field from which MuJoCo takes an index, an address or the size of an array may be written only as references allows.

// FieldEdit is how a field differs from the compiled model: the field's size, and then the index and the value
// of each element that differs, in order. A flag is a field of its own, such as "disable.gravity".
type FieldEdit []float64

// IsEmpty reports whether the field is as compiled.
func (e FieldEdit) IsEmpty() bool { return len(e) <= 1 }

// realPrefixes begin the names of the real-valued fields that may be written.
var realPrefixes = []string{
	"opt.", "stat.", "qpos", "body_", "jnt_", "dof_", "geom_", "site_", "cam_", "light_", "mat_", "hfield_", "pair_", "eq_", "tendon_",
	"actuator_", "sensor_", "key_", "numeric_data", "bvh_aabb", "mesh_vert", "mesh_normal", "mesh_polynormal", "flexedge_",
}

const mostIterations = 10_000

// integerLimits has the other fields that may be written, with the greatest value of each. The least is 0.
var integerLimits = map[string]float64{
	"opt.integrator": C.SHIM_LAST_INTEGRATOR, "opt.cone": C.mjCONE_ELLIPTIC, "opt.jacobian": C.mjJAC_AUTO, "opt.solver": C.mjSOL_NEWTON,
	"opt.iterations": mostIterations, "opt.ls_iterations": mostIterations, "opt.noslip_iterations": mostIterations,
	"opt.ccd_iterations": mostIterations, "opt.sdf_iterations": mostIterations, "opt.sdf_initpoints": C.mjMAXCONPAIR,
	"opt.disableactuator": math.MaxInt32, "ngravcomp": math.MaxInt32, "flg_gravcomp": 1, "flg_surfacevel": 1, "flg_adhesion": 1,
	"body_contype": math.MaxInt32, "body_conaffinity": math.MaxInt32, "geom_contype": math.MaxInt32, "geom_conaffinity": math.MaxInt32,
	"geom_priority": math.MaxInt32, "geom_condim": 6, "pair_dim": 6, "geom_group": C.mjNGROUP - 1, "site_group": C.mjNGROUP - 1,
	"body_sameframe": C.mjSAMEFRAME_INERTIAROT, "geom_sameframe": C.mjSAMEFRAME_INERTIAROT, "site_sameframe": C.mjSAMEFRAME_INERTIAROT,
	"jnt_limited": 1, "jnt_actfrclimited": 1, "jnt_actgravcomp": 1, "tendon_limited": 1, "tendon_actfrclimited": 1, "eq_active0": 1,
	"actuator_ctrllimited": 1, "actuator_forcelimited": 1, "actuator_actlimited": 1, "light_active": 1, "light_castshadow": 1,
	"actuator_gaintype": C.mjGAIN_MUSCLE, "actuator_biastype": C.mjBIAS_MUSCLE,
}

// references has the fields that choose a thing of the model, or its kind, and that scripts do change.
// Each function says whether an element may hold a value.
var references = map[string]func(m *C.mjModel, index int, value float64) bool{
	"eq_obj1id": mayJoin, "eq_obj2id": mayJoin,
	"geom_matid": func(m *C.mjModel, _ int, value float64) bool { return isWholeIn(value, -1, float64(m.nmat)-1) },
	"geom_type": func(m *C.mjModel, index int, value float64) bool {
		compiled := float64(mem.Ints(m.geom_type, m.ngeom)[index])
		return isWholeIn(compiled, C.mjGEOM_SPHERE, C.mjGEOM_BOX) && isWholeIn(value, C.mjGEOM_SPHERE, C.mjGEOM_BOX)
	},
	"wrap_prm": func(m *C.mjModel, index int, value float64) bool { // for a geom, it is the index of a site
		return mem.Ints(m.wrap_type, m.nwrap)[index] == C.mjWRAP_JOINT && math.Abs(value) <= C.mjMAXVAL
	},
}

// mayJoin lets a weld or a connect take another body, as when a script grasps with one.
func mayJoin(m *C.mjModel, index int, value float64) bool {
	kind := mem.Ints(m.eq_type, m.neq)[index]
	joinsBodies := (kind == C.mjEQ_WELD || kind == C.mjEQ_CONNECT) && mem.Ints(m.eq_objtype, m.neq)[index] == C.mjOBJ_BODY
	return joinsBodies && isWholeIn(value, 0, float64(m.nbody)-1)
}

func isWholeIn(value, least, most float64) bool {
	return value >= least && value <= most && value == math.Trunc(value)
}

type member C.ShimField

// field is where one lies in an mjModel. A flag is one bit of an int.
type field struct {
	member
	bit int32
}

func findField(m *C.mjModel, name string) field {
	verb, flagName, _ := strings.Cut(name, ".")
	if verb != "disable" && verb != "enable" {
		terminated := append([]byte(name), 0)
		return field{member: member(C.shim_field(m, (*C.char)(unsafe.Pointer(&terminated[0]))))}
	}
	for bit := C.int(0); ; bit++ {
		known := C.shim_flag_name(flag(verb == "enable"), bit)
		if known == nil {
			return field{}
		}
		if strings.ToLower(C.GoString(known)) == flagName {
			return field{findField(m, "opt."+verb+"flags").member, 1 << bit}
		}
	}
}

// CheckEdit refuses an edit that may not be made. applies is false for a field that this MuJoCo lacks,
// or has with another size, as in a record from another version.
func (m *Model) CheckEdit(name string, edit FieldEdit) (applies bool, err error) {
	f := findField(m.c, name)
	if len(edit)%2 != 1 || strings.ContainsRune(name, 0) {
		return false, errors.New("it is not a size, and pairs of an index and a value")
	}
	if f.dtype != C.SHIM_NO_FIELD && !m.mayWrite(name, f) {
		return false, errors.New("that field may not be written")
	}
	previous := -1.0
	for pair := range slices.Chunk(edit[1:], 2) {
		index, value := pair[0], pair[1]
		if !(previous < index && index < edit[0]) || index != math.Trunc(index) {
			return false, fmt.Errorf("its index %v is out of order, or outside the field", index)
		}
		if !m.mayHold(name, f, index, value) {
			return false, fmt.Errorf("that field cannot hold %v", value)
		}
		previous = index
	}
	return f.dtype != C.SHIM_NO_FIELD && edit[0] == float64(f.count), nil
}

func (f field) isReal() bool { return f.dtype == C.SHIM_DOUBLE || f.dtype == C.SHIM_FLOAT }

func (m *Model) mayWrite(name string, f field) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case references[name] != nil:
		return true
	case f.bit != 0:
		return name != "enable.sleep" // it changes what the state consists of
	case name == "eq_data":
		return m.c.nflex == 0 // a flex's has the index of a cell
	case hasPrefix("actuator_") && (strings.HasSuffix(name, "prm") || strings.HasSuffix(name, "type")) && !m.hasPlainActuators():
		return false
	case f.isReal():
		return slices.ContainsFunc(realPrefixes, hasPrefix)
	}
	_, isListed := integerLimits[name]
	return isListed
}

// hasPlainActuators is false for such kinds as a DC motor, whose parameters say where its inputs and its states lie.
func (m *Model) hasPlainActuators() bool {
	c := m.c
	within := func(kinds *C.int, most int32) bool {
		return !slices.ContainsFunc(mem.Ints(kinds, c.nactuator), func(kind int32) bool { return kind > most })
	}
	return within(c.actuator_dyntype, C.mjDYN_MUSCLE) && within(c.actuator_gaintype, C.mjGAIN_MUSCLE) && within(c.actuator_biastype, C.mjBIAS_MUSCLE)
}

func (m *Model) mayHold(name string, f field, index, value float64) bool {
	switch {
	case references[name] != nil:
		return index < float64(f.count) && references[name](m.c, int(index), value)
	case f.bit != 0:
		return value == 0 || value == 1
	case name == "geom_condim" || name == "pair_dim":
		return slices.Contains([]float64{1, 3, 4, 6}, value)
	case name == "opt.timestep" || name == "hfield_size":
		return value > 0 && value <= C.mjMAXVAL
	case f.isReal() || f.dtype == C.SHIM_NO_FIELD:
		return math.Abs(value) <= math.MaxFloat32 || strings.HasSuffix(name, "range") && !math.IsNaN(value)
	}
	return isWholeIn(value, 0, integerLimits[name])
}

// element points to one of the field's elements in a model.
func (f field) element(m *C.mjModel, index int) unsafe.Pointer {
	first := unsafe.Add(unsafe.Pointer(m), f.offset)
	if f.is_pointer != 0 {
		first = *(*unsafe.Pointer)(first)
	}
	return unsafe.Add(first, index*f.width())
}

func (f field) width() int {
	switch f.dtype {
	case C.SHIM_BYTE:
		return 1
	case C.SHIM_FLOAT, C.SHIM_INT:
		return 4
	}
	return 8
}

func (f field) get(m *C.mjModel, index int) float64 {
	switch p := f.element(m, index); {
	case f.bit != 0:
		return float64(min(*(*int32)(p)&f.bit, 1))
	case f.dtype == C.SHIM_DOUBLE:
		return *(*float64)(p)
	case f.dtype == C.SHIM_FLOAT:
		return float64(*(*float32)(p))
	case f.dtype == C.SHIM_INT:
		return float64(*(*int32)(p))
	case f.dtype == C.SHIM_SIZE:
		return float64(*(*int64)(p))
	default:
		return float64(*(*byte)(p))
	}
}

func (f field) set(m *C.mjModel, index int, value float64) {
	switch p := f.element(m, index); {
	case f.bit != 0:
		*(*int32)(p) = *(*int32)(p)&^f.bit | f.bit*int32(value)
	case f.dtype == C.SHIM_DOUBLE:
		*(*float64)(p) = value
	case f.dtype == C.SHIM_FLOAT:
		*(*float32)(p) = float32(value)
	case f.dtype == C.SHIM_INT:
		*(*int32)(p) = int32(value)
	case f.dtype == C.SHIM_SIZE:
		*(*int64)(p) = int64(value)
	default:
		*(*byte)(p) = byte(value)
	}
}

// CompiledValue is the value that an element of a field has in the model, or NaN if it has no such element.
func (m *Model) CompiledValue(name string, index int) float64 {
	if f := findField(m.c, name); f.dtype != C.SHIM_NO_FIELD && index >= 0 && index < int(f.count) {
		return f.get(m.c, index)
	}
	return math.NaN()
}

// Edits has the simulation's, by field, until the next Adopt. It must not be changed.
func (s *Sim) Edits() map[string]FieldEdit { return s.edits }

// Edit replaces a field's edit. It is safe on any input. An edit that does not apply is only remembered.
// Where the adopted variant has changed an element, that change stands.
func (s *Sim) Edit(name string, edit FieldEdit) error {
	if slices.EqualFunc(edit, s.edits[name], func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) && len(edit) > 0 {
		return nil
	}
	if _, err := s.actual.CheckEdit(name, edit); err != nil {
		return err
	}
	s.applyEdit(name, s.edits[name], true)
	s.applyEdit(name, edit, false)
	if delete(s.edits, name); !edit.IsEmpty() {
		s.edits[name] = slices.Clone(edit)
	}
	s.c.model.opt.disableflags |= C.mjDSBL_AUTORESET
	s.Invalidate()
	return nil
}

func (s *Sim) applyEdit(name string, edit FieldEdit, undo bool) {
	f := findField(s.actual.c, name)
	if edit.IsEmpty() || f.dtype == C.SHIM_NO_FIELD || edit[0] != float64(f.count) || findField(s.Model.c, name) != f {
		return
	}
	if f.is_pointer != 0 {
		own(s, (**byte)(unsafe.Add(unsafe.Pointer(&s.c.model), f.offset)), int(f.count)*f.width())
	}
	for pair := range slices.Chunk(edit[1:], 2) {
		index, value := int(pair[0]), pair[1]
		if adopted := f.get(s.actual.c, index); undo || adopted != f.get(s.Model.c, index) {
			value = adopted
		}
		f.set(&s.c.model, index, value)
	}
}

// SetEdits replaces them all.
func (s *Sim) SetEdits(edits map[string]FieldEdit) (err error) {
	for _, name := range slices.Collect(maps.Keys(s.edits)) {
		if edits[name] == nil {
			err = errors.Join(err, s.Edit(name, s.edits[name][:1]))
		}
	}
	for name, edit := range edits {
		err = errors.Join(err, s.Edit(name, edit))
	}
	return err
}

// Timestep is the length of a step, in seconds.
func (s *Sim) Timestep() float64 { return float64(s.c.model.opt.timestep) }

// CopyModel returns the model with the simulation's edits, which the caller closes.
func (s *Sim) CopyModel() *Model { return Wrap(unsafe.Pointer(C.mj_copyModel(nil, &s.c.model))) }
