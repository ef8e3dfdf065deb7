package object

import (
	"math/bits"
	"slices"
)

// Tuple is a tuple. Its items never change once a program can see it.
type Tuple struct{ Items []Value }

// NewTuple returns a tuple that owns items.
func (t *Thread) NewTuple(items ...Value) Value {
	t.Alloc(ObjectBytes + len(items)*ValueBytes)
	return Of(&Tuple{items})
}

// Pair returns (a, b).
func (t *Thread) Pair(a, b Value) Value {
	pair := t.MakeTuple(2)
	pair.Items[0], pair.Items[1] = a, b
	return Of(pair)
}

// Type implements Object.
func (*Tuple) Type() *Type { return TupleType }

// Measure implements Measurable.
func (u *Tuple) Measure(m *Meter) { m.Values(u.Items) }

// Len implements HasLen.
func (u *Tuple) Len(*Thread) int { return len(u.Items) }

// GetItem implements HasGetItem.
func (u *Tuple) GetItem(t *Thread, key Value) Value {
	if slice, ok := key.Object().(*Slice); ok {
		return t.NewTuple(slice.pick(t, u.Items)...)
	}
	return u.Items[t.position(t.sequenceIndex(key, "tuple"), len(u.Items), "tuple")]
}

// Contains implements HasContains.
func (u *Tuple) Contains(t *Thread, item Value) bool {
	return slices.ContainsFunc(u.Items, func(v Value) bool { return t.Same(v, item) })
}

// Iter implements Iterable.
func (u *Tuple) Iter(t *Thread) Iterator {
	t.Alloc(ObjectBytes)
	return &sequenceIterator{owner: Of(u), items: &u.Items, step: 1}
}

// Compare implements HasCompare.
func (u *Tuple) Compare(t *Thread, op Op, other Value) Value {
	if o, ok := other.Plain().Object().(*Tuple); ok {
		return t.compareSequences(op, &u.Items, &o.Items)
	}
	return NotImplemented
}

// Binary implements HasBinary.
func (u *Tuple) Binary(t *Thread, op Op, other Value, reflected bool) Value {
	if o, ok := other.Plain().Object().(*Tuple); ok && op == Add && !reflected {
		return t.NewTuple(t.concat(u.Items, o.Items)...)
	}
	if op == Mul && isRepeatCount(other) {
		return t.NewTuple(t.repeat(u.Items, t.ToIndex(other))...)
	}
	return NotImplemented
}

// Hash implements HasHash. It is CPython's variant of xxHash, which decides the order of a set of tuples.
func (u *Tuple) Hash(t *Thread) int64 {
	const prime1, prime2, prime5 = 11400714785074694791, 14029467366897019727, 2870177450012600261
	sum := uint64(prime5)
	for _, item := range u.Items {
		t.Work(2)
		hash := uint64(item.Int())
		if !item.IsInt() || hash >= hashModulus {
			hash = uint64(t.Hash(item))
		}
		sum = bits.RotateLeft64(sum+hash*prime2, 31) * prime1
	}
	sum += uint64(len(u.Items)) ^ (prime5 ^ 3527539)
	if int64(sum) == -1 {
		return 1546275796
	}
	return int64(sum)
}

// Repr implements HasRepr.
func (u *Tuple) Repr(t *Thread) string {
	if len(u.Items) == 1 {
		return t.ReprItems(u, "(", u.Items, ",)")
	}
	return t.ReprItems(u, "(", u.Items, ")")
}
