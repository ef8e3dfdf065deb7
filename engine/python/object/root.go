package object

import "slices"

// The methods of object for which the runtime has shortcuts.
var objectNew, objectInit, objectSetAttr, objectEq, objectHash Value

func init() {
	defineProtocolMethods()
	defineObject()
	defineClassView()
	objectNew, objectInit = ObjectType.Lookup(nameNew), ObjectType.Lookup(nameInit)
	objectSetAttr, objectHash = ObjectType.Lookup(nameSetAttr), ObjectType.Lookup(nameHash)
	objectEq = ObjectType.Lookup(forwardNames[Eq])
}

func defineObject() {
	c := ObjectType
	c.Define("__new__", Of(NewRawBuiltin("__new__", newObject)))
	c.RawMethod("__init__", func(t *Thread, args []Value, _ []string) Value {
		if _, isContainer := args[0].Object().(HasSetItem); isContainer && !t.InVersion1() {
			panic(t.Refusef("calling __init__ on a %s is not supported; make a new one", args[0].TypeName()))
		}
		if typ := args[0].Type(); len(args) > 1 && (typ.Lookup(nameInit) != objectInit || typ.Lookup(nameNew) == objectNew) {
			panic(t.TypeErrorf("object.__init__() takes exactly one argument (the instance to initialize)"))
		}
		return None
	})
	c.ClassMethod("__init_subclass__(cls, /)", func(*Thread, []Value) Value { return None })
	c.Getter("__class__", func(_ *Thread, self Value) Value { return Of(self.Type()) })
	c.Getter("__dict__", func(t *Thread, self Value) Value {
		if class, ok := self.Object().(*Type); ok && class.user && !t.inLibrary() {
			t.Alloc(ObjectBytes)
			return Of(&classView{class})
		}
		return Of(t.Vars(self))
	})
	c.Method("__getattribute__(name, /)", func(t *Thread, args []Value) Value {
		name := t.ToName(args[1])
		attr := t.plainAttr(args[0], name)
		if attr.IsAbsent() {
			panic(t.noAttribute(args[0], name))
		}
		return attr
	})
	c.Method("__setattr__(name, value, /)", func(t *Thread, args []Value) Value {
		t.storePlainAttr(args[0], t.ToName(args[1]), args[2])
		return None
	})
	c.Method("__delattr__(name, /)", func(t *Thread, args []Value) Value {
		t.storePlainAttr(args[0], t.ToName(args[1]), Value{})
		return None
	})
	c.Method("__eq__(other, /)", func(t *Thread, args []Value) Value {
		if isNativeValue(args[0]) {
			return t.tryCompare(Eq, args[0], args[1])
		}
		return identityEqual(args[0], args[1])
	})
	c.Method("__ne__(other, /)", func(t *Thread, args []Value) Value {
		equal := t.tryCompare(Eq, args[0], args[1])
		if equal == NotImplemented {
			return equal
		}
		return Bool(!t.Truth(equal))
	})
	for _, op := range []Op{Lt, Le, Gt, Ge} {
		c.Method(forwardNames[op].text+"(other, /)", func(t *Thread, args []Value) Value {
			if isNativeValue(args[0]) {
				return t.tryCompare(op, args[0], args[1])
			}
			return NotImplemented
		})
	}
	c.Method("__hash__()", func(t *Thread, args []Value) Value {
		if !t.InHashMethod() {
			return t.VisibleHash(args[0])
		}
		return Int(t.Identity(args[0]))
	})
	c.Method("__repr__()", func(t *Thread, args []Value) Value {
		if isNativeValue(args[0]) {
			return t.Str(t.Repr(args[0]))
		}
		panic(t.refuseAddress(args[0]))
	})
	c.Method("__str__()", func(t *Thread, args []Value) Value {
		if isNativeValue(args[0]) {
			return t.Str(t.Display(args[0]))
		}
		return t.Str(t.Repr(args[0]))
	})
	c.Method("__format__(spec, /)", func(t *Thread, args []Value) Value {
		spec := t.ToString(args[1])
		if isNativeValue(args[0]) {
			return t.Str(t.Format(args[0], spec))
		}
		if spec != "" {
			panic(t.TypeErrorf("unsupported format string passed to %s.__format__", args[0].TypeName()))
		}
		return t.Str(t.Display(args[0]))
	})
}

