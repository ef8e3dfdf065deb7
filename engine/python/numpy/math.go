package numpy

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

func mathFunctions() []*object.Builtin {
	return []*object.Builtin{
		object.NewBuiltin("clip(a, a_min=, a_max=, out=, *, min=, max=, ...)", func(t *thread, args []value) value {
			if args[1].IsAbsent() != args[2].IsAbsent() {
				panic(t.TypeErrorf("clip() needs both a_min and a_max; pass None for one that has no limit"))
			}
			if !args[1].IsAbsent() && !args[4].Or(args[5]).IsAbsent() {
				panic(t.ValueErrorf("Passing `min` or `max` keyword argument when `a_min` and `a_max` are provided is " +
					"forbidden."))
			}
			return clip(t, []value{args[0], args[1].Or(args[4]), args[2].Or(args[5]), args[3]})
		}),
		object.NewBuiltin("round(a, decimals=, out=)", round),
		object.NewBuiltin("where(condition, x=, y=, /)", where),
		object.NewBuiltin("flatnonzero(a)", func(t *thread, args []value) value {
			return wrap(ndarray.FlatNonzero(host(t), toArray(t, args[0])))
		}),
		object.NewBuiltin("dot(a, b, out=)", dot),
		object.NewBuiltin("matmul(x1, x2, /, out=, ...)", func(t *thread, args []value) value {
			return deliver(t, "matmul", operate(t, object.MatMul, toOperand(t, args[0]), toOperand(t, args[1])), args[2])
		}),
		object.NewBuiltin("cross(a, b, *, axis=, ...)", cross),
		object.NewBuiltin("interp(x, xp, fp, left=, right=, ...)", interp),
		object.NewBuiltin("_convolve(a, v)", func(t *thread, args []value) value {
			return wrap(ndarray.Convolve(host(t), asArray(args[0]), asArray(args[1])))
		}),
		object.NewBuiltin("sort(a, axis=, kind=, *, stable=, ...)", func(t *thread, args []value) value {
			a, axis := alongAxis(t, args[0], args[1].Or(object.Int(-1)))
			return wrap(ndarray.Sort(host(t), a, axis))
		}),
		object.NewBuiltin("argsort(a, axis=, kind=, *, stable=, ...)", argSort),
		object.NewBuiltin("searchsorted(a, v, side=, ...)", searchSorted),
	}
}

func clip(t *thread, args []value) value {
	x, low, high := toOperand(t, args[0]), args[1], args[2]
	var clipped value
	switch {
	case low.Given() && high.Given():
		clipped = operandValue(ndarray.Clip(host(t), x, toOperand(t, low), toOperand(t, high)))
	case low.Given():
		clipped = applyBinary(t, ndarray.Maximum, x, toOperand(t, low))
	case high.Given():
		clipped = applyBinary(t, ndarray.Minimum, x, toOperand(t, high))
	default:
		clipped = applyUnary(t, ndarray.Positive, args[0])
	}
	return deliver(t, "clip", clipped, args[3])
}

// round scales, rounds to a whole number and scales back, as numpy does. Python's round is more exact.
func round(t *thread, args []value) value {
	h, a, decimals := host(t), toArray(t, args[0]), optionalInt(t, args[1], 0)
	if a.DType == ndarray.Bool {
		panic(t.Refusef("rounding bools is not supported; convert them first with .astype(float)"))
	}
	if a.DType == ndarray.Int && decimals >= 0 {
		return deliver(t, "round", result(a.Copy(h)), args[2])
	}
	factor := math.Pow10(max(decimals, -decimals))
	rounded := ndarray.Positive.Apply(h, a.As(h, ndarray.Float)) // a copy in the same layout
	t.Work(2 * a.Size())
	for i, x := range rounded.Buffer() {
		if decimals >= 0 {
			rounded.Buffer()[i] = math.RoundToEven(x*factor) / factor
		} else {
			rounded.Buffer()[i] = math.RoundToEven(x/factor) * factor
		}
	}
	return deliver(t, "round", result(rounded.As(h, a.DType)), args[2])
}

