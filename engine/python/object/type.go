package object

import (
	"slices"
	"strings"
)

// The builtin types.
var (
	ObjectType    = &Type{Name: "object", QualName: "object", Module: "builtins", Subclassable: true, hasInstances: true}
	TypeType      = NewType("type")
	NoneType      = NewType("NoneType")
	BoolType      = NewType("bool")
	IntType       = NewType("int")
	FloatType     = NewType("float")
	NpBoolType    = NewType("numpy.bool")
	NpIntType     = NewType("numpy.int64")
	NpFloatType   = NewType("numpy.float64")
	StrType       = NewType("str")
	ListType      = NewType("list")
	TupleType     = NewType("tuple")
	DictType      = NewType("dict")
	SetType       = NewType("set")
	FrozenSetType = NewType("frozenset")
	RangeType     = NewType("range")
	SliceType     = NewType("slice")

	scalarTypes = [KindObject]*Type{NoneType, BoolType, IntType, FloatType, NpBoolType, NpIntType, NpFloatType}
)

func init() {
	BoolType.Inherit(IntType)
	NpFloatType.Inherit(FloatType)
}

// Type is a class. A native one is defined in Go during package initialisation, and never changes afterwards.
type Type struct {
	Name, QualName, Module string
	// Lacks lists, with spaces between them, the attributes that CPython has and a native type does not. They are
	// refused, and any other missing one is an AttributeError. If it is empty, all missing ones are refused.
	Lacks string
	// Subclassable lets a class derive from a native type. Its instances then keep the native value in Base.
	Subclassable bool
	// Generic lets a native type be subscripted, as in list[float].
	Generic bool

	attrs        Dict
	bases        []*Type
	ancestors    []*Type // the method resolution order, without the type itself
	meta         *Type
	constructor  *Builtin
	native       *Type // the native type whose value a class's instances hold, or nil
	user         bool  // made by the program, and so mutable
	hasInstances bool  // its values are Instances
	hasAttrs     bool  // its instances take attributes that no __slots__ names
	isException  bool
	slots        []string
	attrsHint    int          // how many attributes its instances have had, to size the next
	lookups      *lookupCache // of a class that the program made
}

// NewType returns a native type. The name has its module in front, unless it is a builtin.
func NewType(name string) *Type {
	module := "builtins"
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		module, name = name[:dot], name[dot+1:]
	}
	root := []*Type{ObjectType}
	return &Type{Name: name, QualName: name, Module: module, bases: root, ancestors: root}
}

// Inherit sets the bases of a native type, whose own bases must be set already.
func (c *Type) Inherit(bases ...*Type) {
	c.bases = bases
	c.ancestors, _ = linearize(bases)
}

// Type implements Object.
func (c *Type) Type() *Type {
	if c.meta != nil {
		return c.meta
	}
	return TypeType
}

// IsUser reports whether a class statement made c.
func (c *Type) IsUser() bool { return c.user }

// Bases returns the direct bases, which the caller must not change.
func (c *Type) Bases() []*Type { return c.bases }

// Ancestors returns the method resolution order after c itself, which the caller must not change.
func (c *Type) Ancestors() []*Type { return c.ancestors }

// Attrs returns c's own attributes, which the caller must not change.
func (c *Type) Attrs() *Dict { return &c.attrs }

// IsSubtype reports whether c is base or derives from it.
func (c *Type) IsSubtype(base *Type) bool { return c == base || slices.Contains(c.ancestors, base) }

// Lookup returns the attribute of c or its ancestors, unbound, or an absent value.
func (c *Type) Lookup(name *Str) Value {
	cache := c.lookups
	if cache == nil {
		return c.search(name)
	}
	recent := &cache.recent[uint64(name.hash)%uint64(len(cache.recent))]
	if recent.name != name || recent.epoch != cache.thread.classEpoch {
		recent.name, recent.attr, recent.epoch = name, c.search(name), cache.thread.classEpoch
	}
	return recent.attr
}

