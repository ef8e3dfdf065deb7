package numpy

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var (
	arrayType         = object.NewType("numpy.ndarray")
	arrayIteratorType = object.NewType("iterator")
)

// array is an ndarray as a Python object.
type array ndarray.Array

func (a *array) nd() *ndarray.Array { return (*ndarray.Array)(a) }

func (*array) Type() *object.Type { return arrayType }

func (a *array) Measure(m *object.Meter) {
	m.Add(ndarray.HeaderBytes)
	if cells := a.nd().Buffer(); len(cells) > 0 && m.Once(&cells[0]) {
		m.Add(8 * len(cells))
	}
}

func (a *array) Len(t *thread) int {
	if len(a.Shape) == 0 {
		panic(t.TypeErrorf("len() of unsized object"))
	}
	return a.Shape[0]
}

func (a *array) Truth(t *thread) bool {
	switch a.nd().Size() {
	case 0:
		panic(t.ValueErrorf("The truth value of an empty array is ambiguous. " +
			"Use `array.size > 0` to check that an array is not empty."))
	case 1:
		return a.nd().At(0).Bool()
	}
	panic(t.ValueErrorf("The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()"))
}

func (a *array) Contains(t *thread, item value) bool {
	return ndarray.Any.All(host(t), toArray(t, t.Compare(object.Eq, object.Of(a), item))).Bool()
}

func (a *array) Iter(t *thread) object.Iterator {
	if len(a.Shape) == 0 {
		panic(t.TypeErrorf("iteration over a 0-d array"))
	}
	return a.iterate(t, 0, 1)
}

func (a *array) Reversed(t *thread) object.Iterator { return a.iterate(t, a.Len(t)-1, -1) }

func (a *array) iterate(t *thread, first, step int) object.Iterator {
	t.Alloc(object.ObjectBytes)
	return &arrayIterator{a, first, step}
}

type arrayIterator struct {
	over       *array
	next, step int
}

func (*arrayIterator) Type() *object.Type         { return arrayIteratorType }
func (it *arrayIterator) Measure(m *object.Meter) { m.Visit(object.Of(it.over)) }

func (it *arrayIterator) Next(t *thread) (value, bool) {
	if it.next < 0 || it.next >= it.over.Shape[0] {
		return value{}, false
	}
	it.next += it.step
	return it.over.item(t, it.next-it.step), true
}

// only returns the element of an array of no dimensions.
func (a *array) only(t *thread) value {
	if len(a.Shape) > 0 {
		panic(t.TypeErrorf("only 0-dimensional arrays can be converted to Python scalars"))
	}
	return pythonValue(a.nd().At(0))
}

func (a *array) ToFloat(t *thread) float64 { return t.ToFloat(a.only(t)) }
func (a *array) ToInt(t *thread) int64     { return truncate(t, a.only(t)) }

func (a *array) ToIndex(t *thread) int64 {
	if len(a.Shape) > 0 || a.DType != ndarray.Int {
		panic(t.TypeErrorf("only integer scalar arrays can be converted to a scalar index"))
	}
	return a.nd().At(0).Int()
}

// arrayMethod defines a method that scalars have too.
func arrayMethod(signature string, fn object.Func) {
	arrayType.Method(signature, fn)
	genericType.Method(signature, fn)
}

func arrayGetter(name string, get func(t *thread, a *ndarray.Array) value) {
	getter := func(t *thread, self value) value { return get(t, toArray(t, self)) }
	arrayType.Getter(name, getter)
	genericType.Getter(name, getter)
}

func init() {
	arrayType.Generic = true
	arrayType.Lacks = "argpartition base byteswap choose compress conj conjugate ctypes data device dump dumps flags " +
		"getfield imag partition put resize setfield strides to_device tobytes tofile view"
	genericType.Lacks = arrayType.Lacks + " argsort diagonal fill flat searchsorted setflags sort swapaxes"
	arrayType.Constructor("ndarray(*args, **kwargs)", func(t *thread, _ []value) value {
		panic(t.Refusef("calling np.ndarray is not supported; write np.array(values) or np.zeros(shape)"))
	})
	defineAttributes()
	defineMethods()
	defineReductionMethods()
	defineComplex()
}

func defineAttributes() {
	arrayGetter("shape", func(t *thread, a *ndarray.Array) value { return intTuple(t, a.Shape) })
	arrayGetter("ndim", func(_ *thread, a *ndarray.Array) value { return object.Int(int64(a.NDim())) })
	arrayGetter("size", func(_ *thread, a *ndarray.Array) value { return object.Int(int64(a.Size())) })
	arrayGetter("dtype", func(_ *thread, a *ndarray.Array) value { return dtypeValue(a.DType) })
	arrayGetter("itemsize", func(_ *thread, a *ndarray.Array) value {
		return object.Int(int64(dataTypes[a.DType].itemSize))
	})
	arrayGetter("nbytes", func(_ *thread, a *ndarray.Array) value {
		return object.Int(int64(a.Size() * dataTypes[a.DType].itemSize))
	})
	itself := func(_ *thread, self value) value { return self }
	genericType.Getter("T", itself)
	genericType.Getter("real", itself)
	arrayType.Getter("real", itself)
	arrayType.Getter("T", func(t *thread, self value) value { return wrap(asArray(self).T(host(t))) })
	arrayType.Getter("mT", func(t *thread, self value) value {
		return t.Call(inSource(t, "numpy", "matrix_transpose"), self)
	})
	arrayType.Getter("flat", func(t *thread, self value) value { return t.Call(inSource(t, "numpy", "_Flat"), self) })
	arrayType.Property("shape",
		func(t *thread, self value) value { return intTuple(t, asArray(self).Shape) },
		func(t *thread, _, _ value) {
			panic(t.Refusef("setting a.shape is not supported; write a = a.reshape(shape)"))
		})
}

