package object

// Call returns fn(*args).
func (t *Thread) Call(fn Value, args ...Value) Value {
	mark := t.top
	result := t.CallKw(fn, t.push(Value{}, args), nil)
	t.top = mark
	return result
}

// push copies self, unless it is absent, and args to the stack. The copy keeps a caller's variadic slice from
// escaping to the heap.
func (t *Thread) push(self Value, args []Value) []Value {
	slots := t.Reserve(1 + len(args))
	slots[0] = self
	Copy(slots[1:], args)
	if self.IsAbsent() {
		return slots[1:]
	}
	return slots
}

// CallKw calls fn. The last len(names) arguments are keywords.
func (t *Thread) CallKw(fn Value, args []Value, names []string) Value {
	switch o := fn.Object().(type) {
	case *Function:
		return o.Call(t, args, names)
	case *Builtin:
		t.Enter()
		result := o.Call(t, args, names)
		t.Leave()
		return result
	case *Instance:
		if method := o.Class.Lookup(nameCall); !method.IsAbsent() {
			return t.callMethod(method, fn, args, names)
		}
	case Callable:
		t.Work(workPerBuiltin + len(args))
		t.Enter()
		mark := t.top
		result := o.Call(t, args, names)
		t.top = mark
		t.Leave()
		return result
	}
	panic(t.TypeErrorf("'%s' object is not callable", fn.TypeName()))
}

// Unbind returns the function and the first argument that a call of fn comes down to, or fn and an absent value.
func Unbind(fn Value) (function, self Value) {
	switch o := fn.Object().(type) {
	case *Method:
		return o.Function, o.Self
	case *Instance:
		if method := o.Class.Lookup(nameCall); isMethod(method) {
			return method, fn
		}
	}
	return fn, Value{}
}

// CallWithSelf calls fn with self before the other arguments.
func (t *Thread) CallWithSelf(fn, self Value, args []Value, names []string) Value {
	mark := t.top
	result := t.CallKw(fn, t.push(self, args), names)
	t.top = mark
	return result
}

// CallMethod returns v.name(*args).
func (t *Thread) CallMethod(v Value, name string, args ...Value) Value {
	return t.Call(t.GetAttr(v, name), args...)
}

// IsCallable returns callable(v).
func IsCallable(v Value) bool {
	_, ok := v.Object().(Callable)
	return ok || !special(v, nameCall).IsAbsent()
}

// special returns the special method that v's class has, if the program may have defined it. Values of native
// types have none: they implement interfaces.
func special(v Value, name *Str) Value {
	switch o := v.Object().(type) {
	case *Instance:
		return o.Class.Lookup(name)
	case *Type:
		if o.meta != nil {
			return o.meta.Lookup(name)
		}
	}
	return Value{}
}

// CallSpecial calls a special method of v's type, such as __round__, and reports whether there is one.
func (t *Thread) CallSpecial(v Value, name *Str, args ...Value) (Value, bool) {
	method := v.Type().Lookup(name)
	if method.IsAbsent() {
		return Value{}, false
	}
	return t.callSpecial(method, v, args...), true
}

func (t *Thread) callSpecial(method, self Value, args ...Value) Value {
	return t.callMethod(method, self, args, nil)
}

// callMethod calls an attribute of self's type as self.attr(*args) would.
func (t *Thread) callMethod(method, self Value, args []Value, names []string) Value {
	t.Work(workPerBuiltin + len(args))
	if fn, ok := method.Object().(*Function); ok && len(names) == 0 && fn.Accepts(1+len(args)) {
		return fn.callDirectly(t, self, args)
	}
	if isMethod(method) {
		return t.CallWithSelf(method, self, args, names)
	}
	t.Enter()
	result := t.CallWithSelf(t.bind(method, self, self.Type()), Value{}, args, names)
	t.Leave()
	return result
}
