package builtin

import "github.com/mujoco-mcp/mujoco-mcp/engine/python/object"

func asDict(v value) *object.Dict { return v.Object().(*object.Dict) }

func update(t *thread, d *object.Dict, sources ...value) {
	for _, source := range sources {
		if !source.IsAbsent() {
			d.Update(t, source)
		}
	}
}

func defineDict() {
	c := object.DictType
	c.Lacks, c.Generic = "-", true
	c.Constructor("dict(source=, /, **items)", func(t *thread, a []value) value {
		d := t.NewDict()
		t.Keep(object.Of(d))
		update(t, d, a...)
		return object.Of(d)
	})
	c.AllowSubclasses(false)
	c.Expose("len getitem setitem delitem iter reversed contains or ror ior repr eq ne")
	c.Define("__hash__", none)
	for _, name := range []string{"__init__", "update"} {
		procedure(c, name+"(source=, /, **items)", func(t *thread, a []value) { update(t, asDict(a[0]), a[1:]...) })
	}
	procedure(c, "clear()", func(_ *thread, a []value) { asDict(a[0]).Clear() })
	c.Method("copy()", func(t *thread, a []value) value { return object.Of(asDict(a[0]).Copy(t)) })
	c.Method("get(key, default=, /)", func(t *thread, a []value) value {
		v, _ := asDict(a[0]).Get(t, a[1])
		return v.Or(a[2]).Or(none)
	})
	c.Method("setdefault(key, default=, /)", func(t *thread, a []value) value {
		if v, found := asDict(a[0]).Get(t, a[1]); found {
			return v
		}
		asDict(a[0]).Set(t, a[1], a[2].Or(none))
		return a[2].Or(none)
	})
	c.Method("pop(key, default=, /)", func(t *thread, a []value) value {
		v, found := asDict(a[0]).Delete(t, a[1])
		if !found && a[2].IsAbsent() {
			panic(t.MissingKey(a[1]))
		}
		return v.Or(a[2])
	})
	c.Method("popitem()", func(t *thread, a []value) value {
		if t.Len(a[0]) == 0 {
			panic(t.Errorf(object.KeyError, "popitem(): dictionary is empty"))
		}
		return t.Pair(asDict(a[0]).PopLast(t))
	})
	c.ClassMethod("fromkeys(cls, iterable, value=, /)", func(t *thread, a []value) value {
		d := t.Call(a[0])
		t.Keep(d)
		for key := range t.Each(a[1]) {
			t.SetItem(d, key, a[2].Or(none))
		}
		return d
	})
	defineView("keys", object.DictKeysType)
	defineView("values", object.DictValuesType)
	defineView("items", object.DictItemsType)
}

func defineView(method string, view *object.Type) {
	view.Lacks = "mapping"
	object.DictType.Method(method+"()", func(t *thread, a []value) value { return asDict(a[0]).View(t, view) })
	if view != object.DictValuesType {
		view.Method("isdisjoint(other, /)", isDisjoint)
	}
}

func isDisjoint(t *thread, args []value) value {
	for item := range t.Each(anyOrder(t, args[1])) {
		if t.Contains(args[0], item) {
			return object.False
		}
	}
	return object.True
}

func asSet(v value) *object.Set { return v.Object().(*object.Set) }

func defineSets() {
	frozen := object.FrozenSetType
	frozen.Constructor("frozenset(iterable=, /)", func(t *thread, a []value) value {
		if source := a[0].Or(emptyTuple); source.Type() != frozen {
			return t.SetOf(source).Freeze()
		}
		return a[0]
	})
	frozen.AllowSubclasses(true)
	frozen.Expose("hash")
	frozen.Method("copy()", func(_ *thread, a []value) value { return a[0] })
	defineSetQueries(frozen)

	c := object.SetType
	c.Constructor("set(iterable=, /)", func(t *thread, a []value) value { return object.Of(t.SetOf(a[0].Or(emptyTuple))) })
	c.AllowSubclasses(false)
	c.Expose("ior iand isub ixor")
	c.Define("__hash__", none)
	c.Method("copy()", func(t *thread, a []value) value { return object.Of(asSet(a[0]).Copy(t)) })
	defineSetQueries(c)
	defineSetUpdates(c)
}

func defineSetQueries(c *object.Type) {
	c.Lacks, c.Generic = "-", true
	c.Expose("len iter contains repr or ror and rand sub rsub xor rxor" + comparisons)
	combination := func(signature string, op object.Op) {
		c.Method(signature, func(t *thread, a []value) value {
			if len(a) == 1 {
				return object.Of(asSet(a[0]).Copy(t))
			}
			result := asSet(a[0]).Combine(t, op, a[1])
			t.Keep(object.Of(result))
			for _, other := range a[2:] {
				if op == object.And {
					result = result.Combine(t, op, other) // in place, a frozenset would become a set
				} else {
					result.Apply(t, op, other)
				}
			}
			return object.Of(result)
		})
	}
	combination("union(*others)", object.Or)
	combination("intersection(*others)", object.And)
	combination("difference(*others)", object.Sub)
	combination("symmetric_difference(other, /)", object.Xor)
	c.Method("isdisjoint(other, /)", isDisjoint)
	c.Method("issubset(other, /)", func(t *thread, a []value) value {
		return t.Compare(object.Le, a[0], object.Of(t.SetOf(a[1])))
	})
	c.Method("issuperset(other, /)", func(t *thread, a []value) value {
		return t.Compare(object.Ge, a[0], object.Of(t.SetOf(a[1])))
	})
}

func defineSetUpdates(c *object.Type) {
	application := func(signature string, op object.Op) {
		procedure(c, signature, func(t *thread, a []value) {
			for _, other := range a[1:] {
				asSet(a[0]).Apply(t, op, other)
			}
		})
	}
	application("update(*others)", object.Or)
	application("intersection_update(*others)", object.And)
	application("difference_update(*others)", object.Sub)
	application("symmetric_difference_update(other, /)", object.Xor)
	procedure(c, "__init__(iterable=, /)", func(t *thread, a []value) {
		asSet(a[0]).Clear(t)
		asSet(a[0]).Update(t, a[1].Or(emptyTuple))
	})
	procedure(c, "add(item, /)", func(t *thread, a []value) { asSet(a[0]).Add(t, a[1]) })
	procedure(c, "clear()", func(t *thread, a []value) { asSet(a[0]).Clear(t) })
	procedure(c, "discard(item, /)", func(t *thread, a []value) { asSet(a[0]).Discard(t, a[1]) })
	procedure(c, "remove(item, /)", func(t *thread, a []value) {
		if !asSet(a[0]).Discard(t, a[1]) {
			panic(t.MissingKey(a[1]))
		}
	})
	c.Method("pop()", func(t *thread, a []value) value {
		if t.Len(a[0]) == 0 {
			panic(t.Errorf(object.KeyError, "pop from an empty set"))
		}
		return asSet(a[0]).Pop(t)
	})
}
