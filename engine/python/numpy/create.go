package numpy

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

func creationFunctions() []*object.Builtin {
	zero, one := object.Int(0), object.Int(1)
	return []*object.Builtin{
		object.NewBuiltin("array(object, dtype=, *, copy=, ndmin=, ...)", newArray),
		object.NewBuiltin("asarray(a, dtype=, ...)", func(t *thread, args []value) value {
			return wrap(build(t, args[0], toDType(t, args[1], inferred), 0))
		}),
		object.NewBuiltin("copy(a, ...)", func(t *thread, args []value) value {
			return copyInOrder(t, []value{wrap(toArray(t, args[0]))})
		}),
		object.NewBuiltin("zeros(shape, dtype=, ...)", func(t *thread, args []value) value {
			return wrap(ndarray.New(host(t), toDType(t, args[1], ndarray.Float), toInts(t, args[0], make([]int, 0, 4))...))
		}),
		object.NewBuiltin("ones(shape, dtype=, ...)", func(t *thread, args []value) value {
			return full(t, args[0], object.Float(1), args[1])
		}),
		object.NewBuiltin("full(shape, fill_value, dtype=, ...)", func(t *thread, args []value) value {
			return full(t, args[0], args[1], args[2])
		}),
		object.NewBuiltin("zeros_like(a, dtype=, ...)", func(t *thread, args []value) value {
			return fullLike(t, args[0], zero, args[1])
		}),
		object.NewBuiltin("ones_like(a, dtype=, ...)", func(t *thread, args []value) value {
			return fullLike(t, args[0], one, args[1])
		}),
		object.NewBuiltin("full_like(a, fill_value, dtype=, ...)", func(t *thread, args []value) value {
			return fullLike(t, args[0], args[1], args[2])
		}),
		object.NewBuiltin("eye(N, M=, k=, dtype=, ...)", eye),
		object.NewBuiltin("identity(n, dtype=)", func(t *thread, args []value) value {
			return eye(t, []value{args[0], {}, {}, args[1]})
		}),
		object.NewBuiltin("arange(start=, stop=, step=, dtype=, ...)", arange),
	}
}

func newArray(t *thread, args []value) value {
	a := build(t, args[0], toDType(t, args[1], inferred), 0)
	switch shared, copying := a == asArray(args[0]), args[2].Or(object.True); {
	case shared && isSet(t, copying):
		a = a.Convert(host(t), a.DType)
	case !shared && copying.Given() && !t.Truth(copying):
		panic(t.ValueErrorf("Unable to avoid copy while creating an array as requested."))
	}
	for ndmin := optionalInt(t, args[3], 0); a.NDim() < ndmin; {
		a = a.Get(host(t), ndarray.Index{Kind: ndarray.NewAxis})
	}
	return wrap(a)
}

func full(t *thread, shape, fill, dtype value) value {
	with := toOperand(t, fill)
	return wrap(ndarray.Full(host(t), toDType(t, dtype, with.DType()), toInts(t, shape, make([]int, 0, 4)), with))
}

func fullLike(t *thread, model, fill, dtype value) value {
	a := toArray(t, model)
	filled := a.Convert(host(t), toDType(t, dtype, a.DType))
	filled.Assign(host(t), toOperand(t, fill))
	return wrap(filled)
}

func eye(t *thread, args []value) value {
	rows, above := t.ToIndex(args[0]), optionalInt(t, args[2], 0)
	columns := optionalInt(t, args[1], rows)
	a := ndarray.New(host(t), toDType(t, args[3], ndarray.Float), rows, columns)
	for row := range rows {
		if column := row + above; 0 <= column && column < columns {
			a.Buffer()[row*columns+column] = ndarray.IntScalar(1).As(a.DType)
		}
	}
	return wrap(a)
}

func arange(t *thread, args []value) value {
	bounds := []value{args[0].Or(object.Int(0)), args[1], args[2]}
	switch {
	case !args[0].Given() && !args[1].Given():
		panic(t.TypeErrorf("arange() requires stop to be specified."))
	case !args[1].Given():
		bounds[0], bounds[1] = object.Int(0), args[0]
	}
	if !bounds[2].Given() {
		bounds[2] = object.Int(1)
	}
	given := build(t, t.NewTuple(slices.Clone(bounds)...), inferred, 0)
	if given.NDim() != 1 {
		panic(t.TypeErrorf("only 0-dimensional arrays can be converted to Python scalars"))
	}
	dtype := toDType(t, args[3], max(given.DType, ndarray.Int))
	if dtype == ndarray.Bool {
		panic(t.Refusef("arange() does not support dtype=bool; convert its result"))
	}
	h, start, step := host(t), given.At(0), given.At(2)
	if step.Float() == 0 {
		panic(t.Errorf(object.ZeroDivisionError, "division by zero"))
	}
	length := math.Ceil(ndarray.Subtract.Scalars(h, given.At(1), start).Float() / step.Float())
	if math.IsNaN(length) || math.Abs(length) >= 1<<63 {
		panic(t.ValueErrorf("arange: cannot compute length"))
	}
	// numpy stores the first two elements, and goes on by their difference.
	a := ndarray.New(h, dtype, max(0, int(length)))
	first, second := start.As(dtype), ndarray.Add.Scalars(h, start, step).As(dtype)
	t.Work(a.Size())
	for i, cells := 0, a.Buffer(); i < len(cells); i++ {
		switch {
		case i < 2:
			cells[i] = [...]ndarray.Cell{first, second}[i]
		case dtype == ndarray.Float:
			cells[i] = first + float64(float64(i)*(second-first))
		default:
			cells[i] = ndarray.IntCell(2*ndarray.CellInt(cells[i-1]) - ndarray.CellInt(cells[i-2]))
		}
	}
	return wrap(a)
}
