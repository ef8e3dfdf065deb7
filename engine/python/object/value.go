// Package object is the value model and the runtime of the Python subset: values, types, operators, calls and limits.
//
// An operation gives CPython 3.12's answer, raises its exception, or refuses. Exceptions, refusals and limits all
// travel as Go panics, so no operation returns an error: Thread.Try catches an exception, and only Thread.Guard
// catches the rest.
//
// Native types, builtins and constants never change after package initialisation, so every run shares them.
// All that can change belongs to one Thread.
package object

import (
	"math"
	"unsafe"
)

// Kind says how a Value is held.
type Kind uint8

// The kinds up to KindNpFloat are scalars, which are held without an allocation.
const (
	KindNone Kind = iota
	KindBool
	KindInt
	KindFloat
	KindNpBool
	KindNpInt
	KindNpFloat
	KindObject
	KindAbsent
)

// Value is a Python value in two words. Go's == on values is identity. The zero Value is absent: an unbound
// variable or an argument that was not passed, which a program never sees.
//
// A scalar points at the tag of its kind and keeps its payload in bits. An object is an Object interface taken
// apart: its data pointer, and in bits its method table, which Go neither moves nor frees. No other file knows this.
type Value struct {
	ptr  unsafe.Pointer
	bits uint64
}

var tags [KindObject]byte

// interfaceWords is the layout of an Object.
type interfaceWords struct {
	table uintptr
	data  unsafe.Pointer
}

// Object is any value that is not a scalar. It must be a pointer. What it can do, it says by the interfaces in
// protocols.go.
type Object interface{ Type() *Type }

// The constants.
var (
	None           = Value{ptr: unsafe.Pointer(&tags[KindNone])}
	False          = Value{ptr: unsafe.Pointer(&tags[KindBool])}
	True           = Value{ptr: unsafe.Pointer(&tags[KindBool]), bits: 1}
	NotImplemented = Of(&singleton{NewType("NotImplementedType"), "NotImplemented"})
	Ellipsis       = Of(&singleton{NewType("ellipsis"), "Ellipsis"})
)

type singleton struct {
	typ  *Type
	name string
}

func (s *singleton) Type() *Type         { return s.typ }
func (s *singleton) Repr(*Thread) string { return s.name }

// Of returns an object as a value.
func Of(o Object) Value {
	words := (*interfaceWords)(unsafe.Pointer(&o))
	return Value{words.data, uint64(words.table)}
}

// Int returns an int.
func Int(n int64) Value { return Value{unsafe.Pointer(&tags[KindInt]), uint64(n)} }

// Float returns a float.
func Float(x float64) Value { return Value{unsafe.Pointer(&tags[KindFloat]), math.Float64bits(x)} }

// Bool returns True or False.
func Bool(b bool) Value { return Value{unsafe.Pointer(&tags[KindBool]), bit(b)} }

// NpInt returns a numpy.int64.
func NpInt(n int64) Value { return Value{unsafe.Pointer(&tags[KindNpInt]), uint64(n)} }

// NpFloat returns a numpy.float64.
func NpFloat(x float64) Value { return Value{unsafe.Pointer(&tags[KindNpFloat]), math.Float64bits(x)} }

// NpBool returns a numpy.bool.
func NpBool(b bool) Value { return Value{unsafe.Pointer(&tags[KindNpBool]), bit(b)} }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func (v Value) tag() uintptr { return uintptr(v.ptr) - uintptr(unsafe.Pointer(&tags)) }

// Kind says how v is held.
func (v Value) Kind() Kind {
	if tag := v.tag(); tag < uintptr(KindObject) {
		return Kind(tag)
	}
	if v.ptr == nil {
		return KindAbsent
	}
	return KindObject
}

// IsAbsent reports whether v is the zero Value.
func (v Value) IsAbsent() bool { return v.ptr == nil }

// IsScalar reports whether v is None or an unboxed number.
func (v Value) IsScalar() bool { return v.tag() < uintptr(KindObject) }

// IsInt reports whether v's type is exactly int.
func (v Value) IsInt() bool { return v.ptr == unsafe.Pointer(&tags[KindInt]) }

// IsFloat reports whether v's type is exactly float.
func (v Value) IsFloat() bool { return v.ptr == unsafe.Pointer(&tags[KindFloat]) }

// IsBool reports whether v is True or False.
func (v Value) IsBool() bool { return v.ptr == unsafe.Pointer(&tags[KindBool]) }

// IsNumpy reports whether v is one of numpy's scalars.
func (v Value) IsNumpy() bool { return v.tag()-uintptr(KindNpBool) <= uintptr(KindNpFloat-KindNpBool) }

// Given reports whether an optional argument was passed, and was not None.
func (v Value) Given() bool { return v.ptr != nil && v.ptr != None.ptr }

// Or returns v, or fallback if v is absent.
func (v Value) Or(fallback Value) Value {
	if v.ptr == nil {
		return fallback
	}
	return v
}

// Int returns the payload of an int or a bool, Python's or numpy's.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns the payload of a float, Python's or numpy's.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Bool returns the payload of a bool, Python's or numpy's.
func (v Value) Bool() bool { return v.bits != 0 }

// Number returns any numeric scalar as a float64.
func (v Value) Number() (float64, bool) {
	switch v.tag() {
	case uintptr(KindFloat), uintptr(KindNpFloat):
		return v.Float(), true
	case uintptr(KindInt), uintptr(KindBool), uintptr(KindNpInt), uintptr(KindNpBool):
		return float64(v.Int()), true
	}
	return 0, false
}

func (v Value) isNumber() bool { return v.tag()-uintptr(KindBool) <= uintptr(KindNpFloat-KindBool) }

// IsFloating reports whether v is a float or a numpy.float64.
func (v Value) IsFloating() bool { return v.IsFloat() || v.tag() == uintptr(KindNpFloat) }

// Object returns the object that v holds, or nil for a scalar.
func (v Value) Object() Object {
	if v.IsScalar() {
		return nil
	}
	words := interfaceWords{uintptr(v.bits), v.ptr}
	return *(*Object)(unsafe.Pointer(&words))
}

// instanceTable is the bits of any *Instance.
var instanceTable = Of((*Instance)(nil)).bits

// instance is a quick v.Object().(*Instance), which gives nil for any other value.
func (v Value) instance() *Instance {
	if v.bits == instanceTable && v.tag() >= uintptr(KindObject) {
		return (*Instance)(v.ptr)
	}
	return nil
}

// tuple is nil for what is not exactly a tuple.
func (v Value) tuple() *Tuple {
	tuple, _ := v.Object().(*Tuple)
	return tuple
}

// is reports whether v is s itself.
func (v Value) is(s *Str) bool { return v.ptr == unsafe.Pointer(s) }

// Plain returns the int, float, str, tuple, list, dict or set inside an instance of a subclass, and any other
// value as it is.
func (v Value) Plain() Value {
	if instance, ok := v.Object().(*Instance); ok && !instance.Base.IsAbsent() {
		return instance.Base
	}
	return v
}

// Type returns type(v).
func (v Value) Type() *Type {
	if v.IsScalar() {
		return scalarTypes[v.tag()]
	}
	return v.Object().Type()
}

// TypeName returns the name that error messages give to v's type.
func (v Value) TypeName() string { return v.Type().messageName() }
