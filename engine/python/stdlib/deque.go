package stdlib

import (
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var (
	dequeType         = object.NewType("collections.deque")
	dequeIteratorType = object.NewType("_collections._deque_iterator")
)

const unbounded = -1

// deque is a ring of values. The ring's length is zero or a power of two.
type deque struct {
	ring       []value
	head, size int
	maxLen     int
	changes    int // lets an iterator see that the deque has changed
}

func newDeque(t *thread, maxLen int, items []value) *deque {
	t.Alloc(2 * object.ObjectBytes)
	d := &deque{maxLen: maxLen}
	d.reset(t, items)
	return d
}

func (d *deque) at(i int) *value { return &d.ring[(d.head+i)&(len(d.ring)-1)] }

// items returns a copy, from left to right.
func (d *deque) items(t *thread) []value { return d.copyTo(t, d.size)[:d.size] }

func (d *deque) copyTo(t *thread, capacity int) []value {
	t.AllocItems(capacity, object.ValueBytes)
	items := make([]value, capacity)
	for i := range d.size {
		items[i] = *d.at(i)
	}
	return items
}

func (d *deque) reset(t *thread, items []value) {
	d.ring, d.head, d.size = nil, 0, 0
	d.changes++
	for _, item := range items {
		d.push(t, item)
	}
}

func (d *deque) makeRoom(t *thread) {
	t.Work(2)
	d.changes++
	if d.size == len(d.ring) {
		d.ring, d.head = d.copyTo(t, max(2*d.size, 8)), 0
	}
}

func (d *deque) push(t *thread, item value) {
	d.makeRoom(t)
	*d.at(d.size) = item
	d.size++
	if d.maxLen != unbounded && d.size > d.maxLen {
		d.popLeft(t)
	}
}

func (d *deque) pushLeft(t *thread, item value) {
	d.makeRoom(t)
	d.head--
	*d.at(0) = item
	d.size++
	if d.maxLen != unbounded && d.size > d.maxLen {
		d.pop(t)
	}
}

func (d *deque) pop(t *thread) value { return d.takeEnd(t, d.size-1) }

func (d *deque) popLeft(t *thread) value {
	item := d.takeEnd(t, 0)
	d.head++
	return item
}

func (d *deque) takeEnd(t *thread, i int) value {
	if d.size == 0 {
		panic(t.IndexErrorf("pop from an empty deque"))
	}
	item := *d.at(i)
	*d.at(i) = value{}
	d.size--
	d.changes++
	return item
}

// rotate moves n items from the right end to the left, or the other way if n is negative.
func (d *deque) rotate(t *thread, n int) {
	if d.size <= 1 {
		return
	}
	n = (n%d.size + d.size) % d.size
	if n <= d.size/2 {
		for range n {
			d.pushLeft(t, d.pop(t))
		}
		return
	}
	for range d.size - n {
		d.push(t, d.popLeft(t))
	}
}

func (d *deque) position(t *thread, key value) int {
	if _, isSlice := key.Object().(*object.Slice); isSlice || key.IsFloat() {
		panic(t.TypeErrorf("sequence index must be integer, not '%s'", key.TypeName()))
	}
	i := t.ToIndex(key)
	if i < 0 {
		i += d.size
	}
	if i < 0 || i >= d.size {
		panic(t.IndexErrorf("deque index out of range"))
	}
	return i
}

func (d *deque) Type() *object.Type                 { return dequeType }
func (d *deque) Measure(m *object.Meter)            { m.Values(d.ring) }
func (d *deque) Len(*thread) int                    { return d.size }
func (d *deque) GetItem(t *thread, key value) value { return *d.at(d.position(t, key)) }
func (d *deque) SetItem(t *thread, key, item value) { *d.at(d.position(t, key)) = item }

func (d *deque) DelItem(t *thread, key value) {
	i := d.position(t, key)
	d.rotate(t, -i)
	d.popLeft(t)
	d.rotate(t, i)
}

func (d *deque) Iter(t *thread) object.Iterator     { return d.iterator(t, 0, 1) }
func (d *deque) Reversed(t *thread) object.Iterator { return d.iterator(t, d.size-1, -1) }

func (d *deque) iterator(t *thread, first, step int) object.Iterator {
	t.Alloc(object.ObjectBytes)
	return &dequeIterator{of: d, next: first, step: step, left: d.size, changes: d.changes}
}

func (d *deque) list(t *thread) value { return t.NewList(d.items(t)) }

func (d *deque) Repr(t *thread) string {
	closing := ")"
	if d.maxLen != unbounded {
		closing = ", maxlen=" + strconv.Itoa(d.maxLen) + ")"
	}
	return t.ReprOnce(d, "[...]", func() string { return "deque(" + t.Repr(d.list(t)) + closing })
}

func (d *deque) Compare(t *thread, op object.Op, other value) value {
	if o, ok := other.Plain().Object().(*deque); ok {
		return t.Compare(op, d.list(t), o.list(t))
	}
	return object.NotImplemented
}

func (d *deque) Binary(t *thread, op object.Op, other value, reflected bool) value {
	o, isDeque := other.Plain().Object().(*deque)
	switch {
	case op == object.Add && isDeque && !reflected:
		return object.Of(newDeque(t, d.maxLen, append(d.items(t), o.items(t)...)))
	case op == object.Add && !reflected && other.Type().Module == "builtins":
		panic(t.TypeErrorf(`can only concatenate deque (not "%s") to deque`, other.TypeName()))
	case op == object.Mul && (other.IsInt() || other.IsBool()):
		return object.Of(newDeque(t, d.maxLen, t.Collect(t.Binary(op, d.list(t), other))))
	}
	return object.NotImplemented
}

func (d *deque) InPlace(t *thread, op object.Op, other value) value {
	switch op {
	case object.Add:
		d.extend(t, other, d.push)
	case object.Mul:
		d.reset(t, t.Collect(t.Binary(op, d.list(t), object.Int(t.ToInt(other)))))
	default:
		return object.NotImplemented
	}
	return object.Of(d)
}

func (d *deque) extend(t *thread, items value, add func(*thread, value)) {
	if items.Plain() == object.Of(d) {
		items = d.list(t)
	}
	for item := range t.Each(items) {
		add(t, item)
	}
}

type dequeIterator struct {
	of                        *deque
	next, step, left, changes int
}

func (it *dequeIterator) Type() *object.Type      { return dequeIteratorType }
func (it *dequeIterator) Measure(m *object.Meter) { m.Visit(object.Of(it.of)) }

func (it *dequeIterator) Next(t *thread) (value, bool) {
	if it.changes != it.of.changes && (it.left > 0 || it.step > 0) {
		it.left = 0
		panic(t.Errorf(object.RuntimeError, "deque mutated during iteration"))
	}
	if it.left == 0 {
		return value{}, false
	}
	item := *it.of.at(it.next)
	it.next += it.step
	it.left--
	return item, true
}
