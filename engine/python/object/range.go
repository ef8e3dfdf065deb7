package object

import (
	"fmt"
	"math"
)

// Range is a range. Count is its length.
type Range struct{ Start, Stop, Step, Count int64 }

// NewRange returns range(start, stop, step).
func (t *Thread) NewRange(start, stop, step int64) *Range {
	if step == 0 {
		panic(t.ValueErrorf("range() arg 3 must not be zero"))
	}
	n := countSteps(start, stop, step)
	if n > math.MaxInt64 {
		panic(t.Overflow())
	}
	t.Alloc(ObjectBytes)
	return &Range{start, stop, step, int64(n)}
}

// Type implements Object.
func (*Range) Type() *Type { return RangeType }

// Len implements HasLen.
func (r *Range) Len(*Thread) int { return int(r.Count) }

// Repr implements HasRepr.
func (r *Range) Repr(*Thread) string {
	if r.Step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.Start, r.Stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.Start, r.Stop, r.Step)
}

// GetItem implements HasGetItem.
func (r *Range) GetItem(t *Thread, key Value) Value {
	slice, ok := key.Object().(*Slice)
	if !ok {
		return Int(r.Start + r.Step*int64(t.position(t.sequenceIndex(key, "range"), int(r.Count), "range object")))
	}
	start, stop, step := slice.Bounds(t, int(r.Count))
	at := func(i int) int64 { return t.addInts(r.Start, t.mulInts(r.Step, int64(i))) }
	return Of(t.NewRange(at(start), at(stop), t.mulInts(r.Step, int64(step))))
}

// Contains implements HasContains.
func (r *Range) Contains(t *Thread, item Value) bool {
	if !item.IsInt() {
		return t.searchIterable(Of(r), item)
	}
	before := countSteps(r.Start, item.Int(), r.Step)
	return before < uint64(r.Count) && r.Start+int64(before)*r.Step == item.Int()
}

// identity returns what decides whether two ranges are equal.
func (r *Range) identity() *Tuple {
	parts := []Value{Int(r.Count), None, None}
	if r.Count > 0 {
		parts[1] = Int(r.Start)
	}
	if r.Count > 1 {
		parts[2] = Int(r.Step)
	}
	return &Tuple{parts}
}

// Compare implements HasCompare.
func (r *Range) Compare(t *Thread, op Op, other Value) Value {
	if o, ok := other.Object().(*Range); ok && (op == Eq || op == Ne) {
		return r.identity().Compare(t, op, Of(o.identity()))
	}
	return NotImplemented
}

// Hash implements HasHash.
func (r *Range) Hash(t *Thread) int64 { return r.identity().Hash(t) }

// Iter implements Iterable.
func (r *Range) Iter(t *Thread) Iterator {
	t.Alloc(ObjectBytes)
	return &rangeIterator{r.Start, r.Step, r.Count}
}

// Reversed implements Reversible.
func (r *Range) Reversed(t *Thread) Iterator {
	t.Alloc(ObjectBytes)
	return &rangeIterator{r.Start + (r.Count-1)*r.Step, -r.Step, r.Count}
}

var rangeIteratorType = NewType("range_iterator")

type rangeIterator struct{ next, step, left int64 }

func (*rangeIterator) Type() *Type { return rangeIteratorType }

func (it *rangeIterator) Next(*Thread) (Value, bool) {
	if it.left == 0 {
		return Value{}, false
	}
	n := it.next
	it.next += it.step
	it.left--
	return Int(n), true
}
