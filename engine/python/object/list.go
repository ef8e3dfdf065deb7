package object

import "slices"

// List is a list.
type List struct{ Items []Value }

// NewList returns a list that owns items. Whoever makes a slice that may be large must call AllocItems before.
func (t *Thread) NewList(items []Value) Value {
	t.Alloc(ObjectBytes + len(items)*ValueBytes)
	return Of(&List{items})
}

// MakeItems returns n absent values for a list or a tuple, if they fit in memory.
func (t *Thread) MakeItems(n int) []Value {
	if n > 1<<16 {
		t.AllocItems(n, ValueBytes)
	}
	return make([]Value, n)
}

// Type implements Object.
func (*List) Type() *Type { return ListType }

// Measure implements Measurable.
func (l *List) Measure(m *Meter) { m.Values(l.Items) }

// Len implements HasLen.
func (l *List) Len(*Thread) int { return len(l.Items) }

// Append adds an item.
func (l *List) Append(t *Thread, v Value) {
	if len(l.Items) == cap(l.Items) {
		l.Grow(t, 1)
	}
	l.Items = append(l.Items, v)
}

// Grow makes room for n more items.
func (l *List) Grow(t *Thread, n int) {
	if size := len(l.Items) + n; size > cap(l.Items) {
		room := max(size+size/2, 4)
		t.AllocItems(room-len(l.Items), ValueBytes)
		l.moveTo(append(make([]Value, 0, room), l.Items...))
	}
}

func (l *List) moveTo(items []Value) {
	vacate(l.Items)
	l.Items = items
}

// Truncate keeps the first n items, and gives back the room of the rest, which the memory limit does not count.
func (l *List) Truncate(n int) {
	clear(l.Items[n:])
	l.Items = l.Items[:n]
	if cap(l.Items) > 4*n+16 {
		l.Items = append(make([]Value, 0, 2*n), l.Items...)
	}
}

// Replace puts items in the place of l.Items[from:to].
func (l *List) Replace(t *Thread, from, to int, items ...Value) {
	t.Work(len(items) + (len(l.Items)-to)/4)
	l.Grow(t, len(items)-(to-from))
	l.Items = slices.Replace(l.Items, from, to, items...)
	l.Truncate(len(l.Items))
}

// Extend appends the items of an iterable.
func (l *List) Extend(t *Thread, iterable Value) {
	if items, ok := SequenceItems(iterable); ok {
		t.Work(len(items))
		l.Grow(t, len(items))
		items, _ = SequenceItems(iterable) // which may be l
		l.Items = append(l.Items, items...)
		return
	}
	for item := range t.Each(iterable) {
		l.Append(t, item)
	}
}

// SequenceItems returns the items of what is exactly a list or a tuple, without copying them.
func SequenceItems(v Value) ([]Value, bool) {
	switch o := v.Object().(type) {
	case *List:
		return o.Items, true
	case *Tuple:
		return o.Items, true
	}
	return nil, false
}

// GetItem implements HasGetItem.
func (l *List) GetItem(t *Thread, key Value) Value {
	if slice, ok := key.Object().(*Slice); ok {
		return t.NewList(slice.resolve(t).pick(t, l.Items))
	}
	key = t.sequenceIndex(key, "list")
	return l.Items[t.position(key, len(l.Items), "list")]
}

// SetItem implements HasSetItem.
func (l *List) SetItem(t *Thread, key, v Value) {
	slice, ok := key.Object().(*Slice)
	if !ok {
		key = t.sequenceIndex(key, "list")
		l.Items[t.position(key, len(l.Items), "list assignment")] = v
		return
	}
	slice = slice.resolve(t)
	if !IsIterable(v) {
		panic(t.TypeErrorf("can only assign an iterable"))
	}
	items := t.Collect(v)
	start, step, n := slice.Indices(t, len(l.Items))
	if step == 1 {
		l.Replace(t, start, start+n, items...)
		return
	}
	if len(items) != n {
		panic(t.ValueErrorf("attempt to assign sequence of size %d to extended slice of size %d", len(items), n))
	}
	for i, item := range items {
		l.Items[start+i*step] = item
	}
}

// DelItem implements HasDelItem.
func (l *List) DelItem(t *Thread, key Value) {
	slice, ok := key.Object().(*Slice)
	if !ok {
		key = t.sequenceIndex(key, "list")
		i := t.position(key, len(l.Items), "list assignment")
		l.Replace(t, i, i+1)
		return
	}
	start, step, n := slice.resolve(t).Indices(t, len(l.Items))
	t.Work(len(l.Items))
	for i := range n {
		l.Items[start+i*step] = Value{}
	}
	l.Truncate(len(slices.DeleteFunc(l.Items, Value.IsAbsent)))
}

