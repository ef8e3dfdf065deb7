package builtin

import "github.com/mujoco-mcp/mujoco-mcp/engine/python/object"

func asType(v value) *object.Type { return v.Object().(*object.Type) }

func typeValues(types ...*object.Type) []value {
	values := make([]value, len(types))
	for i, typ := range types {
		values[i] = object.Of(typ)
	}
	return values
}

func defineClasses() {
	defineType(object.TypeType)
	defineProperty(object.PropertyType)
	defineWrapper(object.StaticMethodType,
		func(function value) object.Object { return &object.StaticMethod{Function: function} },
		func(self value) value { return self.Object().(*object.StaticMethod).Function })
	defineWrapper(object.ClassMethodType,
		func(function value) object.Object { return &object.ClassMethod{Function: function} },
		func(self value) value { return self.Object().(*object.ClassMethod).Function })
	object.SuperType.Constructor("super(cls=, obj=, /)", func(t *thread, a []value) value {
		if a[1].IsAbsent() {
			panic(t.Refusef("this use of super is not supported; write super() or super(Class, self)"))
		}
		return t.NewSuper(a[0], a[1])
	})

	object.FunctionType.Lacks = "__annotations__"
	object.FunctionType.Method("__get__(obj, cls=, /)", func(t *thread, a []value) value {
		if a[1] == none {
			return a[0]
		}
		return t.NewMethod(a[0], a[1])
	})
	object.BuiltinType.Lacks = "-"
	for _, name := range []string{"__name__", "__qualname__"} {
		object.BuiltinType.Getter(name, func(t *thread, self value) value {
			return t.Str(self.Object().(*object.Builtin).Name)
		})
	}
	object.MethodType.Lacks = "-"
	asMethod := func(v value) *object.Method { return v.Object().(*object.Method) }
	object.MethodType.Getter("__func__", func(_ *thread, self value) value { return asMethod(self).Function })
	object.MethodType.Getter("__self__", func(_ *thread, self value) value { return asMethod(self).Self })
}

func defineType(c *object.Type) {
	c.Subclassable, c.Generic, c.Lacks = true, true, "-"
	c.Constructor("type(obj, bases=, namespace=, /, **keywords)", newType)
	c.RawMethod("__call__", func(t *thread, args []value, names []string) value {
		return asType(args[0]).Construct(t, args[1:], names)
	})
	c.Method("__repr__()", func(t *thread, a []value) value { return t.Str(asType(a[0]).Repr(t)) })
	c.Method("__instancecheck__(obj, /)", func(_ *thread, a []value) value {
		return object.Bool(a[1].Type().IsSubtype(asType(a[0])))
	})
	c.Method("__subclasscheck__(cls, /)", func(_ *thread, a []value) value {
		class, ok := a[1].Object().(*object.Type)
		return object.Bool(ok && class.IsSubtype(asType(a[0])))
	})
	defineName(c, "__name__", func(class *object.Type) *string { return &class.Name })
	defineName(c, "__qualname__", func(class *object.Type) *string { return &class.QualName })
	defineName(c, "__module__", func(class *object.Type) *string { return &class.Module })
	order := func(self value) []value { return append([]value{self}, typeValues(asType(self).Ancestors()...)...) }
	c.Getter("__mro__", func(t *thread, self value) value { return t.NewTuple(order(self)...) })
	c.Method("mro()", func(t *thread, a []value) value { return t.NewList(order(a[0])) })
	c.Getter("__bases__", func(t *thread, self value) value { return t.NewTuple(typeValues(asType(self).Bases()...)...) })
	c.Property("__annotations__", func(t *thread, self value) value {
		return asType(self).Attrs().GetText("__annotations__").Or(object.Of(t.NewDict()))
	}, func(t *thread, self, v value) { t.DefineInClass(asType(self), "__annotations__", v) })
}

func defineName(c *object.Type, name string, field func(*object.Type) *string) {
	get := func(t *thread, self value) value { return t.Str(*field(asType(self))) }
	c.Property(name, get, func(t *thread, self, v value) {
		if !asType(self).IsUser() {
			panic(t.TypeErrorf("cannot set '%s' attribute of immutable type '%s'", name, asType(self).FullName()))
		}
		*field(asType(self)) = t.ToString(v)
	})
}

func newType(t *thread, args []value) value {
	if args[1].IsAbsent() && args[3].IsAbsent() {
		return object.Of(args[0].Type())
	}
	name, isText := args[0].AsString()
	bases, isTuple := args[1].Plain().Object().(*object.Tuple)
	namespace, isDict := args[2].Plain().Object().(*object.Dict)
	if !isText || !isTuple || !isDict {
		panic(t.TypeErrorf("type() takes 1 argument, or a str, a tuple and a dict"))
	}
	spec := object.ClassSpec{Name: name, Bases: bases.Items, Namespace: namespace}
	if !args[3].IsAbsent() {
		for key, v := range asDict(args[3]).All() {
			spec.Keywords, spec.KeywordValues = append(spec.Keywords, t.ToString(key)), append(spec.KeywordValues, v)
		}
	}
	return object.Of(t.BuildClass(spec))
}

func defineProperty(c *object.Type) {
	c.Lacks = "__set__ __delete__ __set_name__ __get__"
	create := func(t *thread, p object.Property) value {
		t.Alloc(object.ObjectBytes)
		return object.Of(&p)
	}
	c.Constructor("property(fget=, fset=, fdel=, doc=)", func(t *thread, a []value) value {
		return create(t, object.Property{Get: a[0].Or(none), Set: a[1].Or(none), Delete: a[2].Or(none)})
	})
	role := func(attribute, decorator string, field func(*object.Property) *value) {
		c.Getter(attribute, func(_ *thread, self value) value { return *field(self.Object().(*object.Property)) })
		c.Method(decorator+"(function, /)", func(t *thread, a []value) value {
			changed := *a[0].Object().(*object.Property)
			*field(&changed) = a[1]
			return create(t, changed)
		})
	}
	role("fget", "getter", func(p *object.Property) *value { return &p.Get })
	role("fset", "setter", func(p *object.Property) *value { return &p.Set })
	role("fdel", "deleter", func(p *object.Property) *value { return &p.Delete })
	c.Getter("__isabstractmethod__", func(t *thread, self value) value {
		p := self.Object().(*object.Property)
		return object.Bool(isAbstract(t, p.Get) || isAbstract(t, p.Set) || isAbstract(t, p.Delete))
	})
}

func isAbstract(t *thread, function value) bool {
	mark, _ := t.FindAttr(function, "__isabstractmethod__")
	return flag(t, mark)
}

// defineWrapper defines staticmethod or classmethod.
func defineWrapper(c *object.Type, wrap func(function value) object.Object, unwrap func(self value) value) {
	c.Lacks = "__get__"
	c.Constructor(c.Name+"(function, /)", func(t *thread, a []value) value {
		t.Alloc(object.ObjectBytes)
		return object.Of(wrap(a[0]))
	})
	for _, name := range []string{"__func__", "__wrapped__"} {
		c.Getter(name, func(_ *thread, self value) value { return unwrap(self) })
	}
	c.Getter("__name__", func(t *thread, self value) value { return t.GetAttr(unwrap(self), "__name__") })
	c.Getter("__isabstractmethod__", func(t *thread, self value) value { return object.Bool(isAbstract(t, unwrap(self))) })
}
