package object

import "slices"

// Instance is a value of a class that the program defined, or an exception.
type Instance struct {
	Class *Type
	Attrs Dict
	// Base is the native value, if the class derives from a native type other than object.
	Base     Value
	identity int64
}

// Type implements Object.
func (o *Instance) Type() *Type { return o.Class }

// Measure implements Measurable.
func (o *Instance) Measure(m *Meter) {
	m.Visit(Of(&o.Attrs), o.Base, Of(o.Class))
}

// Call implements Callable.
func (c *Type) Call(t *Thread, args []Value, names []string) Value {
	if c.meta != nil {
		return t.callMethod(c.meta.Lookup(nameCall), Of(c), args, names)
	}
	return c.Construct(t, args, names)
}

// Construct is type.__call__: it makes a value of c.
func (c *Type) Construct(t *Thread, args []Value, names []string) Value {
	switch {
	case c.constructor != nil:
		return c.constructor.Call(t, args, names)
	case !c.hasInstances:
		panic(t.Refusef("calling the type %s is not supported", c.FullName()))
	}
	create, initialize := c.Lookup(nameNew), c.Lookup(nameInit)
	var self Value
	if create == objectNew {
		self = Of(t.NewInstance(c))
		if initialize == objectInit && len(args) > 0 {
			if c.user && c.Module != MainModule && !t.InVersion1() {
				panic(t.Refusef("%s() does not support arguments; leave them out", c.FullName()))
			}
			panic(t.TypeErrorf("%s() takes no arguments", c.Name))
		}
	} else {
		self = t.CallWithSelf(t.bind(create, Value{}, c), Of(c), args, names)
		if !self.Type().IsSubtype(c) {
			return self
		}
		initialize = self.Type().Lookup(nameInit)
	}
	if initialize == objectInit {
		return self
	}
	if result := t.callMethod(initialize, self, args, names); result != None {
		panic(t.TypeErrorf("__init__() should return None, not '%s'", result.TypeName()))
	}
	return self
}

// IsInstance returns isinstance(v, classes), where classes is a class, a union or a tuple of them.
func (t *Thread) IsInstance(v, classes Value) bool {
	return t.anyClass(classes, "isinstance() arg 2 must be a type, a tuple of types, or a union", func(c *Type) bool {
		if hook := special(Of(c), nameInstanceCheck); !hook.IsAbsent() && v.Type() != c {
			return t.Truth(t.callSpecial(hook, Of(c), v))
		}
		return v.Type().IsSubtype(c)
	})
}

// IsSubclass returns issubclass(class, classes).
func (t *Thread) IsSubclass(class *Type, classes Value) bool {
	return t.anyClass(classes, "issubclass() arg 2 must be a class, a tuple of classes, or a union", func(c *Type) bool {
		if hook := special(Of(c), nameSubclassCheck); !hook.IsAbsent() {
			return t.Truth(t.callSpecial(hook, Of(c), Of(class)))
		}
		return class.IsSubtype(c)
	})
}

var nameInstanceCheck, nameSubclassCheck = NewName("__instancecheck__"), NewName("__subclasscheck__")

func (t *Thread) anyClass(classes Value, complaint string, test func(*Type) bool) bool {
	t.Work(4)
	var members []Value
	switch o := classes.Plain().Object().(type) {
	case *Type:
		return test(o)
	case *Tuple:
		members = o.Items
	case *Hint:
		if o.union == nil {
			panic(t.Refusef("checking against %s is not supported; name the classes in a tuple", o.text))
		}
		members = o.union
	default:
		panic(t.TypeErrorf("%s", complaint))
	}
	t.Enter()
	found := slices.ContainsFunc(members, func(member Value) bool { return t.anyClass(member, complaint, test) })
	t.Leave()
	return found
}
