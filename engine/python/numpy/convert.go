package numpy

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// NewArray returns a float array with a copy of values, in the given shape or else in one dimension.
func NewArray(t *object.Thread, values []float64, shape ...int) object.Value {
	return wrap(ndarray.FromFloats(host(t), values, shape...))
}

// Floats reads an array, a number or nested sequences of numbers, as np.asarray(v, float) does. The results may be
// the array's own, so the caller must neither change nor keep them.
func Floats(t *object.Thread, v object.Value) (values []float64, shape []int) {
	a := toArray(t, v)
	return a.Floats(host(t)), a.Shape
}

// IsArray reports whether v is an ndarray.
func IsArray(v object.Value) bool { return asArray(v) != nil }

// ToList returns an array as nested lists of Python's numbers, as its tolist method does.
func ToList(t *object.Thread, v object.Value) object.Value { return toList(t, toArray(t, v)) }

func wrap(a *ndarray.Array) value { return object.Of((*array)(a)) }

// asArray returns nil for what is not an array.
func asArray(v value) *ndarray.Array {
	a, _ := v.Object().(*array)
	return (*ndarray.Array)(a)
}

// result gives an array of no dimensions as a scalar, as numpy's functions do.
func result(a *ndarray.Array) value {
	if a.NDim() == 0 {
		return scalarValue(a.At(0))
	}
	return wrap(a)
}

func operandValue(o ndarray.Operand) value {
	if o.Array == nil {
		return scalarValue(o.Scalar)
	}
	return result(o.Array)
}

func scalarValue(s ndarray.Scalar) value {
	switch s.DType {
	case ndarray.Float:
		return object.NpFloat(s.Cell)
	case ndarray.Int:
		return object.NpInt(s.Int())
	}
	return object.NpBool(s.Bool())
}

// pythonValue returns a scalar as one of Python's own numbers.
func pythonValue(s ndarray.Scalar) value {
	switch s.DType {
	case ndarray.Float:
		return object.Float(s.Cell)
	case ndarray.Int:
		return object.Int(s.Int())
	}
	return object.Bool(s.Bool())
}

func toList(t *thread, a *ndarray.Array) value {
	if a.NDim() == 0 {
		return pythonValue(a.At(0))
	}
	t.AllocItems(a.Shape[0], object.ValueBytes)
	items := make([]value, a.Shape[0])
	list := t.NewList(items)
	mark := t.Mark()
	t.Keep(list)
	for i := range items {
		if a.NDim() == 1 {
			items[i] = pythonValue(a.At(i))
		} else {
			items[i] = toList(t, a.Row(host(t), i))
		}
	}
	t.Release(mark)
	return list
}

func asScalar(v value) (ndarray.Scalar, bool) {
	switch v.Kind() {
	case object.KindFloat, object.KindNpFloat:
		return ndarray.FloatScalar(v.Float()), true
	case object.KindInt, object.KindNpInt:
		return ndarray.IntScalar(v.Int()), true
	case object.KindBool, object.KindNpBool:
		return ndarray.BoolScalar(v.Bool()), true
	case object.KindObject:
		if plain := v.Plain(); plain != v {
			return asScalar(plain)
		}
	}
	return ndarray.Scalar{}, false
}

// sequenceItems returns the items of a sequence, which the caller must not change.
func sequenceItems(t *thread, v value) []value {
	switch sequence := v.Plain().Object().(type) {
	case *object.List:
		return sequence.Items
	case *object.Tuple:
		return sequence.Items
	}
	return t.Collect(v)
}

// inferred stands for the dtype that the values call for.
const inferred = ndarray.Float + 1

func toArray(t *thread, v value) *ndarray.Array {
	if a := asArray(v); a != nil {
		return a
	}
	return build(t, v, inferred, 0)
}

func toOperand(t *thread, v value) ndarray.Operand {
	if a := asArray(v); a != nil {
		return ndarray.Of(a)
	}
	if s, ok := asScalar(v); ok {
		return ndarray.Operand{Scalar: s}
	}
	return ndarray.Of(build(t, v, inferred, 0))
}