func init() {
	integerType.Method("is_integer()", func(*thread, []value) value { return object.True })
	numberType.Method("__round__(ndigits=, /)", func(t *thread, args []value) value {
		rounded := round(t, []value{args[0], args[1], {}})
		if args[1].Given() {
			return rounded
		}
		return object.Int(truncate(t, rounded))
	})
}

func where(t *thread, args []value) value {
	switch {
	case args[1].IsAbsent():
		return t.Call(inSource(t, "numpy", "nonzero"), args[0])
	case args[2].IsAbsent():
		panic(t.ValueErrorf("either both or neither of x and y should be given"))
	}
	return wrap(ndarray.Where(host(t), toOperand(t, args[0]), toOperand(t, args[1]), toOperand(t, args[2])))
}

func dot(t *thread, args []value) value {
	a, b := toArray(t, args[0]), toArray(t, args[1])
	if a.NDim() == 0 || b.NDim() == 0 {
		return deliver(t, "dot", applyBinary(t, ndarray.Multiply, ndarray.Of(a), ndarray.Of(b)), args[2])
	}
	return deliver(t, "dot", operandValue(ndarray.Dot(host(t), a, b)), args[2])
}

func cross(t *thread, args []value) value {
	h, a, b := host(t), toArray(t, args[0]), toArray(t, args[1])
	if !args[2].Given() {
		return wrap(ndarray.Cross(h, a, b))
	}
	moveAxis, axis, last := inSource(t, "numpy", "moveaxis"), args[2], object.Int(-1)
	a, b = asArray(t.Call(moveAxis, wrap(a), axis, last)), asArray(t.Call(moveAxis, wrap(b), axis, last))
	return t.Call(moveAxis, wrap(ndarray.Cross(h, a, b)), last, axis)
}

func toVector(t *thread, v value) *ndarray.Array {
	a := toArray(t, v)
	switch {
	case a.NDim() == 0:
		panic(t.ValueErrorf("object of too small depth for desired array"))
	case a.NDim() > 1:
		panic(t.ValueErrorf("object too deep for desired array"))
	}
	return a
}

func interp(t *thread, args []value) value {
	h := host(t)
	xs, ys := toVector(t, args[1]).Floats(h), toVector(t, args[2]).Floats(h)
	switch {
	case len(xs) == 0:
		panic(t.ValueErrorf("array of sample points is empty"))
	case len(xs) != len(ys):
		panic(t.ValueErrorf("fp and xp are not of the same length."))
	}
	t.Work(len(xs) / 4)
	for i := 1; i < len(xs); i++ {
		if inOrder := xs[i-1] <= xs[i]; !inOrder {
			panic(t.Refusef("interp() with an xp that does not increase has no defined result; sort xp and fp first"))
		}
	}
	left, right := ys[0], ys[len(ys)-1]
	if args[3].Given() {
		left = t.ToFloat(args[3])
	}
	if args[4].Given() {
		right = t.ToFloat(args[4])
	}
	points := toArray(t, args[0]).As(h, ndarray.Float).Copy(h)
	t.Work(20 * points.Size())
	for i, x := range points.Buffer() {
		points.Buffer()[i] = ndarray.Interpolate(x, xs, ys, left, right)
	}
	return result(points)
}

func argSort(t *thread, args []value) value {
	a, axis := alongAxis(t, args[0], args[1].Or(object.Int(-1)))
	kind, _ := args[2].Or(object.None).AsString()
	stable := kind == "stable" || kind == "mergesort" || args[3].Given() && t.Truth(args[3])
	return wrap(ndarray.ArgSort(host(t), a, axis, stable))
}

func searchSorted(t *thread, args []value) value {
	side := t.ToString(args[2].Or(object.Text("left")))
	if side != "left" && side != "right" {
		panic(t.ValueErrorf("search side must be 'left' or 'right' (got '%s')", side))
	}
	return result(ndarray.SearchSorted(host(t), toVector(t, args[0]), toArray(t, args[1]), side == "right"))
}
