package builtin

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

func iterableFunctions() []*object.Builtin {
	return []*object.Builtin{
		quantifier("any", true),
		quantifier("all", false),
		extreme("min", object.Lt),
		extreme("max", object.Gt),
		object.NewBuiltin("sum(iterable, /, start=)", sum),
		object.NewBuiltin("sorted(iterable, /, *, key=, reverse=)", sorted),
		object.NewBuiltin("iter(iterable, sentinel=, /)", iterate),
		object.NewBuiltin("next(iterator, default=, /)", func(t *thread, a []value) value {
			if a[1].IsAbsent() {
				return t.NextOrRaise(a[0])
			}
			if item, ok := t.Next(t.AsIterator(a[0])); ok {
				return item
			}
			return a[1]
		}),
	}
}

// anyOrder turns a set into a list, for a use that does not depend on the order of the items.
func anyOrder(t *thread, iterable value) value {
	if set, ok := iterable.Object().(*object.Set); ok {
		return t.NewList(set.Keys(t))
	}
	return iterable
}

func isUnordered(iterable value) bool {
	set, ok := iterable.Object().(*object.Set)
	return ok && !set.Ordered()
}

func refuseTie(t *thread) *object.Stop {
	return t.Refusef("two items of a set tie, and their order differs from one run of Python to the next; " +
		"pass sorted(the_set), or break the tie in the key")
}

func quantifier(name string, decisive bool) *object.Builtin {
	return object.NewBuiltin(name+"(iterable, /)", func(t *thread, args []value) value {
		for item := range t.Each(anyOrder(t, args[0])) {
			if t.Truth(item) == decisive {
				return object.Bool(decisive)
			}
		}
		return object.Bool(!decisive)
	})
}

func extreme(name string, beats object.Op) *object.Builtin {
	return object.NewBuiltin(name+"(*values, key=, default=)", func(t *thread, args []value) value {
		key, fallback, values := args[0], args[1], args[2:]
		best := t.Reserve(2) // the item and its key
		unordered, tied := len(values) == 1 && isUnordered(values[0]), false
		consider := func(item value) {
			rank := item
			if key.Given() {
				rank = t.Call(key, item)
			}
			if best[0].IsAbsent() || t.Truth(t.Compare(beats, rank, best[1])) {
				best[0], best[1], tied = item, rank, false
			} else if unordered && !t.Truth(t.Compare(beats, best[1], rank)) {
				tied = true
			}
		}
		switch {
		case len(values) == 0:
			panic(t.TypeErrorf("%s expected at least 1 argument, got 0", name))
		case len(values) == 1:
			for item := range t.Each(anyOrder(t, values[0])) {
				consider(item)
			}
		case !fallback.IsAbsent():
			panic(t.TypeErrorf("Cannot specify a default for %s() with multiple positional arguments", name))
		default:
			for _, item := range values {
				consider(item)
			}
		}
		if tied {
			panic(refuseTie(t))
		}
		if best[0].Or(fallback).IsAbsent() {
			panic(t.ValueErrorf("%s() iterable argument is empty", name))
		}
		return best[0].Or(fallback)
	})
}

// sum follows CPython 3.12: it adds ints, then floats with Neumaier's compensation, then anything, and never goes back.
func sum(t *thread, args []value) value {
	total := t.Reserve(1)
	total[0] = args[1].Or(object.Int(0))
	if _, isText := total[0].AsString(); isText {
		panic(t.TypeErrorf("sum() can't sum strings [use ''.join(seq) instead]"))
	}
	inInts, inFloats := total[0].IsInt(), total[0].IsFloat()
	var compensation float64
	settle := func() {
		if compensation != 0 && !math.IsInf(compensation, 0) && !math.IsNaN(compensation) {
			total[0] = object.Float(total[0].Float() + compensation)
		}
		inFloats, compensation = false, 0
	}
	for item := range t.Each(args[0]) {
		if inFloats && item.IsFloat() {
			large, small := total[0].Float(), item.Float()
			if math.Abs(large) < math.Abs(small) {
				large, small = small, large
			}
			total[0] = object.Float(large + small)
			compensation += (large - total[0].Float()) + small
			continue
		}
		if plain := item.Plain(); !plain.IsInt() && !plain.IsBool() {
			settle()
		}
		total[0] = t.Binary(object.Add, total[0], item)
		if inInts && !item.IsInt() && !item.IsBool() {
			inInts, inFloats = false, total[0].IsFloat()
		}
	}
	settle()
	return total[0]
}

func sorted(t *thread, args []value) value {
	list := t.NewList(t.CollectUnordered(args[0]))
	t.Keep(list)
	sortItems(t, list.Object().(*object.List).Items, args[1], flag(t, args[2]), isUnordered(args[0]))
	return list
}

var (
	enumerateType        = object.NewType("enumerate")
	zipType              = object.NewType("zip")
	mapType              = object.NewType("map")
	filterType           = object.NewType("filter")
	callableIteratorType = object.NewType("callable_iterator")
)