// Contains implements HasContains.
func (l *List) Contains(t *Thread, item Value) bool {
	for i := 0; i < len(l.Items); i++ {
		if t.Same(l.Items[i], item) {
			return true
		}
	}
	return false
}

// Iter implements Iterable.
func (l *List) Iter(t *Thread) Iterator {
	t.Alloc(ObjectBytes)
	return &sequenceIterator{owner: Of(l), items: &l.Items, step: 1}
}

// Reversed implements Reversible.
func (l *List) Reversed(t *Thread) Iterator {
	t.Alloc(ObjectBytes)
	return &sequenceIterator{owner: Of(l), items: &l.Items, next: len(l.Items) - 1, step: -1}
}

// Compare implements HasCompare.
func (l *List) Compare(t *Thread, op Op, other Value) Value {
	o, ok := other.Plain().Object().(*List)
	switch {
	case !ok:
		return NotImplemented
	case len(l.Items) != len(o.Items) && (op == Eq || op == Ne):
		return Bool(op == Ne)
	}
	return t.compareSequences(op, &l.Items, &o.Items)
}

// Binary implements HasBinary.
func (l *List) Binary(t *Thread, op Op, other Value, reflected bool) Value {
	if o, ok := other.Plain().Object().(*List); ok && op == Add && !reflected {
		return t.NewList(t.concat(l.Items, o.Items))
	}
	if op == Mul && isRepeatCount(other) {
		times := t.ToIndex(other)
		return t.NewList(t.repeat(l.Items, times))
	}
	return NotImplemented
}

// InPlace implements HasInPlace. As in CPython, the other operand's own reflected operator comes first.
func (l *List) InPlace(t *Thread, op Op, other Value) Value {
	if op != Add && op != Mul {
		return NotImplemented
	}
	if _, isSequence := SequenceItems(other.Plain()); !isSequence && !other.IsScalar() {
		if result := t.tryBinary(op, other, Of(l), true); result != NotImplemented {
			return result
		}
	}
	switch {
	case op == Add && !other.IsNumpy():
		l.Extend(t, other)
	case op == Mul && isRepeatCount(other):
		times := t.ToIndex(other)
		l.moveTo(t.repeat(l.Items, times))
		t.AllocItems(len(l.Items), ValueBytes)
	default:
		return NotImplemented
	}
	return Of(l)
}

// Repr implements HasRepr.
func (l *List) Repr(t *Thread) string { return t.ReprItems(l, "[", l.Items, "]") }

func (t *Thread) concat(a, b []Value) []Value {
	items := t.MakeItems(len(a) + len(b))
	copy(items[copy(items, a):], b)
	return items
}

func isRepeatCount(v Value) bool {
	switch v.Plain().Kind() {
	case KindInt, KindBool, KindNpInt:
		return true
	}
	return !special(v, nameIndex).IsAbsent()
}

func (t *Thread) repeat(items []Value, times int) []Value {
	if times <= 0 || len(items) == 0 {
		return nil
	}
	t.AllocItems(times, len(items)*ValueBytes)
	return slices.Repeat(items, times)
}

func (t *Thread) compareSequences(op Op, a, b *[]Value) Value {
	for i := 0; i < len(*a) && i < len(*b); i++ {
		x, y := (*a)[i], (*b)[i]
		if x.IsInt() && y.IsInt() {
			if t.Work(2); x == y { // as Same charges
				continue
			}
			return Bool(Holds(op, x.Int(), y.Int()))
		}
		if x.IsFloat() && y.IsFloat() && x != y && x.Float() != y.Float() {
			t.Work(2)
			return Bool(Holds(op, x.Float(), y.Float()))
		}
		if t.Same(x, y) {
			continue
		}
		if op == Eq || op == Ne {
			return Bool(op == Ne)
		}
		return t.Compare(op, x, y)
	}
	return Bool(Holds(op, len(*a), len(*b)))
}

var (
	listIteratorType         = NewType("list_iterator")
	reversedListIteratorType = NewType("list_reverseiterator")
	tupleIteratorType        = NewType("tuple_iterator")
)

type sequenceIterator struct {
	owner      Value
	items      *[]Value // nil once it has ended
	next, step int
}

func (it *sequenceIterator) Type() *Type {
	switch {
	case it.owner.Type() == TupleType:
		return tupleIteratorType
	case it.step < 0:
		return reversedListIteratorType
	}
	return listIteratorType
}

func (it *sequenceIterator) Measure(m *Meter) { m.Visit(it.owner) }

func (it *sequenceIterator) Next(*Thread) (Value, bool) {
	if it.items == nil || uint(it.next) >= uint(len(*it.items)) {
		it.items = nil
		return Value{}, false
	}
	item := (*it.items)[it.next]
	it.next += it.step
	return item, true
}
