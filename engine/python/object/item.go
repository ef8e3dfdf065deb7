package object

// Len returns len(v).
func (t *Thread) Len(v Value) int {
	if o, ok := v.Object().(HasLen); ok {
		return o.Len(t)
	}
	method := special(v, nameLen)
	if method.IsAbsent() {
		panic(t.TypeErrorf("object of type '%s' has no len()", v.TypeName()))
	}
	n := t.ToIndex(t.callSpecial(method, v))
	if n < 0 {
		panic(t.ValueErrorf("__len__() should return >= 0"))
	}
	return n
}

// GetItem returns v[key].
func (t *Thread) GetItem(v, key Value) Value {
	t.Work(workPerBuiltin)
	if o, ok := v.Object().(HasGetItem); ok {
		return o.GetItem(t, key)
	}
	if method := special(v, nameGetItem); !method.IsAbsent() {
		return t.callSpecial(method, v, key)
	}
	class, ok := v.Object().(*Type)
	switch {
	case v.IsNumpy():
		return t.CallMethod(v, "__getitem__", key)
	case !ok:
		panic(t.TypeErrorf("'%s' object is not subscriptable", v.TypeName()))
	}
	if hook := class.Lookup(nameClassGetItem); !hook.IsAbsent() {
		return t.Call(t.bind(hook, Value{}, class), key)
	}
	if class.Generic || class.native != nil && class.native.Generic {
		return class.Subscripted(t)
	}
	panic(t.TypeErrorf("type '%s' is not subscriptable", class.Name))
}

// SetItem does v[key] = item.
func (t *Thread) SetItem(v, key, item Value) {
	t.Work(workPerBuiltin)
	if o, ok := v.Object().(HasSetItem); ok {
		o.SetItem(t, key, item)
		return
	}
	method := special(v, nameSetItem)
	if method.IsAbsent() {
		panic(t.TypeErrorf("'%s' object does not support item assignment", v.TypeName()))
	}
	t.callSpecial(method, v, key, item)
}

// DelItem does del v[key].
func (t *Thread) DelItem(v, key Value) {
	if o, ok := v.Object().(HasDelItem); ok {
		o.DelItem(t, key)
		return
	}
	method := special(v, nameDelItem)
	if method.IsAbsent() {
		panic(t.TypeErrorf("'%s' object doesn't support item deletion", v.TypeName()))
	}
	t.callSpecial(method, v, key)
}

// Contains returns item in container.
func (t *Thread) Contains(container, item Value) bool {
	t.Work(workPerBuiltin)
	if o, ok := container.Object().(HasContains); ok {
		return o.Contains(t, item)
	}
	if method := special(container, nameContains); !method.IsAbsent() {
		return t.Truth(t.callSpecial(method, container, item))
	}
	if !IsIterable(container) {
		panic(t.TypeErrorf("argument of type '%s' is not iterable", container.TypeName()))
	}
	return t.searchIterable(container, item)
}

func (t *Thread) searchIterable(iterable, item Value) bool {
	for candidate := range t.Each(iterable) {
		if t.Same(candidate, item) {
			return true
		}
	}
	return false
}
