package object

import "slices"

// Ordered reports whether CPython would iterate over s in the same order in every process.
func (s *Set) Ordered() bool { return !s.unordered || s.used < 2 }

func (s *Set) checkOrder(t *Thread) {
	if !s.Ordered() {
		panic(t.RefuseOrder())
	}
}

// RefuseOrder returns the refusal of what depends on the order of a set that is not Ordered.
func (t *Thread) RefuseOrder() *Stop {
	return t.Refusef("the order of a set of strings or objects differs from one run of Python to the next; " +
		"use sorted(...), or a list or a dict")
}

// Keys returns the keys in an order that may not be CPython's, for a use that does not depend on it.
func (s *Set) Keys(t *Thread) []Value {
	t.AllocItems(s.used, ValueBytes)
	keys := slices.Grow([]Value(nil), s.used)
	for slot := range s.slots(t) {
		keys = append(keys, slot.key)
	}
	return keys
}

// Disorder marks a set whose keys came in an order that may not be CPython's.
func (s *Set) Disorder() { s.unordered = true }

var setIteratorType = NewType("set_iterator")

// Iter implements Iterable.
func (s *Set) Iter(t *Thread) Iterator {
	s.checkOrder(t)
	next, used, ended := 0, s.used, false
	return t.NewIterator(setIteratorType, func(t *Thread) (Value, bool) {
		if s.used != used && !ended {
			panic(t.Errorf(RuntimeError, "Set changed size during iteration"))
		}
		for ; !ended && next < len(s.table); t.Work(1) {
			key := s.table[next].key
			next++
			if !key.IsAbsent() {
				return key, true
			}
		}
		ended = true
		return Value{}, false
	}, Of(s))
}

// Repr implements HasRepr.
func (s *Set) Repr(t *Thread) string { return s.reprAs(t, s.Type()) }

func (s *Set) reprAs(t *Thread, typ *Type) string {
	s.checkOrder(t)
	switch {
	case s.used == 0:
		return typ.Name + "()"
	case typ == SetType:
		return t.ReprItems(s, "{", s.Keys(t), "}")
	}
	return t.ReprItems(s, typ.Name+"({", s.Keys(t), "})")
}

// CollectUnordered is Collect for a use that does not depend on the order, and so takes any set.
func (t *Thread) CollectUnordered(iterable Value) []Value {
	if s, ok := iterable.Object().(*Set); ok {
		return s.Keys(t)
	}
	return t.Collect(iterable)
}