func defineIterators() {
	enumerateType.Generic = true
	enumerateType.Constructor("enumerate(iterable, start=)", enumerate)
	zipType.Constructor("zip(*iterables, strict=)", zip)
	mapType.Constructor("map(function, iterable, /, *iterables)", mapItems)
	filterType.Constructor("filter(function, iterable, /)", filter)
	object.ReversedType.Constructor("reversed(sequence, /)", func(t *thread, a []value) value { return t.Reversed(a[0]) })

	c := object.GeneratorType
	c.Lacks = "gi_code gi_frame gi_running gi_suspended gi_yieldfrom __name__"
	generator := func(v value) *object.Generator { return v.Object().(*object.Generator) }
	c.Method("send(value, /)", func(t *thread, a []value) value {
		return t.YieldedOrRaise(generator(a[0]).Resume(t, a[1], nil))
	})
	c.Method("throw(exception, /, ...)", func(t *thread, a []value) value {
		return t.YieldedOrRaise(generator(a[0]).Resume(t, none, t.ToException(a[1])))
	})
	c.Method("close()", func(t *thread, a []value) value {
		generator(a[0]).Close(t)
		return none
	})
}

func iterate(t *thread, args []value) value {
	source, sentinel := args[0], args[1]
	if sentinel.IsAbsent() {
		return t.IterValue(source)
	}
	if !object.IsCallable(source) {
		panic(t.TypeErrorf("iter(v, w): v must be callable"))
	}
	ended := false
	return object.Of(t.NewIterator(callableIteratorType, func(t *thread) (item value, ok bool) {
		ended = ended || t.Catch(object.StopIteration, func() { item = t.Call(source) }) || t.Same(sentinel, item)
		return item, !ended
	}, source, sentinel))
}

func enumerate(t *thread, args []value) value {
	next := t.ToInt(args[1].Or(object.Int(0)))
	it := t.Iter(args[0])
	return object.Of(t.NewIterator(enumerateType, func(t *thread) (value, bool) {
		item, ok := t.Next(it)
		if !ok {
			return value{}, false
		}
		if next == math.MaxInt64 {
			panic(t.Overflow())
		}
		next++
		return t.Pair(object.Int(next-1), item), true
	}, object.Of(it)))
}

// lockstep is iterators that are stepped together.
type lockstep []value

func newLockstep(t *thread, iterables []value) lockstep {
	iterators := t.Reserve(len(iterables))
	for i, iterable := range iterables {
		iterators[i] = object.Of(t.Iter(iterable))
	}
	return slices.Clone(iterators)
}

// fill takes an item from each, and returns how many it got before one ended.
func (l lockstep) fill(t *thread, items []value) int {
	for i, it := range l {
		item, ok := t.Next(it.Object().(object.Iterator))
		if !ok {
			return i
		}
		items[i] = item
	}
	return len(l)
}

func zip(t *thread, args []value) value {
	strict, iterators := flag(t, args[0]), newLockstep(t, args[1:])
	return object.Of(t.NewIterator(zipType, func(t *thread) (value, bool) {
		tuple := t.MakeTuple(len(iterators))
		got := iterators.fill(t, tuple.Items)
		if strict && got < len(iterators) {
			iterators.checkAllEnded(t, got)
		}
		return object.Of(tuple), got > 0 && got == len(iterators)
	}, iterators...))
}

func (l lockstep) checkAllEnded(t *thread, ended int) {
	mismatch := func(i int, how string) *object.Exception {
		if i == 1 {
			return t.ValueErrorf("zip() argument 2 is %s than argument 1", how)
		}
		return t.ValueErrorf("zip() argument %d is %s than arguments 1-%d", i+1, how, i)
	}
	if ended > 0 {
		panic(mismatch(ended, "shorter"))
	}
	for i := 1; i < len(l); i++ {
		if _, ok := t.Next(l[i].Object().(object.Iterator)); ok {
			panic(mismatch(i, "longer"))
		}
	}
}

// callInIterator calls a function for an iterator, which its StopIteration ends.
func callInIterator(t *thread, function value, args ...value) (result value, ok bool) {
	ended := t.Catch(object.StopIteration, func() { result = t.Call(function, args...) })
	return result, !ended
}

func mapItems(t *thread, args []value) value {
	function, iterators := args[0], newLockstep(t, args[1:])
	return object.Of(t.NewIterator(mapType, func(t *thread) (value, bool) {
		defer t.Release(t.Mark())
		items := t.Reserve(len(iterators))
		if iterators.fill(t, items) < len(items) {
			return value{}, false
		}
		return callInIterator(t, function, items...)
	}, append([]value{function}, iterators...)...))
}

func filter(t *thread, args []value) value {
	function, it := args[0], t.Iter(args[1])
	return object.Of(t.NewIterator(filterType, func(t *thread) (value, bool) {
		for {
			item, ok := t.Next(it)
			verdict := item
			if ok && function != none {
				verdict, ok = callInIterator(t, function, item)
			}
			if !ok || t.Truth(verdict) {
				return item, ok
			}
		}
	}, function, object.Of(it)))
}
