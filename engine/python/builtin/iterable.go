package builtin

import "github.com/mujoco-mcp/mujoco-mcp/engine/python/object"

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

func sum(t *thread, args []value) value {
	start := args[1].Or(object.Int(0))
	if _, isText := start.AsString(); isText {
		panic(t.TypeErrorf("sum() can't sum strings [use ''.join(seq) instead]"))
	}
	total := object.Sum(t.Reserve(object.SumSlots))
	total.Start(start)
	for item := range t.Each(args[0]) {
		total.Add(t, item)
	}
	return total.Total()
}

func sorted(t *thread, args []value) value {
	list := t.NewList(t.CollectUnordered(args[0]))
	t.Keep(list)
	sortItems(t, list.Object().(*object.List).Items, args[1], flag(t, args[2]), isUnordered(args[0]))
	return list
}
