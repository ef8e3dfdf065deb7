package object

import "slices"

// The types of what a class holds, and of what is bound from it.
var (
	PropertyType     = NewType("property")
	StaticMethodType = NewType("staticmethod")
	ClassMethodType  = NewType("classmethod")
	MethodType       = NewType("method")
	SuperType        = NewType("super")

	nativePropertyType = NewType("getset_descriptor")
)

type nativeProperty struct {
	owner *Type
	get   func(t *Thread, self Value) Value
	set   func(t *Thread, self, v Value)
}

func (*nativeProperty) Type() *Type { return nativePropertyType }

// Property is property(Get, Set, Delete). A function that it lacks is None.
type Property struct{ Get, Set, Delete Value }

// Type implements Object.
func (*Property) Type() *Type { return PropertyType }

// Measure implements Measurable.
func (p *Property) Measure(m *Meter) { m.Visit(p.Get, p.Set, p.Delete) }

// StaticMethod is staticmethod(Function).
type StaticMethod struct{ Function Value }

// Type implements Object.
func (*StaticMethod) Type() *Type { return StaticMethodType }

// Measure implements Measurable.
func (s *StaticMethod) Measure(m *Meter) { m.Visit(s.Function) }

// Call implements Callable.
func (s *StaticMethod) Call(t *Thread, args []Value, names []string) Value {
	return t.CallKw(s.Function, args, names)
}

// ClassMethod is classmethod(Function).
type ClassMethod struct{ Function Value }

// Type implements Object.
func (*ClassMethod) Type() *Type { return ClassMethodType }

// Measure implements Measurable.
func (c *ClassMethod) Measure(m *Meter) { m.Visit(c.Function) }

// Method is a function bound to its first argument.
type Method struct{ Function, Self Value }

// NewMethod binds a function.
func (t *Thread) NewMethod(function, self Value) Value {
	t.Alloc(ObjectBytes)
	return Of(&Method{function, self})
}

// Type implements Object.
func (*Method) Type() *Type { return MethodType }

// Measure implements Measurable.
func (b *Method) Measure(m *Meter) { m.Visit(b.Function, b.Self) }

// Call implements Callable.
func (b *Method) Call(t *Thread, args []Value, names []string) Value {
	return t.CallWithSelf(b.Function, b.Self, args, names)
}

// GetAttr implements HasGetAttr.
func (b *Method) GetAttr(t *Thread, name string) (Value, bool) { return t.FindAttr(b.Function, name) }

// Compare implements HasCompare.
func (b *Method) Compare(_ *Thread, op Op, other Value) Value {
	if o, ok := other.Object().(*Method); ok && (op == Eq || op == Ne) {
		return Bool((*b == *o) == (op == Eq))
	}
	return NotImplemented
}

// Hash implements HasHash.
func (b *Method) Hash(t *Thread) int64 { return t.Hash(b.Function) }

// Super is super(Class, Self).
type Super struct {
	Class *Type
	Self  Value
}

// Type implements Object.
func (*Super) Type() *Type { return SuperType }

// Measure implements Measurable.
func (s *Super) Measure(m *Meter) { m.Visit(Of(s.Class), s.Self) }

// NewSuper returns super(class, self).
func (t *Thread) NewSuper(class, self Value) Value {
	c, ok := class.Object().(*Type)
	if !ok {
		panic(t.TypeErrorf("super() argument 1 must be a type, not %s", class.TypeName()))
	}
	s := &Super{c, self}
	if _, owner := s.receiver(); !owner.IsSubtype(c) {
		panic(t.TypeErrorf("super(type, obj): obj must be an instance or subtype of type"))
	}
	t.Alloc(ObjectBytes)
	return Of(s)
}

// receiver returns what attributes are bound to, which is absent in a class method, and the class to search.
func (s *Super) receiver() (Value, *Type) {
	if class, ok := s.Self.Object().(*Type); ok && class.IsSubtype(s.Class) {
		return Value{}, class
	}
	return s.Self, s.Self.Type()
}

func (s *Super) find(t *Thread, name *Str) Value {
	self, owner := s.receiver()
	rest := owner.ancestors[slices.Index(owner.ancestors, s.Class)+1:]
	if attr := lookupIn(rest, name); !attr.IsAbsent() {
		return t.bind(attr, self, owner)
	}
	t.refuseLacking(owner, name.text)
	return Value{}
}

// isMethod reports whether a class attribute takes the instance as its first argument.
func isMethod(attr Value) bool {
	switch o := attr.Object().(type) {
	case *Function:
		return true
	case *Builtin:
		return o.owner != nil
	}
	return false
}

// bind applies the descriptor protocol to an attribute of owner. Self is absent where the class itself was asked.
func (t *Thread) bind(attr, self Value, owner *Type) Value {
	switch o := attr.Object().(type) {
	case *StaticMethod:
		return o.Function
	case *ClassMethod:
		return t.NewMethod(o.Function, Of(owner))
	case *Instance:
		if get := o.Class.Lookup(nameGet); !get.IsAbsent() {
			return t.callSpecial(get, attr, self.Or(None), Of(owner))
		}
	case *nativeProperty:
		if !self.IsAbsent() {
			return o.get(t, t.receiver(o.owner, self))
		}
	case *Property:
		if self.IsAbsent() {
			return attr
		}
		if o.Get == None {
			panic(t.Errorf(AttributeError, "property of '%s' object has no getter", self.TypeName()))
		}
		return t.Call(o.Get, self)
	}
	if isMethod(attr) && !self.IsAbsent() {
		return t.NewMethod(attr, self)
	}
	return attr
}

// receiver checks that self is a value of a native type, and returns the form that the type's functions take.
func (t *Thread) receiver(owner *Type, self Value) Value {
	if owner == ObjectType {
		return self
	}
	typ := self.Type()
	if typ != owner && !typ.IsSubtype(owner) {
		panic(t.TypeErrorf("descriptor for '%s' objects doesn't apply to a '%s' object", owner.Name, self.TypeName()))
	}
	return self.Plain()
}

// overridesInstance reports whether a class attribute is a data descriptor.
func overridesInstance(attr Value) bool {
	switch o := attr.Object().(type) {
	case *Property, *nativeProperty:
		return true
	case *Instance:
		return !o.Class.Lookup(nameSet).IsAbsent() || !o.Class.Lookup(nameDelete).IsAbsent()
	}
	return false
}

// setThrough sets an attribute through its data descriptor, or deletes it if v is absent.
func (t *Thread) setThrough(attr, self Value, name *Str, v Value) {
	switch o := attr.Object().(type) {
	case *nativeProperty:
		if o.set == nil || v.IsAbsent() {
			panic(t.Refusef("changing the attribute %s of %s is not supported; make a new value", name, self.TypeName()))
		}
		o.set(t, t.receiver(o.owner, self), v)
	case *Property:
		function, role, args := o.Set, "setter", []Value{self, v}
		if v.IsAbsent() {
			function, role, args = o.Delete, "deleter", args[:1]
		}
		if function == None {
			panic(t.Errorf(AttributeError, "property '%s' of '%s' object has no %s", name, self.Type().QualName, role))
		}
		t.Call(function, args...)
	case *Instance:
		hook, args := nameSet, []Value{self, v}
		if v.IsAbsent() {
			hook, args = nameDelete, args[:1]
		}
		method := o.Class.Lookup(hook)
		if method.IsAbsent() {
			panic(t.Errorf(AttributeError, "%s", hook))
		}
		t.callSpecial(method, attr, args...)
	}
}
