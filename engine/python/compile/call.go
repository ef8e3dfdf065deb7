package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// invoke evaluates a call's arguments and calls fn, with self in front unless it is absent.
type invoke func(f *frame, fn, self value) value

func (c *compiler) call(n *syntax.Call) expr {
	c.weight++
	if c.isBuiltin(n.Func, "super") && len(n.Args)+len(n.Keywords) == 0 {
		return c.implicitSuper(n)
	}
	isOrderFree := func(name string) bool { return c.isBuiltin(n.Func, name) }
	if len(n.Args) == 1 && len(n.Keywords) == 0 && slices.ContainsFunc(orderFreeBuiltins, isOrderFree) {
		c.allowAnyOrder(n.Args[0])
	}
	if name, generator := reduced(n); c.runsAsLoop(generator) {
		return c.reduction(name, n, generator)
	}
	if quick := c.intrinsic(n); quick != nil {
		return quick
	}
	method, isAttribute := n.Func.(*syntax.Attribute)
	if !isAttribute || c.memos != nil || c.importedName(method.Value) != "" {
		callee := c.expr(n.Func)
		call := c.arguments(n)
		return func(f *frame) value {
			fn, self := object.Unbind(callee(f))
			return call(f, fn, self)
		}
	}
	owner, place := c.operand(method.Value), placeOf(method)
	name, cache := c.intern(c.scope.mangle(method.Attr)), c.newCache()
	call := c.arguments(n)
	return func(f *frame) value {
		self := owner.peek(f)
		if self.IsAbsent() {
			self = owner.eval(f)
		}
		f.Place = place
		fn, unbound := f.T.CachedMethod(self, name, &f.Module.Caches[cache])
		if !unbound {
			fn, self = object.Unbind(fn)
		}
		return call(f, fn, self)
	}
}

func (c *compiler) arguments(n *syntax.Call) invoke {
	isSpread := func(keyword *syntax.Keyword) bool { return keyword.Name == "" }
	if slices.ContainsFunc(n.Args, isStarred) || slices.ContainsFunc(n.Keywords, isSpread) {
		return c.spreadArguments(n, n.Args, n.Keywords)
	}
	var args []operand
	var names []string
	for _, arg := range n.Args {
		args = append(args, c.operand(arg))
	}
	for _, keyword := range n.Keywords {
		args, names = append(args, c.operand(keyword.Value)), append(names, keyword.Name)
	}
	place := placeOf(n)
	return func(f *frame, fn, self value) value {
		t := f.T
		mark := t.Mark()
		first := 0
		if !self.IsAbsent() {
			first = 1
		}
		// Where it can, it puts the arguments straight into the callee's frame.
		size := first + len(args)
		function, direct := fn.Object().(*object.Function)
		if direct = direct && names == nil && function.Accepts(size); direct {
			size = function.Code.Slots
		}
		slots := t.Reserve(size + 1)
		slots[size], slots[0] = fn, self
		for i := range args {
			v := args[i].peek(f)
			if v.IsAbsent() {
				v = args[i].eval(f)
			}
			slots[first+i] = v
		}
		f.Place = place
		var result value
		if direct {
			function.FillDefaults(slots, first+len(args))
			result = t.Run(function, slots[:size])
		} else {
			result = t.CallKw(fn, slots[:size], names)
		}
		t.Release(mark)
		return result
	}
}

func (c *compiler) spreadArguments(at syntax.Node, args []syntax.Expr, keywords []*syntax.Keyword) invoke {
	positional := c.elements(args)
	values := make([]expr, len(keywords))
	for i, keyword := range keywords {
		if c.memos != nil && keyword.Name == "" {
			panic(misplacedYield(keyword))
		}
		values[i] = c.expr(keyword.Value)
	}
	place := placeOf(at)
	return func(f *frame, fn, self value) value {
		t := f.T
		defer t.Release(t.Mark())
		t.Keep(fn)
		t.Keep(self)
		list := spread(f, positional)
		var names []string
		add := func(key, v value) {
			name, ok := key.AsString()
			if !ok {
				panic(t.TypeErrorf("keywords must be strings"))
			}
			t.Work(len(names))
			if slices.Contains(names, name) {
				panic(t.TypeErrorf("%s() got multiple values for keyword argument '%s'", calleeName(fn), name))
			}
			names = append(names, name)
			list.Append(t, v)
		}
		for i, keyword := range keywords {
			v := values[i](f)
			f.Place = place
			if keyword.Name != "" {
				add(t.Str(keyword.Name), v)
			} else if !t.EachEntry(v, add) {
				panic(t.TypeErrorf("%s() argument after ** must be a mapping, not %s", calleeName(fn), v.TypeName()))
			}
		}
		f.Place = place
		return t.CallWithSelf(fn, self, list.Items, names)
	}
}

func calleeName(fn value) string {
	switch o := fn.Object().(type) {
	case *object.Function:
		return o.Module.Name + "." + o.Code.QualName
	case *object.Builtin:
		return o.Name
	case *object.Type:
		return o.FullName()
	}
	return fn.TypeName()
}

func (c *compiler) implicitSuper(n *syntax.Call) expr {
	class, unit, place := c.variable(classCell), c.scope.unit, placeOf(n)
	if class == nil || class != class.owner.classCell || unit.self == "" || c.scope.inReduction {
		panic(unsupported(n, "super() needs its arguments outside a method's own body; write super(Class, self)"))
	}
	loadClass, loadSelf := c.loadVariable(class, place), c.loadVariable(unit.variables[unit.self], place)
	return func(f *frame) value {
		f.Place = place
		return f.T.NewSuper(loadClass(f), loadSelf(f))
	}
}

// intrinsic returns a call of a builtin that controllers use all the time, with its commonest case written out, or nil.
func (c *compiler) intrinsic(n *syntax.Call) expr {
	if len(n.Keywords) > 0 || slices.ContainsFunc(n.Args, isStarred) {
		return nil
	}
	place := placeOf(n)
	switch {
	case len(n.Args) == 1 && c.isBuiltin(n.Func, "len"):
		arg := c.operand(n.Args[0])
		return func(f *frame) value {
			v := arg.get(f)
			f.Place = place
			return object.Int(int64(f.T.Len(v)))
		}
	case len(n.Args) == 1 && c.isBuiltin(n.Func, "abs"):
		arg := c.operand(n.Args[0])
		return func(f *frame) value {
			v := arg.get(f)
			f.Place = place
			return f.T.Unary(object.Abs, v)
		}
	case len(n.Args) == 2 && c.isBuiltin(n.Func, "min"):
		return c.extreme(n, object.Lt)
	case len(n.Args) == 2 && c.isBuiltin(n.Func, "max"):
		return c.extreme(n, object.Gt)
	}
	return nil
}

func (c *compiler) extreme(n *syntax.Call, beats object.Op) expr {
	first, second, place := c.operand(n.Args[0]), c.operand(n.Args[1]), placeOf(n)
	return func(f *frame) value {
		a := first.get(f)
		b := second.peek(f)
		if b.IsAbsent() {
			b = second.after(f, a)
		}
		var replaces bool
		if a.IsFloating() && b.IsFloating() {
			replaces = object.Holds(beats, b.Float(), a.Float())
		} else {
			f.Place = place
			replaces = f.T.Truth(f.T.Compare(beats, b, a))
		}
		if replaces {
			return b
		}
		return a
	}
}