// isNativeValue reports whether v works through interfaces. Its type then leaves the special methods that it does
// not Expose to object, whose versions must stand in for them.
func isNativeValue(v Value) bool { return special(v, nameRepr).IsAbsent() }

// ToName returns the str that names an attribute.
func (t *Thread) ToName(v Value) *Str {
	text, ok := v.AsString()
	if !ok {
		panic(t.TypeErrorf("attribute name must be string, not '%s'", v.TypeName()))
	}
	if s := v.Plain().Object().(*Str); s.hash != 0 {
		return s
	}
	t.Alloc(ObjectBytes + len(text))
	t.Work(len(text))
	return NewName(text)
}

func newObject(t *Thread, args []Value, names []string) Value {
	class := t.classToCreate(ObjectType, args, names)
	if class.nativeBase() != nil {
		panic(t.TypeErrorf("object.__new__(%[1]s) is not safe, use %[2]s.__new__()", class.Name, class.nativeBase().Name))
	}
	if len(args) > 1 && class.Lookup(nameNew) != objectNew {
		panic(t.TypeErrorf("object.__new__() takes exactly one argument (the type to instantiate)"))
	}
	return Of(t.NewInstance(class))
}

func (t *Thread) classToCreate(base *Type, args []Value, names []string) *Type {
	if len(args) == len(names) {
		panic(t.TypeErrorf("%s.__new__(): not enough arguments", base.Name))
	}
	class, ok := args[0].Object().(*Type)
	if !ok || !class.IsSubtype(base) || class != base && !class.hasInstances {
		panic(t.TypeErrorf("%[1]s.__new__(X): X is not a subtype of %[1]s", base.Name))
	}
	return class
}

// AllowSubclasses makes a native type Subclassable, and gives it a __new__. That of an immutable type passes its
// arguments to the constructor. That of a mutable one passes none, and leaves them to __init__.
func (c *Type) AllowSubclasses(immutable bool) {
	c.Subclassable = true
	c.Define("__new__", Of(NewRawBuiltin("__new__", func(t *Thread, args []Value, names []string) Value {
		class := t.classToCreate(c, args, names)
		if c.isException {
			return t.NewException(class, slices.Clone(args[1:len(args)-len(names)])...).Self
		}
		if !immutable {
			args, names = args[:1], nil
		}
		base := c.Construct(t, args[1:], names)
		if class == c {
			return base
		}
		instance := t.NewInstance(class)
		instance.Base = base
		return Of(instance)
	})))
}

// Vars returns v.__dict__. That of a class is a copy.
func (t *Thread) Vars(v Value) *Dict {
	switch o := v.Object().(type) {
	case *Instance:
		if !o.Class.hasAttrs {
			break
		}
		if len(o.Class.slots) > 0 {
			panic(t.Refusef("the __dict__ of an object with __slots__ is not supported; use getattr"))
		}
		return &o.Attrs
	case *Type:
		if o.user {
			return o.attrs.Copy(t)
		}
		panic(t.Refusef("the __dict__ of %s is not supported; use getattr", o.FullName()))
	case *Function:
		if o.attrs == nil {
			o.attrs = t.NewDict()
		}
		return o.attrs
	default:
		if v.Type().Lacks == "" {
			panic(t.Refusef("the __dict__ of %s is not supported; use getattr", v.TypeName()))
		}
	}
	t.refuseListed(v, "__dict__")
	panic(t.Errorf(AttributeError, "'%s' object has no attribute '__dict__'", v.TypeName()))
}
