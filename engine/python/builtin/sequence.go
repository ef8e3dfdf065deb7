package builtin

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

const sequenceMethods = "len getitem iter contains add mul rmul repr" + comparisons

var emptyTuple = object.Of(&object.Tuple{})

func defineSequences() {
	defineList(object.ListType)
	defineTuple(object.TupleType)
	defineRange(object.RangeType)
	defineSlice(object.SliceType)
}

func asList(v value) *object.List { return v.Object().(*object.List) }

// procedure defines a method that returns None.
func procedure(c *object.Type, signature string, run func(t *thread, args []value)) {
	c.Method(signature, func(t *thread, args []value) value {
		run(t, args)
		return none
	})
}

func defineList(c *object.Type) {
	c.Lacks, c.Generic = "-", true
	c.Constructor("list(iterable=, /)", func(t *thread, a []value) value {
		return t.NewList(t.Collect(a[0].Or(emptyTuple)))
	})
	c.AllowSubclasses(false)
	c.Expose(sequenceMethods + " setitem delitem reversed iadd imul")
	c.Define("__hash__", none)
	defineSearch(c, func(t *thread, item value) string { return t.Repr(item) + " is not in list" })
	procedure(c, "__init__(iterable=, /)", func(t *thread, a []value) {
		asList(a[0]).Truncate(0)
		asList(a[0]).Extend(t, a[1].Or(emptyTuple))
	})
	c.Method("append(item, /)", func(t *thread, a []value) value {
		asList(a[0]).Append(t, a[1])
		return none
	})
	procedure(c, "extend(iterable, /)", func(t *thread, a []value) { asList(a[0]).Extend(t, a[1]) })
	procedure(c, "clear()", func(_ *thread, a []value) { asList(a[0]).Truncate(0) })
	procedure(c, "reverse()", func(t *thread, a []value) {
		t.Work(len(asList(a[0]).Items))
		slices.Reverse(asList(a[0]).Items)
	})
	procedure(c, "insert(index, item, /)", func(t *thread, a []value) {
		at := t.ToIndex(a[1])
		at = clampIndex(at, len(asList(a[0]).Items))
		asList(a[0]).Replace(t, at, at, a[2])
	})
	procedure(c, "remove(item, /)", func(t *thread, a []value) {
		list, at := asList(a[0]), search(t, a[0], a[1], 0, math.MaxInt)
		if at < 0 {
			panic(t.ValueErrorf("list.remove(x): x not in list"))
		}
		if at < len(list.Items) {
			list.Replace(t, at, at+1)
		}
	})
	procedure(c, "sort(*, key=, reverse=)", func(t *thread, a []value) { sortList(t, asList(a[0]), a[1], flag(t, a[2])) })
	c.Method("copy()", func(t *thread, a []value) value { return t.NewList(t.Collect(a[0])) })
	c.Method("pop(index=, /)", popItem)
}

// clampIndex returns a position that may count from the end, or lie outside, as one from 0 to length.
func clampIndex(i, length int) int {
	if i < 0 {
		i += length
	}
	return min(max(i, 0), length)
}

func popItem(t *thread, args []value) value {
	list, at := asList(args[0]), index(t, args[1], -1)
	if len(list.Items) == 0 {
		panic(t.IndexErrorf("pop from empty list"))
	}
	if at < 0 {
		at += len(list.Items)
	}
	if at < 0 || at >= len(list.Items) {
		panic(t.IndexErrorf("pop index out of range"))
	}
	item := list.Items[at]
	list.Replace(t, at, at+1)
	return item
}

// sortList leaves the list empty while it sorts, as CPython does.
func sortList(t *thread, list *object.List, key value, reverse bool) {
	items := list.Items
	t.Keep(object.Of(&object.List{Items: items}))
	list.Items = nil
	failure := t.Try(func() { sortItems(t, items, key, reverse, false) })
	changed := list.Items != nil
	list.Items = items
	if failure != nil {
		panic(t.Reraise(failure))
	}
	if changed {
		panic(t.ValueErrorf("list modified during sort"))
	}
}

