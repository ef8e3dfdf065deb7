package mujoco

// #include "variant.h"
import "C"

import "slices"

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

// Actual is the model as this simulation has it, with its edits. It lasts until the next Vary or Close.
func (s *Sim) Actual() *Model {
	if s.variant != nil {
		return s.variant
	}
	return s.Model
}

// Vary makes a variant the simulation's model, and takes it over. Nil means the model itself.
// Call Reset or Load next, unless it fails: then nothing has changed.
func (s *Sim) Vary(variant *Model) error {
	next := s.Model
	if variant != nil {
		next = variant
	}
	// Plugins read the model when their data is made. And a reset that cannot put a tree to sleep
	// frees its mjData, so a model's first reset must not be of data that is in use.
	needsNewData := !sameSizes(next.c, &s.c.model) || next.c.nplugin > 0 || next.Sleeps
	if err := s.failure(C.shim_adopt(s.c, next.c, flag(needsNewData))); err != nil {
		variant.closeVariant()
		return err
	}
	s.disown()
	s.variant = variant
	return nil
}

// disown frees what the simulation has of its own of the model.
func (s *Sim) disown() {
	for _, array := range s.owned {
		C.free(array)
	}
	s.variant.closeVariant()
	s.owned, s.variant = nil, nil
	clear(s.replacedWelds)
}

func (m *Model) closeVariant() {
	if m != nil {
		m.Close()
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
		v.closeVariant()
		return nil, &Failure{
			Cause: "MuJoCo refuses the model with these settings: " + err.Error(),
			Cure:  "Use values nearer to the model's own",
		}
	}
	v.shareUnchanged()
	v.Layout = describe(v.c)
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
