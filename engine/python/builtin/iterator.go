package builtin

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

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

// enumeration is an enumerate object.
type enumeration struct {
	source object.Iterator
	next   int64
}

func enumerate(t *thread, args []value) value {
	start := t.ToInt(args[1].Or(object.Int(0)))
	t.Alloc(object.ObjectBytes)
	return object.Of(&enumeration{t.Iter(args[0]), start})
}

func (*enumeration) Type() *object.Type             { return enumerateType }
func (e *enumeration) Measure(m *object.Meter)      { m.Visit(object.Of(e.source)) }
func (*enumeration) Width() int                     { return 2 }
func (e *enumeration) Next(t *thread) (value, bool) { return t.NextRow(e) }

func (e *enumeration) Fill(t *thread, row []value) bool {
	item, ok := t.Next(e.source)
	if !ok {
		return false
	}
	if e.next == math.MaxInt64 {
		panic(t.Overflow())
	}
	row[0], row[1] = object.Int(e.next), item
	e.next++
	return true
}

// lockstep is a zip object: iterators that are stepped together.
type lockstep struct {
	sources []object.Iterator
	strict  bool
	few     [2]object.Iterator // holds sources, if it can
}

func newLockstep(t *thread, iterables []value, strict bool) *lockstep {
	t.Alloc(2*object.ObjectBytes + len(iterables)*object.ValueBytes)
	l := &lockstep{strict: strict}
	t.Keep(object.Of(l))
	l.sources = slices.Grow(l.few[:0], len(iterables))
	for _, iterable := range iterables {
		l.sources = append(l.sources, t.Iter(iterable))
	}
	return l
}

func zip(t *thread, args []value) value { return object.Of(newLockstep(t, args[1:], flag(t, args[0]))) }

func (*lockstep) Type() *object.Type             { return zipType }
func (l *lockstep) Width() int                   { return len(l.sources) }
func (l *lockstep) Next(t *thread) (value, bool) { return t.NextRow(l) }

func (l *lockstep) Measure(m *object.Meter) {
	m.Add(object.ObjectBytes + len(l.sources)*object.ValueBytes)
	for _, source := range l.sources {
		m.Visit(object.Of(source))
	}
}

func (l *lockstep) Fill(t *thread, row []value) bool {
	for i, source := range l.sources {
		item, ok := t.Next(source)
		if !ok {
			l.checkAllEnded(t, i)
			return false
		}
		row[i] = item
	}
	return len(row) > 0
}

func (l *lockstep) checkAllEnded(t *thread, ended int) {
	if !l.strict {
		return
	}
	mismatch := func(i int, how string) *object.Exception {
		if i == 1 {
			return t.ValueErrorf("zip() argument 2 is %s than argument 1", how)
		}
		return t.ValueErrorf("zip() argument %d is %s than arguments 1-%d", i+1, how, i)
	}
	if ended > 0 {
		panic(mismatch(ended, "shorter"))
	}
	for i := 1; i < len(l.sources); i++ {
		if _, ok := t.Next(l.sources[i]); ok {
			panic(mismatch(i, "longer"))
		}
	}
}

func mapItems(t *thread, args []value) value {
	function, sources := args[0], newLockstep(t, args[1:], false)
	return object.Of(t.NewIterator(mapType, func(t *thread) (value, bool) {
		defer t.Release(t.Mark())
		row := t.Reserve(sources.Width())
		if !sources.Fill(t, row) {
			return value{}, false
		}
		return callInIterator(t, function, row...)
	}, function, object.Of(sources)))
}

// callInIterator calls a function for an iterator, which its StopIteration ends.
func callInIterator(t *thread, function value, args ...value) (result value, ok bool) {
	ended := t.Catch(object.StopIteration, func() { result = t.Call(function, args...) })
	return result, !ended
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
