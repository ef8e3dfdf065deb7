package stdlib

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// introspection lets the modules in lib/ look into values in ways that programs cannot.
func introspection() map[string]value {
	test := func(name string, holds func(t *thread, v value) bool) *object.Builtin {
		return object.NewBuiltin(name+"(value, /)", func(t *thread, args []value) value {
			return object.Bool(holds(t, args[0]))
		})
	}
	return object.Functions(
		test("_is_abstract", isAbstract),
		test("_is_descriptor", isDescriptor),
		test("_is_unhashable", isUnhashable),
		test("_is_scalar", func(_ *thread, v value) bool { return v.IsScalar() }),
		object.NewBuiltin("_implements(value, method, /)", func(t *thread, args []value) value {
			return object.Bool(implements(t, args[0], t.ToString(args[1])))
		}),
		object.NewBuiltin("_namespace(class, /)", namespace),
		object.NewBuiltin("_annotation_text(annotation, /)", annotationText),
		object.NewBuiltin("_class_default(class, name, otherwise, /)", classDefault),
		object.NewBuiltin("_attributes(function, /)", functionAttributes),
		object.NewBuiltin("_bind(method, self, /)", func(t *thread, args []value) value {
			return t.NewMethod(args[0].Object().(*object.Method).Function, args[1])
		}),
	)
}

// isAbstract looks for abstractmethod's mark, also through a property, a static method or a class method.
func isAbstract(t *thread, attribute value) bool {
	var inner []value
	switch o := attribute.Object().(type) {
	case *object.Property:
		inner = []value{o.Get, o.Set, o.Delete}
	case *object.StaticMethod:
		inner = []value{o.Function}
	case *object.ClassMethod:
		inner = []value{o.Function}
	case *object.Function, *object.Instance:
		mark, found := t.FindAttr(attribute, "__isabstractmethod__")
		return found && t.Truth(mark)
	}
	t.Work(4)
	t.Enter()
	found := slices.ContainsFunc(inner, func(function value) bool { return isAbstract(t, function) })
	t.Leave()
	return found
}

func isDescriptor(_ *thread, v value) bool {
	switch o := v.Object().(type) {
	case *object.Function, *object.Property, *object.StaticMethod, *object.ClassMethod:
		return true
	case *object.Instance:
		return slices.ContainsFunc([]string{"__get__", "__set__", "__delete__"}, func(hook string) bool {
			return !o.Class.Lookup(object.NewName(hook)).IsAbsent()
		})
	}
	return false
}

// isUnhashable looks only at the class: a tuple that holds a list is not.
func isUnhashable(_ *thread, v value) bool {
	if v.Type().Lookup(object.NewName("__hash__")) == object.None {
		return true
	}
	_, compares := v.Object().(object.HasCompare)
	_, hashes := v.Object().(object.HasHash)
	return compares && !hashes
}

// implements reports whether a value's type has a method, which a native type may do through an interface.
func implements(t *thread, v value, method string) bool {
	if found := v.Type().Lookup(object.NewName(method)); !found.IsAbsent() && method != "__hash__" {
		return found != object.None
	}
	native := v.Plain().Object()
	_, isIterator := native.(object.Iterator)
	switch method {
	case "__call__":
		return object.IsCallable(v)
	case "__hash__":
		return !isUnhashable(t, v.Plain())
	case "__len__":
		_, sized := native.(object.HasLen)
		return sized
	case "__iter__":
		_, iterable := native.(object.Iterable)
		return iterable || isIterator
	}
	return method == "__next__" && isIterator
}

// namespace is a class's __dict__, but empty for a native type.
func namespace(t *thread, args []value) value {
	if args[0].Object().(*object.Type).IsUser() {
		return object.Of(t.Vars(args[0]))
	}
	return object.Of(t.NewDict())
}

func annotationText(t *thread, args []value) value {
	switch o := args[0].Object().(type) {
	case *object.Hint:
		return t.Str(o.Text())
	case *object.Str:
		return args[0]
	}
	return object.Text("")
}

// classDefault is getattr, but for a slot, which holds no default.
func classDefault(t *thread, args []value) value {
	name := t.ToString(args[1])
	if !args[0].Object().(*object.Type).Lookup(object.NewName(name)).IsAbsent() {
		if found, ok := t.FindAttr(args[0], name); ok {
			return found
		}
	}
	return args[2]
}

// functionAttributes returns what functools.wraps copies.
func functionAttributes(t *thread, args []value) value {
	attributes := t.NewDict()
	wrapped := args[0]
	if method, ok := wrapped.Object().(*object.Method); ok {
		wrapped = method.Function
	}
	if builtin, ok := wrapped.Object().(*object.Builtin); ok {
		attributes.SetText(t, "__name__", t.Str(builtin.Name))
		return object.Of(attributes)
	}
	for _, name := range []string{"__module__", "__name__", "__qualname__", "__doc__"} {
		if found, ok := t.FindAttr(wrapped, name); ok {
			attributes.SetText(t, name, found)
		}
	}
	if function, ok := wrapped.Object().(*object.Function); ok && function.Attrs() != nil {
		for name, attribute := range function.Attrs().All() {
			attributes.Set(t, name, attribute)
		}
	}
	return object.Of(attributes)
}