func defineMethods() {
	arrayMethod("tolist()", func(t *thread, args []value) value { return ToList(t, args[0]) })
	arrayMethod("item(*index)", item)
	arrayMethod("astype(dtype, *, copy=, ...)", asType)
	arrayMethod("copy(...)", copyArray)
	arrayMethod("__copy__()", copyInOrder)
	arrayMethod("__deepcopy__(memo, /)", copyInOrder)
	arrayMethod("clip(min=, max=, out=, ...)", clip)
	arrayMethod("round(decimals=, out=)", round)
	arrayMethod("ravel(order=)", ravel)
	arrayMethod("flatten(order=)", func(t *thread, args []value) value {
		return wrap(asArray(ravel(t, args)).Copy(host(t)))
	})
	arrayMethod("reshape(*shape, order=, ...)", func(t *thread, args []value) value {
		if len(args) == 2 {
			panic(t.TypeErrorf("reshape() takes exactly 1 argument (0 given)"))
		}
		return reshape(t, []value{args[0], packed(t, args[2:]), args[1]})
	})
	arrayMethod("transpose(*axes)", func(t *thread, args []value) value {
		return transpose(t, []value{args[0], packed(t, args[1:])})
	})
	arrayType.Method("dot(b, out=)", dot)
	arrayType.Method("swapaxes(axis1, axis2, /)", swapAxes)
	arrayType.Method("diagonal(offset=, axis1=, axis2=)", diagonal)
	arrayType.Method("argsort(axis=, kind=, *, stable=, ...)", argSort)
	arrayType.Method("searchsorted(v, side=, ...)", searchSorted)
	arrayType.Method("sort(axis=, kind=, *, stable=, ...)", func(t *thread, args []value) value {
		a := asArray(args[0])
		axis := ndarray.Axis(host(t), t.ToIndex(args[1].Or(object.Int(-1))), a.NDim())
		a.Assign(host(t), ndarray.Of(ndarray.Sort(host(t), a, axis)))
		return object.None
	})
	arrayType.Method("fill(value, /)", func(t *thread, args []value) value {
		a := asArray(args[0])
		a.Assign(host(t), ndarray.Operand{Scalar: toElement(t, args[1], a.DType)})
		return object.None
	})
	arrayType.Method("setflags(write, ...)", func(t *thread, args []value) value {
		if t.Truth(args[1]) {
			panic(t.Refusef("making an array writable again is not supported; write a = a.copy()"))
		}
		asArray(args[0]).Freeze()
		return object.None
	})
	for _, name := range []string{"std", "var", "squeeze", "repeat", "take", "trace", "nonzero"} {
		forward := func(t *thread, args []value, names []string) value {
			return t.CallKw(inSource(t, "numpy", name), args, names)
		}
		arrayType.RawMethod(name, forward)
		genericType.RawMethod(name, forward)
	}
}

// packed reads arguments that may be given apart or as one sequence. It is absent if there are none.
func packed(t *thread, args []value) value {
	switch len(args) {
	case 0:
		return value{}
	case 1:
		return args[0]
	}
	return t.NewTuple(append([]value(nil), args...)...)
}

func item(t *thread, args []value) value {
	a := toArray(t, args[0])
	if len(args) == 1 {
		if a.Size() != 1 {
			panic(t.ValueErrorf("can only convert an array of size 1 to a Python scalar"))
		}
		return pythonValue(a.At(0))
	}
	positions := toInts(t, packed(t, args[1:]), nil)
	if len(positions) == 1 {
		a = a.Ravel(host(t))
	}
	if len(positions) != a.NDim() {
		panic(t.ValueErrorf("incorrect number of indices for array"))
	}
	return pythonValue(a.Element(host(t), positions...))
}

// like returns a result as a scalar if self is one, and otherwise as an array.
func like(self value, a *ndarray.Array) value {
	if self.IsNumpy() {
		return result(a)
	}
	return wrap(a)
}

func asType(t *thread, args []value) value {
	a, dtype := toArray(t, args[0]), toDType(t, args[1], ndarray.Float)
	if !t.Truth(args[2].Or(object.True)) {
		return like(args[0], a.As(host(t), dtype))
	}
	return like(args[0], a.Convert(host(t), dtype))
}

func copyArray(t *thread, args []value) value {
	return like(args[0], toArray(t, args[0]).Copy(host(t)))
}

func copyInOrder(t *thread, args []value) value {
	a := toArray(t, args[0])
	return like(args[0], a.Convert(host(t), a.DType))
}
