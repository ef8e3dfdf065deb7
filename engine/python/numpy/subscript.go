package numpy

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

const invalidIndex = "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or boolean " +
	"arrays are valid indices"

// item returns a[position].
func (a *array) item(t *thread, position int) value {
	a.nd().CheckSettled(host(t))
	if len(a.Shape) == 1 {
		return scalarValue(a.nd().Element(host(t), position))
	}
	return wrap(a.nd().Row(host(t), position))
}

func isPosition(v value) bool { return v.IsInt() || v.Kind() == object.KindNpInt }

// subscriptItems returns the items of a key. A single one goes in room.
func subscriptItems(key value, room []value) []value {
	if tuple, ok := key.Plain().Object().(*object.Tuple); ok {
		return tuple.Items
	}
	return append(room, key)
}

// element reads a subscript that has a whole number for each axis, into room.
func (a *array) element(items []value, room []int) (positions []int, ok bool) {
	if len(items) != len(a.Shape) {
		return nil, false
	}
	for _, item := range items {
		if item = item.Plain(); !isPosition(item) {
			return nil, false
		}
		room = append(room, int(item.Int()))
	}
	return room, true
}

func (a *array) GetItem(t *thread, key value) value {
	if isPosition(key) && len(a.Shape) > 0 {
		return a.item(t, int(key.Int()))
	}
	items := subscriptItems(key, make([]value, 0, 1))
	if positions, ok := a.element(items, make([]int, 0, 4)); ok {
		a.nd().CheckSettled(host(t))
		return scalarValue(a.nd().Element(host(t), positions...))
	}
	selected := a.nd().Get(host(t), toIndex(t, items, make([]ndarray.Index, 0, 2))...)
	if selected.NDim() < a.nd().NDim() {
		a.nd().CheckSettled(host(t))
	}
	for _, item := range items {
		if item == object.Ellipsis {
			return wrap(selected)
		}
	}
	return result(selected)
}

func (a *array) SetItem(t *thread, key, v value) {
	items := subscriptItems(key, make([]value, 0, 1))
	if positions, ok := a.element(items, make([]int, 0, 4)); ok {
		a.nd().SetElement(host(t), toElement(t, v, a.DType), positions...)
		return
	}
	index := toIndex(t, items, make([]ndarray.Index, 0, 2))
	var from ndarray.Operand
	if s, ok := asScalar(v); ok {
		from.Scalar = storable(t, s, a.DType)
	} else {
		from.Array = build(t, v, a.DType, 0)
	}
	a.nd().Set(host(t), from, index...)
}

func init() {
	genericType.Method("__getitem__(key, /)", func(t *thread, args []value) (selected value) {
		if t.Catch(object.IndexError, func() { selected = t.GetItem(wrap(toArray(t, args[0])), args[1]) }) {
			panic(t.IndexErrorf("invalid index to scalar variable."))
		}
		return selected
	})
}

func (*array) DelItem(t *thread, _ value) { panic(t.ValueErrorf("cannot delete array elements")) }

// toElement reads what is stored in one element.
func toElement(t *thread, v value, dtype ndarray.DType) ndarray.Scalar {
	if s, ok := asScalar(v); ok {
		return storable(t, s, dtype)
	}
	a := toArray(t, v)
	if a.NDim() > 0 {
		panic(t.ValueErrorf("setting an array element with a sequence."))
	}
	return a.At(0)
}

// toIndex reads the items of a subscript into room.
func toIndex(t *thread, items []value, room []ndarray.Index) []ndarray.Index {
	if len(items) > 4*ndarray.MaxDims {
		panic(t.IndexErrorf("too many indices for array"))
	}
	for _, item := range items {
		room = append(room, toIndexItem(t, item.Plain()))
	}
	return room
}

func toIndexItem(t *thread, item value) ndarray.Index {
	if slice, ok := item.Object().(*object.Slice); ok {
		x := ndarray.Index{Kind: ndarray.Range, HasStart: slice.Start.Given(), HasStop: slice.Stop.Given()}
		x.Start, x.Stop, x.Step = sliceBound(t, slice.Start, 0), sliceBound(t, slice.Stop, 0), sliceBound(t, slice.Step, 1)
		if x.Step == 0 {
			panic(t.ValueErrorf("slice step cannot be zero"))
		}
		return x
	}
	switch {
	case isPosition(item):
		return ndarray.Index{Kind: ndarray.Position, Start: int(item.Int())}
	case item == object.None:
		return ndarray.Index{Kind: ndarray.NewAxis}
	case item == object.Ellipsis:
		return ndarray.Index{Kind: ndarray.Ellipsis}
	case IsArray(item):
		return ndarray.Index{Kind: ndarray.Picks, Array: asArray(item)}
	case !item.IsScalar() && !object.IsArrayLike(item):
		if !object.HasIndexValue(item) {
			panic(t.IndexErrorf(invalidIndex))
		}
		return ndarray.Index{Kind: ndarray.Position, Start: t.ToIndex(item)}
	}
	picks := toArray(t, item)
	if picks.Size() == 0 {
		picks = picks.As(host(t), ndarray.Int)
	}
	if picks.DType == ndarray.Float {
		panic(t.IndexErrorf(invalidIndex))
	}
	return ndarray.Index{Kind: ndarray.Picks, Array: picks}
}

func sliceBound(t *thread, v value, fallback int) int {
	if v.IsInt() {
		return int(v.Int())
	}
	if s, ok := asScalar(v); ok && s.DType == ndarray.Float {
		panic(t.TypeErrorf("slice indices must be integers or None or have an __index__ method"))
	}
	return optionalInt(t, v, fallback)
}