// storable checks a number that is to be stored in an array of a type.
func storable(t *thread, s ndarray.Scalar, dtype ndarray.DType) ndarray.Scalar {
	if dtype == ndarray.Int && s.DType == ndarray.Float {
		return ndarray.IntScalar(t.FloatToInt(s.Cell))
	}
	return s
}

// build returns v as an array of a type, or of the inferred one. If v is such an array already, it is not copied.
func build(t *thread, v value, dtype ndarray.DType, depth int) *ndarray.Array {
	h := host(t)
	a := asArray(v)
	if s, ok := asScalar(v); ok {
		a = ndarray.FromScalar(h, storable(t, s, dtype))
	}
	switch {
	case a != nil && dtype == inferred:
		return a
	case a != nil:
		return a.As(h, dtype)
	case v.Type() == complexScalarType:
		panic(refuseComplex(t, "this function"))
	case !object.IsArrayLike(v):
		panic(t.Refusef("an array of %s objects is not supported; give numpy numbers, in lists, tuples or arrays",
			v.TypeName()))
	case depth == ndarray.MaxDims:
		panic(t.Refusef("an array of more than %d dimensions is not supported; use fewer", ndarray.MaxDims))
	}
	items := sequenceItems(t, v)
	t.Work(2 * len(items))
	if a := buildVector(t, items, dtype); a != nil {
		return a
	}
	return buildRows(t, items, dtype, depth)
}

// buildVector returns nil unless all the items are numbers.
func buildVector(t *thread, items []value, dtype ndarray.DType) *ndarray.Array {
	widest := ndarray.Bool
	for _, item := range items {
		s, ok := asScalar(item)
		if !ok {
			return nil
		}
		widest = max(widest, s.DType)
	}
	if dtype == inferred && len(items) == 0 {
		dtype = ndarray.Float
	} else if dtype == inferred {
		dtype = widest
	}
	a := ndarray.New(host(t), dtype, len(items))
	cells := a.Buffer()
	for i, item := range items {
		s, _ := asScalar(item)
		cells[i] = storable(t, s, dtype).As(dtype)
	}
	return a
}

func buildRows(t *thread, items []value, dtype ndarray.DType, depth int) (a *ndarray.Array) {
	h := host(t)
	for i, item := range items {
		row := build(t, item, dtype, depth+1)
		if a == nil {
			var room [4]int
			a = ndarray.New(h, row.DType, append(append(room[:0], len(items)), row.Shape...)...)
		}
		if !slices.Equal(row.Shape, a.Shape[1:]) {
			panic(t.ValueErrorf("setting an array element with a sequence. The requested array has an inhomogeneous "+
				"shape after 1 dimensions. The detected shape was (%d,) + inhomogeneous part.", len(items)))
		}
		a = a.As(h, max(a.DType, row.DType))
		copy(a.Buffer()[i*row.Size():], row.As(h, a.DType).Cells(h))
	}
	return a
}

// toInts reads a whole number or a sequence of them, such as a shape, into room.
func toInts(t *thread, v value, room []int) []int {
	if a := asArray(v); !object.IsArrayLike(v) || (a != nil && a.NDim() == 0) {
		return append(room, t.ToIndex(v))
	}
	items := sequenceItems(t, v)
	t.AllocItems(len(items), 8)
	// An item's __index__ may change the list, so this goes through a copy.
	var few [4]value
	for _, item := range append(few[:0], items...) {
		room = append(room, t.ToIndex(item))
	}
	return room
}

func intTuple(t *thread, numbers []int) value {
	items := make([]value, len(numbers))
	for i, n := range numbers {
		items[i] = object.Int(int64(n))
	}
	return t.NewTuple(items...)
}

func optionalInt(t *thread, v value, fallback int) int {
	if v.Given() {
		return t.ToIndex(v)
	}
	return fallback
}

// truncate is int(number).
func truncate(t *thread, number value) int64 {
	n, _ := t.TryTruncate(number)
	return n
}

func isSet(t *thread, flag value) bool { return flag.Given() && t.Truth(flag) }
