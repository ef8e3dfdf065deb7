package numpy

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

func shapeFunctions() []*object.Builtin {
	return []*object.Builtin{
		object.NewBuiltin("reshape(a, shape, order=, ...)", reshape),
		object.NewBuiltin("ravel(a, order=)", ravel),
		object.NewBuiltin("transpose(a, axes=)", transpose),
		object.NewBuiltin("swapaxes(a, axis1, axis2)", swapAxes),
		object.NewBuiltin("diagonal(a, offset=, axis1=, axis2=)", diagonal),
		object.NewBuiltin("concatenate(arrays, /, axis=, *, dtype=, ...)", concatenate),
		object.NewBuiltin("hstack(tup, ...)", hstack),
		object.NewBuiltin("broadcast_to(array, shape, ...)", func(t *thread, args []value) value {
			return wrap(toArray(t, args[0]).BroadcastTo(host(t), toInts(t, args[1], nil)))
		}),
		object.NewBuiltin("broadcast_shapes(*shapes)", func(t *thread, args []value) value {
			var shape []int
			for _, arg := range args {
				t.Work(len(shape))
				shape = ndarray.Broadcast(host(t), shape, toInts(t, arg, nil))
			}
			return intTuple(t, shape)
		}),
		object.NewBuiltin("_axis(axis, ndim)", func(t *thread, args []value) value {
			return object.Int(int64(ndarray.Axis(host(t), t.ToIndex(args[0]), t.ToIndex(args[1]))))
		}),
		object.NewBuiltin("_writable_like(view, base)", func(_ *thread, args []value) value {
			asArray(args[0]).WritableLike(asArray(args[1]))
			return object.None
		}),
		object.NewBuiltin("_is_packed(a)", func(_ *thread, args []value) value {
			return object.Bool(asArray(args[0]).Packed())
		}),
		object.NewBuiltin("_arrays(sequence)", func(t *thread, args []value) value {
			var items []value
			for _, part := range toArrays(t, args[0], nil) {
				items = append(items, wrap(part))
			}
			return t.NewList(items)
		}),
	}
}

// byColumns reads an order argument.
func byColumns(t *thread, order value) bool {
	if !order.Given() {
		return false
	}
	name := t.ToString(order)
	if name != "C" && name != "F" {
		panic(t.Refusef("order=%s is not supported; use 'C' or 'F'", t.Repr(order)))
	}
	return name == "F"
}

func reshape(t *thread, args []value) value {
	h, a, shape := host(t), toArray(t, args[0]), toInts(t, args[1], make([]int, 0, 4))
	if byColumns(t, args[2]) {
		slices.Reverse(shape)
		return like(args[0], a.T(h).Reshape(h, shape...).T(h))
	}
	return like(args[0], a.Reshape(h, shape...))
}

func ravel(t *thread, args []value) value {
	a := toArray(t, args[0])
	if byColumns(t, args[1]) {
		a = a.T(host(t))
	}
	return wrap(a.Ravel(host(t)))
}

func transpose(t *thread, args []value) value {
	a := toArray(t, args[0])
	if !args[1].Given() {
		return like(args[0], a.T(host(t)))
	}
	return like(args[0], a.Transpose(host(t), toInts(t, args[1], nil)))
}

func swapAxes(t *thread, args []value) value {
	h, a := host(t), toArray(t, args[0])
	i, j := ndarray.Axis(h, t.ToIndex(args[1]), a.NDim()), ndarray.Axis(h, t.ToIndex(args[2]), a.NDim())
	return wrap(a.Get(h).SwapAxes(h, i, j))
}

func diagonal(t *thread, args []value) value {
	h, a := host(t), toArray(t, args[0])
	if a.NDim() < 2 {
		panic(t.ValueErrorf("diag requires an array of at least two dimensions"))
	}
	rows := ndarray.Axis(h, optionalInt(t, args[2], 0), a.NDim())
	columns := ndarray.Axis(h, optionalInt(t, args[3], 1), a.NDim())
	return wrap(a.Diagonal(h, optionalInt(t, args[1], 0), rows, columns))
}

// toArrays reads a sequence of arrays into room.
func toArrays(t *thread, sequence value, room []*ndarray.Array) []*ndarray.Array {
	if !object.IsArrayLike(sequence) {
		panic(t.TypeErrorf(`arrays to stack must be passed as a "sequence" type such as list or tuple.`))
	}
	items := sequenceItems(t, sequence)
	t.AllocItems(len(items), object.ValueBytes)
	for _, item := range items {
		part := toArray(t, item)
		if !IsArray(item) {
			t.Keep(wrap(part))
		}
		room = append(room, part)
	}
	return room
}

func concatenate(t *thread, args []value) value {
	h, parts := host(t), toArrays(t, args[0], make([]*ndarray.Array, 0, 8))
	if args[1] == object.None {
		for i, part := range parts {
			parts[i] = part.Ravel(h)
			t.Keep(wrap(parts[i]))
		}
	}
	joined := ndarray.Concatenate(h, parts, optionalInt(t, args[1], 0))
	dtype := toDType(t, args[2], joined.DType)
	if dtype < joined.DType {
		panic(t.TypeErrorf("Cannot cast array data from dtype('%s') to dtype('%s') according to the rule 'same_kind'",
			joined.DType, dtype))
	}
	return wrap(joined.As(h, dtype))
}

func hstack(t *thread, args []value) value {
	parts := toArrays(t, args[0], make([]*ndarray.Array, 0, 8))
	for i, part := range parts {
		if part.NDim() == 0 {
			parts[i] = part.Ravel(host(t))
		}
	}
	axis := 0
	if len(parts) > 0 && parts[0].NDim() > 1 {
		axis = 1
	}
	return wrap(ndarray.Concatenate(host(t), parts, axis))
}