// search returns the position of an item in a list or a tuple, or -1. Comparing may change the list.
func search(t *thread, sequence, item value, from, to int) int {
	for i := from; i < to; i++ {
		items, _ := object.SequenceItems(sequence)
		if i >= len(items) {
			break
		}
		if t.Same(items[i], item) {
			return i
		}
	}
	return -1
}

func defineSearch(c *object.Type, notFound func(t *thread, item value) string) {
	c.Method("index(item, start=, stop=, /)", func(t *thread, a []value) value {
		from, to, length := index(t, a[2], 0), index(t, a[3], math.MaxInt), t.Len(a[0])
		at := search(t, a[0], a[1], clampIndex(from, length), clampIndex(to, length))
		if at < 0 {
			panic(t.ValueErrorf("%s", notFound(t, a[1])))
		}
		return integer(at)
	})
	c.Method("count(item, /)", countItems)
}

func countItems(t *thread, args []value) value {
	n := 0
	for item := range t.Each(args[0]) {
		if t.Same(item, args[1]) {
			n++
		}
	}
	return integer(n)
}

func defineTuple(c *object.Type) {
	c.Lacks, c.Generic = "-", true
	c.Constructor("tuple(iterable=, /)", func(t *thread, a []value) value {
		if source := a[0].Or(emptyTuple); source.Type() == c {
			return source
		}
		return t.NewTuple(t.Collect(a[0])...)
	})
	c.AllowSubclasses(true)
	c.Expose(sequenceMethods + " hash")
	defineSearch(c, func(*thread, value) string { return "tuple.index(x): x not in tuple" })
}

func defineRange(c *object.Type) {
	c.Lacks = "-"
	c.Constructor("range(start, stop=, step=, /)", func(t *thread, a []value) value {
		if a[1].IsAbsent() {
			return object.Of(t.NewRange(0, t.ToInt(a[0]), 1))
		}
		return object.Of(t.NewRange(t.ToInt(a[0]), t.ToInt(a[1]), t.ToInt(a[2].Or(object.Int(1)))))
	})
	asRange := func(v value) *object.Range { return v.Object().(*object.Range) }
	c.Getter("start", func(_ *thread, self value) value { return object.Int(asRange(self).Start) })
	c.Getter("stop", func(_ *thread, self value) value { return object.Int(asRange(self).Stop) })
	c.Getter("step", func(_ *thread, self value) value { return object.Int(asRange(self).Step) })
	c.Method("count(item, /)", countItems)
	c.Method("index(item, /)", func(t *thread, a []value) value {
		at := 0
		for item := range t.Each(a[0]) {
			if t.Same(item, a[1]) {
				return integer(at)
			}
			at++
		}
		panic(t.ValueErrorf("%s is not in range", t.Repr(a[1])))
	})
}

func defineSlice(c *object.Type) {
	c.Lacks = "-"
	c.Constructor("slice(start, stop=, step=, /)", func(t *thread, a []value) value {
		if a[1].IsAbsent() {
			return t.NewSlice(none, a[0], none)
		}
		return t.NewSlice(a[0], a[1], a[2].Or(none))
	})
	asSlice := func(v value) *object.Slice { return v.Object().(*object.Slice) }
	c.Getter("start", func(_ *thread, self value) value { return asSlice(self).Start })
	c.Getter("stop", func(_ *thread, self value) value { return asSlice(self).Stop })
	c.Getter("step", func(_ *thread, self value) value { return asSlice(self).Step })
	c.Method("indices(length, /)", func(t *thread, a []value) value {
		length := t.ToIndex(a[1])
		if length < 0 {
			panic(t.ValueErrorf("length should not be negative"))
		}
		start, stop, step := asSlice(a[0]).Bounds(t, length)
		return t.NewTuple(integer(start), integer(stop), integer(step))
	})
}