// lookupCache has a class's latest lookups, most of which are of special methods.
type lookupCache struct {
	thread *Thread
	recent [13]struct {
		name  *Str
		attr  Value
		epoch uint64
	}
}

func (c *Type) search(name *Str) Value {
	if v := c.attrs.Named(name); !v.IsAbsent() {
		return v
	}
	return lookupIn(c.ancestors, name)
}

func lookupIn(types []*Type, name *Str) Value {
	for _, typ := range types {
		if v := typ.attrs.Named(name); !v.IsAbsent() {
			return v
		}
	}
	return Value{}
}

// FullName returns the name with its module in front, unless it is a builtin.
func (c *Type) FullName() string {
	if c.Module == "builtins" {
		return c.QualName
	}
	return c.Module + "." + c.QualName
}

// HasFullName reports whether FullName is name, without building it.
func (c *Type) HasFullName(name string) bool {
	module, ok := strings.CutSuffix(name, c.QualName)
	return ok && (module == "" && c.Module == "builtins" || strings.TrimSuffix(module, ".") == c.Module)
}

func (c *Type) messageName() string {
	if c.user {
		return c.Name
	}
	return c.FullName()
}

func (c *Type) tracebackName() string { return strings.TrimPrefix(c.FullName(), MainModule+".") }

// Define sets an attribute of a native type.
func (c *Type) Define(name string, v Value) { c.attrs.setNamed(nil, NewName(name), v) }

// Method defines a method of a native type. Its function gets self, made Plain, before the signature's parameters.
func (c *Type) Method(signature string, fn Func) {
	method := newBuiltin(signature, fn, c)
	c.Define(method.Name, Of(method))
}

// ClassMethod defines a function of a native type whose first parameter is the class.
func (c *Type) ClassMethod(signature string, fn Func) {
	function := NewBuiltin(signature, fn)
	c.Define(function.Name, Of(&ClassMethod{Of(function)}))
}

// Getter defines a read-only attribute of a native type's values. Self is made Plain.
func (c *Type) Getter(name string, get func(t *Thread, self Value) Value) { c.Property(name, get, nil) }

// Property defines an attribute of a native type's values. Self is made Plain.
func (c *Type) Property(name string, get func(t *Thread, self Value) Value, set func(t *Thread, self, v Value)) {
	c.Define(name, Of(&nativeProperty{c, get, set}))
}

// Constructor defines what calling a native type does.
func (c *Type) Constructor(signature string, fn Func) { c.constructor = NewBuiltin(signature, fn) }

// Repr implements HasRepr.
func (c *Type) Repr(*Thread) string { return "<class '" + c.FullName() + "'>" }

// Measure implements Measurable.
func (c *Type) Measure(m *Meter) {
	if !c.user {
		return
	}
	m.Add(classBytes + len(c.Name) + len(c.QualName) + len(c.Module))
	if c.lookups != nil {
		clear(c.lookups.recent[:])
	}
	c.attrs.Measure(m)
	m.Visit(Of(c.Type()))
	for _, ancestor := range c.ancestors {
		m.Values([]Value{Of(ancestor)})
	}
}

// linearize merges the resolution orders of bases by the C3 rule. It reports whether they are consistent.
func linearize(bases []*Type) ([]*Type, bool) {
	var lists [][]*Type
	for _, base := range bases {
		lists = append(lists, append([]*Type{base}, base.ancestors...))
	}
	lists = append(lists, bases)
	inATail := func(typ *Type) bool {
		return slices.ContainsFunc(lists, func(list []*Type) bool { return slices.Contains(list[1:], typ) })
	}
	var order []*Type
	for len(lists) > 0 {
		first := slices.IndexFunc(lists, func(list []*Type) bool { return !inATail(list[0]) })
		if first < 0 {
			return nil, false
		}
		next := lists[first][0]
		order = append(order, next)
		for i, list := range lists {
			if list[0] == next {
				lists[i] = list[1:]
			}
		}
		lists = slices.DeleteFunc(lists, func(list []*Type) bool { return len(list) == 0 })
	}
	return order, true
}
