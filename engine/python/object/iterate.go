package object

import "iter"

const workPerItem = 3

var (
	iteratorType = NewType("iterator")
	// ReversedType is reversed.
	ReversedType = NewType("reversed")
)

// IsIterable reports whether v's type can be iterated.
func IsIterable(v Value) bool {
	switch v.Object().(type) {
	case Iterable, Iterator:
		return true
	}
	return !special(v, nameIter).IsAbsent() || !special(v, nameGetItem).IsAbsent()
}

// Iter returns an iterator over v.
func (t *Thread) Iter(v Value) Iterator { return t.AsIterator(t.IterValue(v)) }

// IterValue returns iter(v), which may be an instance of the program's own class.
func (t *Thread) IterValue(v Value) Value {
	switch o := v.Object().(type) {
	case Iterable:
		return Of(o.Iter(t))
	case Iterator:
		return v
	}
	if method := special(v, nameIter); method.Given() {
		result := t.callSpecial(method, v)
		if _, ok := result.Object().(Iterator); !ok && special(result, nameNext).IsAbsent() {
			panic(t.TypeErrorf("iter() returned non-iterator of type '%s'", result.TypeName()))
		}
		return result
	} else if method == None || special(v, nameGetItem).IsAbsent() {
		panic(t.TypeErrorf("'%s' object is not iterable", v.TypeName()))
	}
	return Of(t.indexing(iteratorType, v, 0, 1))
}

// indexing iterates by subscripts, until an IndexError, a StopIteration or a negative index.
func (t *Thread) indexing(typ *Type, v Value, next, step int64) Iterator {
	return t.NewIterator(typ, func(t *Thread) (item Value, ok bool) {
		if next < 0 {
			return Value{}, false
		}
		if e := t.Try(func() { item = t.GetItem(v, Int(next)) }); e != nil {
			if ends := e.Is(IndexError) || e.Is(StopIteration) && !t.InVersion1(); !ends {
				panic(t.Reraise(e))
			}
			next = -1
			return Value{}, false
		}
		next += step
		return item, true
	}, v)
}

// AsIterator returns what steps v, which must be an iterator.
func (t *Thread) AsIterator(v Value) Iterator {
	if it, ok := v.Object().(Iterator); ok {
		return it
	}
	method := special(v, nameNext)
	if method.IsAbsent() {
		panic(t.TypeErrorf("'%s' object is not an iterator", v.TypeName()))
	}
	return t.NewIterator(iteratorType, func(t *Thread) (item Value, ok bool) {
		ended := t.Catch(StopIteration, func() { item = t.callSpecial(method, v) })
		return item, !ended
	}, v)
}

// Reversed returns reversed(v).
func (t *Thread) Reversed(v Value) Value {
	if method := special(v, nameReversed); !method.IsAbsent() {
		return t.callSpecial(method, v)
	}
	if o, ok := v.Object().(Reversible); ok {
		return Of(o.Reversed(t))
	}
	_, indexed := v.Object().(HasGetItem)
	if !indexed && special(v, nameGetItem).IsAbsent() {
		panic(t.TypeErrorf("'%s' object is not reversible", v.TypeName()))
	}
	return Of(t.indexing(ReversedType, v, int64(t.Len(v))-1, -1))
}

// Next steps an iterator.
func (t *Thread) Next(it Iterator) (Value, bool) {
	t.Work(workPerItem)
	if sequence, ok := it.(*sequenceIterator); ok {
		return sequence.Next(t)
	}
	t.Enter()
	item, ok := it.Next(t)
	t.Leave()
	return item, ok
}

// NextRow is the Next of Rows.
func (t *Thread) NextRow(rows Rows) (Value, bool) {
	tuple, mark := t.MakeTuple(rows.Width()), t.top
	t.Keep(Of(tuple))
	ok := rows.Fill(t, tuple.Items)
	t.top = mark
	return Of(tuple), ok
}

// Each yields the items of an iterable.
func (t *Thread) Each(iterable Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		it := t.Iter(iterable)
		t.Keep(Of(it))
		for {
			item, ok := t.Next(it)
			if !ok || !yield(item) {
				return
			}
		}
	}
}

// Collect returns the items of an iterable in a new slice, which it keeps as Keep does.
func (t *Thread) Collect(iterable Value) []Value { return t.CollectIn(nil, iterable) }

// CollectIn is Collect, but may use an empty slice's room.
func (t *Thread) CollectIn(room []Value, iterable Value) []Value {
	if items, ok := SequenceItems(iterable); ok {
		t.AllocItems(len(items), ValueBytes)
		t.Keep(iterable)
		t.keepBuffer(len(items) * ValueBytes)
		return append(room, items...)
	}
	list := &List{}
	t.Keep(Of(list))
	if r, ok := iterable.Object().(*Range); ok {
		t.AllocItems(int(r.Count), ValueBytes)
		list.Items = make([]Value, 0, r.Count)
	}
	list.Extend(t, iterable)
	return list.Items
}

type funcIterator struct {
	typ   *Type
	next  func(t *Thread) (Value, bool)
	holds []Value
}

// NewIterator returns an iterator that calls next. Holds are the values that next keeps alive.
func (t *Thread) NewIterator(typ *Type, next func(t *Thread) (Value, bool), holds ...Value) Iterator {
	t.Alloc(2*ObjectBytes + len(holds)*ValueBytes)
	return &funcIterator{typ, next, holds}
}

func (it *funcIterator) Type() *Type { return it.typ }

func (it *funcIterator) Next(t *Thread) (Value, bool) { return it.next(t) }

func (it *funcIterator) Measure(m *Meter) {
	m.Add(ObjectBytes)
	m.Values(it.holds)
}
