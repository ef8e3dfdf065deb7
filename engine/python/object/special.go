package object

import "strings"

// protocolMethod is a special method of native types, such as __len__, made from the operation that it stands for.
type protocolMethod struct {
	signature string
	fn        Func
	// implementedBy, if set, tells whether a native object has the method.
	implementedBy func(o Object) bool
}

var protocolMethods = map[string]protocolMethod{}

func implements[T any](o Object) bool {
	_, ok := o.(T)
	return ok
}

// Expose gives a native type special methods, such as "len getitem add radd iadd", that do what its operators do.
// A Subclassable type needs them, since an instance of a subclass works through its class's methods alone.
func (c *Type) Expose(names string) {
	for name := range strings.FieldsSeq(names) {
		method := protocolMethods["__"+name+"__"]
		c.RawMethod("__"+name+"__", c.exposed(name, newBuiltin(method.signature, method.fn, c)))
	}
}

// exposed adds what depends on the instance around the native value.
func (c *Type) exposed(name string, method *Builtin) RawFunc {
	return func(t *Thread, args []Value, names []string) Value {
		self := args[0]
		switch o := self.Plain().Object().(type) {
		case *Dict:
			if hook := special(self, nameMissing); name == "getitem" && len(args) == 2 && !hook.IsAbsent() {
				if v, found := o.Get(t, args[1]); found {
					return v
				}
				return t.callSpecial(hook, self, args[1])
			}
		case *Set:
			if name == "repr" {
				return t.Str(o.reprAs(t, self.Type()))
			}
		}
		if name == "format" && len(args) == 2 && t.ToString(args[1]) == "" {
			return t.Str(t.Display(self))
		}
		result := method.Call(t, args, names)
		if result == self.Plain() && name[0] == 'i' && name != "int" && name != "index" && name != "invert" {
			return self // an in-place operator, or an iterator's __iter__
		}
		return result
	}
}

func defineProtocolMethods() {
	add := func(signature string, implementedBy func(Object) bool, fn Func) {
		name, _, _ := strings.Cut(signature, "(")
		protocolMethods[name] = protocolMethod{signature, fn, implementedBy}
	}
	iterable := func(o Object) bool { return implements[Iterable](o) || implements[Iterator](o) }
	add("__len__()", implements[HasLen], func(t *Thread, a []Value) Value { return Int(int64(t.Len(a[0]))) })
	add("__iter__()", iterable, func(t *Thread, a []Value) Value { return t.IterValue(a[0]) })
	add("__next__()", implements[Iterator], func(t *Thread, a []Value) Value { return t.NextOrRaise(a[0]) })
	add("__getitem__(key, /)", implements[HasGetItem], func(t *Thread, a []Value) Value { return t.GetItem(a[0], a[1]) })
	add("__setitem__(key, value, /)", implements[HasSetItem], func(t *Thread, a []Value) Value {
		t.SetItem(a[0], a[1], a[2])
		return None
	})
	add("__delitem__(key, /)", nil, func(t *Thread, a []Value) Value {
		t.DelItem(a[0], a[1])
		return None
	})
	add("__call__(*args, **kwargs)", implements[Callable], callWithKeywords)
	add("__contains__(item, /)", nil, func(t *Thread, a []Value) Value { return Bool(t.Contains(a[0], a[1])) })
	add("__reversed__()", nil, func(t *Thread, a []Value) Value { return t.Reversed(a[0]) })
	add("__bool__()", nil, func(t *Thread, a []Value) Value { return Bool(t.Truth(a[0])) })
	add("__float__()", nil, func(t *Thread, a []Value) Value { return Float(t.ToFloat(a[0])) })
	add("__index__()", nil, func(t *Thread, a []Value) Value { return Int(t.ToInt(a[0])) })
	add("__int__()", nil, func(t *Thread, a []Value) Value { return t.Call(Of(IntType), a[0]) })
	add("__hash__()", nil, func(t *Thread, a []Value) Value { return t.VisibleHash(a[0]) })
	add("__repr__()", nil, func(t *Thread, a []Value) Value { return t.Str(t.Repr(a[0])) })
	add("__str__()", nil, func(t *Thread, a []Value) Value { return t.Str(t.Display(a[0])) })
	add("__format__(spec, /)", nil, func(t *Thread, a []Value) Value { return t.Str(t.Format(a[0], t.ToString(a[1]))) })
	for op := range opCount {
		switch {
		case op >= Neg:
			add(forwardNames[op].text+"()", nil, func(t *Thread, a []Value) Value { return t.Unary(op, a[0]) })
		case op >= Lt:
			add(forwardNames[op].text+"(other, /)", nil, comparisonMethod(op))
		default:
			add(forwardNames[op].text+"(other, /)", nil, binaryMethod(op, false))
			add(reflectedNames[op].text+"(other, /)", nil, binaryMethod(op, true))
			add(inPlaceNames[op].text+"(other, /)", nil, func(t *Thread, a []Value) Value {
				return a[0].Object().(HasInPlace).InPlace(t, op, a[1])
			})
		}
	}
}

// callWithKeywords calls args[0] with the **keywords in args[1] and the rest of args.
func callWithKeywords(t *Thread, args []Value) Value {
	values, names := append([]Value(nil), args[2:]...), []string(nil)
	if keywords, ok := args[1].Object().(*Dict); ok {
		for name, v := range keywords.All() {
			values, names = append(values, v), append(names, t.ToString(name))
		}
	}
	return t.CallKw(args[0], values, names)
}

// leavesToFloat reports whether int's method leaves an operation to the float on its other side.
func leavesToFloat(self, other Value) bool {
	return self.isNumber() && !self.IsFloating() && other.Plain().IsFloating()
}

func binaryMethod(op Op, reflected bool) Func {
	return func(t *Thread, args []Value) Value {
		if leavesToFloat(args[0], args[1]) {
			return NotImplemented
		}
		return t.tryBinary(op, args[0], args[1], reflected)
	}
}

func comparisonMethod(op Op) Func {
	return func(t *Thread, args []Value) Value {
		if leavesToFloat(args[0], args[1]) {
			return NotImplemented
		}
		return t.tryCompare(op, args[0], args[1])
	}
}

// VisibleHash returns hash(v) for a program, which may not see one that differs between runs of CPython.
func (t *Thread) VisibleHash(v Value) Value {
	hash, varies := t.CheckedHash(v)
	if varies && !t.InHashMethod() {
		panic(t.Refusef("the hash of a string or an object differs from one run of Python to the next; " +
			"use the value itself as a key"))
	}
	return Int(hash)
}

// NextOrRaise returns next(iterator).
func (t *Thread) NextOrRaise(iterator Value) Value {
	if method := special(iterator, nameNext); !method.IsAbsent() {
		return t.callSpecial(method, iterator)
	}
	item, ok := t.Next(t.AsIterator(iterator))
	if _, isGenerator := iterator.Object().(*Generator); !ok && !isGenerator {
		item = None
	}
	return t.YieldedOrRaise(item, ok)
}

// YieldedOrRaise returns what Generator.Resume yielded, or raises StopIteration with what it returned.
func (t *Thread) YieldedOrRaise(v Value, yielded bool) Value {
	switch {
	case yielded:
		return v
	case v == None:
		panic(t.Raise(t.NewException(StopIteration)))
	}
	panic(t.Raise(t.NewException(StopIteration, v)))
}
