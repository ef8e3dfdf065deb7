package numpy

import (
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// A reduction is one of the functions that are methods of arrays too.
type reduction struct {
	name, ufunc string
	// parameters come after the array. The first three are always the axis, the dtype or the output, and keepdims.
	parameters string
	by         *ndarray.Reduction
}

const (
	typedParameters    = "axis=, dtype=, *, keepdims=, ..."
	untypedParameters  = "axis=, out=, keepdims=, ..."
	extremeParameters  = "axis=, out=, keepdims=, initial=, ..."
	positionParameters = "axis=, out=, *, keepdims="
)

var reductions = []reduction{
	{"sum", "add", typedParameters, ndarray.Sum},
	{"prod", "multiply", typedParameters, ndarray.Prod},
	{"mean", "", typedParameters, ndarray.Mean},
	{"max", "maximum", extremeParameters, ndarray.Max},
	{"min", "minimum", extremeParameters, ndarray.Min},
	{"any", "logical_or", untypedParameters, ndarray.Any},
	{"all", "logical_and", untypedParameters, ndarray.Every},
	{"argmax", "", positionParameters, ndarray.ArgMax},
	{"argmin", "", positionParameters, ndarray.ArgMin},
}

var accumulations = map[string]*ndarray.Binary{"cumsum": ndarray.Add, "cumprod": ndarray.Multiply}

func reductionFunctions() (functions []*object.Builtin) {
	for _, r := range reductions {
		functions = append(functions, object.NewBuiltin(r.name+"(a, "+r.parameters+")", r.call))
	}
	for name, f := range accumulations {
		functions = append(functions, object.NewBuiltin(name+"(a, axis=, ...)", accumulate(f)))
	}
	return functions
}

func defineReductionMethods() {
	for _, r := range reductions {
		arrayMethod(r.name+"("+r.parameters+")", r.call)
	}
	for name, f := range accumulations {
		arrayMethod(name+"(axis=, ...)", accumulate(f))
	}
}

func (r reduction) call(t *thread, args []value) value {
	if _, isIterator := args[0].Object().(object.Iterator); isIterator && r.by == ndarray.Sum {
		panic(t.TypeErrorf("Calling np.sum(generator) is deprecated.Use np.sum(np.fromiter(generator)) or the python " +
			"sum builtin instead."))
	}
	a, axis, keepDims := toArray(t, args[0]), args[1], isSet(t, args[3])
	switch {
	case args[2].Given() && r.parameters != typedParameters:
		panic(t.Refusef("%s() does not support out=; assign its result", r.name))
	case args[2].Given():
		dtype := toDType(t, args[2], inferred)
		if dtype == ndarray.Bool || (dtype == ndarray.Int && r.by == ndarray.Mean) {
			panic(t.Refusef("%s() does not support dtype=%s; convert its result", r.name, dtype))
		}
		a = a.As(host(t), dtype)
	case axis.Given() && strings.HasPrefix(r.name, "arg"):
		axis = object.Int(int64(t.ToIndex(axis)))
	case len(args) > 4 && args[4].Given():
		return r.startingFrom(t, a, axis, keepDims, args[4])
	}
	return reduce(t, r.by, a, axis, keepDims)
}

// startingFrom is max or min with an initial value.
func (r reduction) startingFrom(t *thread, a *ndarray.Array, axis value, keepDims bool, initial value) value {
	h := host(t)
	first := ndarray.Operand{Scalar: ndarray.Scalar{Cell: toElement(t, initial, a.DType).As(a.DType), DType: a.DType}}
	if a.Size() == 0 {
		shape := toArray(t, reduce(t, ndarray.Any, a, axis, keepDims)).Shape
		return result(ndarray.Full(h, a.DType, shape, first))
	}
	choose := ndarray.Maximum
	if r.by == ndarray.Min {
		choose = ndarray.Minimum
	}
	return applyBinary(t, choose, first, toOperand(t, reduce(t, r.by, a, axis, keepDims)))
}

func reduce(t *thread, by *ndarray.Reduction, a *ndarray.Array, axis value, keepDims bool) value {
	if !axis.Given() && !keepDims {
		return scalarValue(by.All(host(t), a))
	}
	axes := ndarray.AllAxes
	// All but the mean let a scalar stand for a vector of one.
	scalarsAxis := a.NDim() == 0 && by != ndarray.Mean && (axis == object.Int(0) || axis == object.Int(-1))
	if axis.Given() && !scalarsAxis {
		if _, isTuple := axis.Plain().Object().(*object.Tuple); !isTuple {
			axis = object.Int(t.ToInt(axis))
		}
		axes = 0
		for _, each := range toInts(t, axis, nil) {
			axes = axes.With(host(t), each, a.NDim())
		}
	}
	return result(by.Along(host(t), a, axes, keepDims))
}

// alongAxis reads an axis argument, for which None means the flattened array.
func alongAxis(t *thread, v, axis value) (*ndarray.Array, int) {
	a := toArray(t, v)
	if !axis.Given() || a.NDim() == 0 {
		a = a.Ravel(host(t))
	}
	return a, ndarray.Axis(host(t), optionalInt(t, axis, 0), a.NDim())
}

func accumulate(f *ndarray.Binary) object.Func {
	return func(t *thread, args []value) value {
		a, axis := alongAxis(t, args[0], args[1])
		return wrap(f.Accumulate(host(t), a, axis))
	}
}
