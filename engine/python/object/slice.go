package object

import "math"

// Slice is start:stop:step. A part that was left out is None.
type Slice struct{ Start, Stop, Step Value }

// NewSlice returns a slice.
func (t *Thread) NewSlice(start, stop, step Value) Value {
	t.Alloc(ObjectBytes)
	return Of(&Slice{start, stop, step})
}

// Type implements Object.
func (*Slice) Type() *Type { return SliceType }

// Measure implements Measurable.
func (s *Slice) Measure(m *Meter) { m.Visit(s.Start, s.Stop, s.Step) }

func (s *Slice) parts() *Tuple { return &Tuple{[]Value{s.Start, s.Stop, s.Step}} }

// Repr implements HasRepr.
func (s *Slice) Repr(t *Thread) string { return "slice" + s.parts().Repr(t) }

// Compare implements HasCompare.
func (s *Slice) Compare(t *Thread, op Op, other Value) Value {
	if o, ok := other.Object().(*Slice); ok {
		return s.parts().Compare(t, op, Of(o.parts()))
	}
	return NotImplemented
}

// Hash implements HasHash.
func (s *Slice) Hash(t *Thread) int64 {
	t.hashVaries = true
	return s.parts().Hash(t)
}

// resolve runs any __index__ methods, which could change the length of the list that is being sliced.
func (s *Slice) resolve(t *Thread) *Slice {
	if s.Start.IsScalar() && s.Stop.IsScalar() && s.Step.IsScalar() {
		return s
	}
	parts := s.parts().Items
	for i, part := range parts {
		if part != None {
			parts[i] = Int(int64(t.sliceBound(part, 0)))
		}
	}
	return &Slice{parts[0], parts[1], parts[2]}
}

func (t *Thread) sliceBound(v Value, fallback int) int {
	switch {
	case v.IsInt():
		return int(v.Int())
	case v == None:
		return fallback
	case !HasIndexValue(v):
		panic(t.TypeErrorf("slice indices must be integers or None or have an __index__ method"))
	}
	return t.ToIndex(v)
}

// Bounds returns slice.indices(length).
func (s *Slice) Bounds(t *Thread, length int) (start, stop, step int) {
	step = max(t.sliceBound(s.Step, 1), -math.MaxInt)
	low, high := 0, length
	start, stop = math.MinInt, math.MaxInt
	if step == 0 {
		panic(t.ValueErrorf("slice step cannot be zero"))
	}
	if step < 0 {
		low, high, start, stop = -1, length-1, stop, start
	}
	clamp := func(i int) int {
		if i < 0 {
			i += length
		}
		return min(max(i, low), high)
	}
	return clamp(t.sliceBound(s.Start, start)), clamp(t.sliceBound(s.Stop, stop)), step
}

// Indices returns the first position, the step and the number of the items that s picks from length items.
func (s *Slice) Indices(t *Thread, length int) (start, step, n int) {
	start, stop, step := s.Bounds(t, length)
	return start, step, int(countSteps(int64(start), int64(stop), int64(step)))
}

func (s *Slice) pick(t *Thread, items []Value) []Value {
	start, step, n := s.Indices(t, len(items))
	picked := t.MakeItems(n)
	for i := range picked {
		picked[i] = items[start+i*step]
	}
	return picked
}

func countSteps(start, stop, step int64) uint64 {
	switch {
	case step == 1 && start < stop:
		return uint64(stop - start)
	case step > 0 && start < stop:
		return (uint64(stop-start)-1)/uint64(step) + 1
	case step < 0 && start > stop:
		return (uint64(start-stop)-1)/uint64(-step) + 1
	}
	return 0
}

// sequenceIndex returns the key of a list or a tuple as an int.
func (t *Thread) sequenceIndex(key Value, sequence string) Value {
	if key.IsInt() {
		return key
	}
	if !HasIndexValue(key) {
		panic(t.TypeErrorf("%s indices must be integers or slices, not %s", sequence, key.TypeName()))
	}
	return Int(t.ToInt(key))
}

// position returns an index that may count from the end as one that counts from the start.
func (t *Thread) position(key Value, length int, sequence string) int {
	i := t.ToIndex(key)
	if i < 0 {
		i += length
	}
	if i < 0 || i >= length {
		panic(t.IndexErrorf("%s index out of range", sequence))
	}
	return i
}
