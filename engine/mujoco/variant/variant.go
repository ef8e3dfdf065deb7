// Package variant changes a loaded model as an edit of its XML would, without the seconds that compiling its assets takes.
//
// Fields lists what can be changed. A value from which the compiler derives nothing is written into a copy of its array.
// Any other goes into a copy of the model's spec (source.go, draft.go), in which primitives stand in for the meshes
// (standins.go), and MuJoCo compiles that. The result shares all unchanged arrays with the original (arrays.go).
package variant

// #cgo CFLAGS: -I${SRCDIR}/.. -I${SRCDIR}/../../../.deps/mujoco/include
// #include "variant.h"
import "C"

import (
	"slices"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Model is a model from which variants can be made, or one of those variants.
type Model struct {
	*mujoco.Model
	c *C.mjModel
	// source is what is compiled again for an edit. It is nil for a model that came as MJB.
	source        *source
	followsRules2 bool

	// base is the model of which this one is a variant, or nil.
	base *Model
	// written is what a variant's XML would say, where that is not what its source says.
	written *written
	// blocks is the memory of a variant's own arrays, apart from bvh_aabb.
	blocks []unsafe.Pointer
	// boxesCopied is how many numbers of a variant's own bvh_aabb are filled in.
	boxesCopied int
}

// NewOriginal takes over a compiled model. Until SetSource, only the fields from which nothing is derived can be edited.
func NewOriginal(compiled *mujoco.Model) *Model {
	return &Model{Model: compiled, c: (*C.mjModel)(compiled.Pointer())}
}

// Compiled is the model as package mujoco takes it. It lasts as long as m.
func (m *Model) Compiled() *mujoco.Model { return m.Model }

// MJB returns the compiled form, which only this MuJoCo version reads.
func (m *Model) MJB() []byte {
	m.copyMeshBoxes()
	mjb := make([]byte, m.Size())
	m.Save(mjb)
	return mjb
}

// Close frees the model. It is safe to call twice, and on nil.
func (m *Model) Close() {
	switch {
	case m == nil || m.c == nil:
		return
	case m.base == nil:
		m.Model.Close()
		m.source.close()
	default:
		m.freeVariant()
	}
	m.c = nil
}

// Edit gives one of an object's fields other values, which Field.Check has passed.
type Edit struct {
	Field  *Field
	ID     int
	Values []float64
	// Factor is what all the model's own values were multiplied by, or 0 if they were changed in another way.
	Factor float64
}

// Equal reports whether two edits do the same.
func (e Edit) Equal(other Edit) bool {
	return e.Field == other.Field && e.ID == other.ID && slices.Equal(e.Values, other.Values) && e.Factor == other.Factor
}

// store writes the values into a variant's arrays, and derives nothing from them.
func (e Edit) store(variant *Model) {
	if e.Field.write != nil {
		e.Field.write(variant, e.ID, e.Values)
	} else {
		copy(e.Field.read(variant, e.ID), e.Values)
	}
}

// Variant returns the model that the XML would compile to with the edits, which must be in the order of Fields.
// It shares with m every array that stays as it is, so m must outlive it.
func (m *Model) Variant(edits []Edit) (*Model, error) {
	vary := m.vary
	if m.followsRules2 {
		vary = m.varyUnderRules2
	}
	v, err := vary(edits)
	if err != nil {
		v.Close()
		return nil, &mujoco.Failure{
			Cause: "MuJoCo refuses the model with these settings: " + err.Error(),
			Cure:  "Use values nearer to the model's own",
		}
	}
	v.shareUnchanged()
	v.Model = mujoco.Wrap(unsafe.Pointer(v.c))
	return v, nil
}

func (m *Model) vary(edits []Edit) (v *Model, err error) {
	var compiled, direct []Edit
	for _, edit := range edits {
		switch {
		case edit.Factor == 1: // this asks for the model's value, which may follow another edit
		case edit.Field.isDerivedFrom(m):
			compiled = append(compiled, edit)
		default:
			direct = append(direct, edit)
		}
	}
	changes := func(e Edit) bool { return !slices.Equal(e.Values, e.Field.Read(m, e.ID)) }
	if !slices.ContainsFunc(compiled, changes) {
		v = m.openVariant(m.c)
	} else if v, err = m.recompile(compiled); err != nil {
		return nil, err
	}
	for _, edit := range direct {
		edit.store(v)
	}
	return v, nil
}

// Original is the model as it was compiled: m itself, unless it is a variant.
func (m *Model) Original() *Model {
	if m.base != nil {
		return m.base
	}
	return m
}
