package numpy

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var binaryOperators = [...]*ndarray.Binary{
	object.Add: ndarray.Add, object.Sub: ndarray.Subtract, object.Mul: ndarray.Multiply, object.Div: ndarray.Divide,
	object.FloorDiv: ndarray.FloorDivide, object.Mod: ndarray.Remainder, object.Pow: ndarray.Power,
	object.LShift: ndarray.LeftShift, object.RShift: ndarray.RightShift,
	object.And: ndarray.And, object.Or: ndarray.Or, object.Xor: ndarray.Xor,
	object.Lt: ndarray.Less, object.Le: ndarray.LessEqual, object.Eq: ndarray.Equal, object.Ne: ndarray.NotEqual,
	object.Gt: ndarray.Greater, object.Ge: ndarray.GreaterEqual,
}

var unaryOperators = [...]*ndarray.Unary{
	object.Neg: ndarray.Negative, object.Pos: ndarray.Positive, object.Invert: ndarray.Invert, object.Abs: ndarray.Absolute,
}

func init() {
	object.NumpyBinary, object.NumpyUnary, object.ArrayBinary = scalarBinary, applyOperator, arrayBinary
}

// workPerOperator is what an operator on arrays costs besides its elements.
const workPerOperator = 6

func arrayBinary(t *thread, op object.Op, a, b, spent value) value {
	x, xIsPlain := plainOperand(a)
	y, yIsPlain := plainOperand(b)
	if !xIsPlain || !yIsPlain || x.Array == nil && y.Array == nil {
		return value{}
	}
	t.Work(workPerOperator)
	if op == object.MatMul {
		return operate(t, op, x, y)
	}
	return result(binaryOperators[op].ApplyOver(host(t), x, y, asArray(spent)))
}

// plainOperand takes an array or a number, but no instance of a class, which may have operators of its own.
func plainOperand(v value) (operand ndarray.Operand, ok bool) {
	if v.IsScalar() {
		operand.Scalar, ok = asScalar(v)
		return operand, ok
	}
	operand.Array = asArray(v)
	return operand, operand.Array != nil
}

// isNumeric reports whether numpy takes v as numbers.
func isNumeric(v value) bool {
	_, isScalar := asScalar(v)
	return isScalar || object.IsArrayLike(v)
}

func applyBinary(t *thread, f *ndarray.Binary, x, y ndarray.Operand) value {
	if x.Array == nil && y.Array == nil {
		return scalarValue(f.Scalars(host(t), x.Scalar, y.Scalar))
	}
	return result(f.Apply(host(t), x, y))
}

func applyUnary(t *thread, f *ndarray.Unary, v value) value {
	if s, ok := asScalar(v); ok {
		return scalarValue(f.Scalar(host(t), s))
	}
	if z, isComplex := v.Object().(complexValue); isComplex && f == ndarray.Absolute {
		return magnitude(t, z)
	}
	return result(f.Apply(host(t), toArray(t, v)))
}

func applyOperator(t *thread, op object.Op, v value) value {
	return applyUnary(t, unaryOperators[op], v)
}

func operate(t *thread, op object.Op, x, y ndarray.Operand) value {
	switch op {
	case object.MatMul:
		return operandValue(ndarray.MatMul(host(t), x.ToArray(host(t)), y.ToArray(host(t))))
	case object.DivMod:
		return t.NewTuple(operate(t, object.FloorDiv, x, y), operate(t, object.Mod, x, y))
	}
	return applyBinary(t, binaryOperators[op], x, y)
}

// repeatable reports whether * repeats v, which numpy's scalars then leave to it.
func repeatable(v value) bool {
	_, overridden := v.Type().Lookup(reflectedMultiply).Object().(*object.Function)
	return object.IsArrayLike(v) && v.Type() != object.RangeType && !overridden
}

var reflectedMultiply = object.NewName("__rmul__")

// scalarBinary is an operator with one of numpy's scalars on either side.
func scalarBinary(t *thread, op object.Op, a, b value) value {
	if !IsArray(a) && !IsArray(b) {
		repeats := op == object.Mul && (repeatable(a) || repeatable(b))
		if repeats || op == object.MatMul || !isNumeric(a) || !isNumeric(b) {
			return object.NotImplemented
		}
	}
	return operate(t, op, toOperand(t, a), toOperand(t, b))
}

// withObject answers for an array that meets what is not numbers. numpy would apply the object's own operator to
// each element, and give an array of objects.
func withObject(t *thread, other value) value {
	if _, isInstance := other.Object().(*object.Instance); !isInstance {
		return object.NotImplemented
	}
	panic(t.Refusef("an operator between an array and a %s is not supported; use the object's numbers, or put the "+
		"object on the left", other.TypeName()))
}

func (a *array) Binary(t *thread, op object.Op, other value, reflected bool) value {
	x, y := ndarray.Of(a.nd()), ndarray.Of(asArray(other))
	if y.Array == nil {
		if !isNumeric(other) {
			return withObject(t, other)
		}
		y = toOperand(t, other)
	}
	if reflected {
		x, y = y, x
	}
	return operate(t, op, x, y)
}

func (a *array) Compare(t *thread, op object.Op, other value) value {
	_, isText := other.Object().(*object.Str)
	if (other == object.None || isText) && (op == object.Eq || op == object.Ne) {
		unequal := ndarray.Operand{Scalar: ndarray.BoolScalar(op == object.Ne)}
		return result(ndarray.Full(host(t), ndarray.Bool, a.Shape, unequal))
	}
	if _, isInstance := other.Object().(*object.Instance); !isInstance && !isNumeric(other) {
		panic(t.Refusef("comparing an array with a %s is not supported; compare it with numbers", other.TypeName()))
	}
	return a.Binary(t, op, other, false)
}

func (a *array) InPlace(t *thread, op object.Op, other value) value {
	switch {
	case !isNumeric(other):
		return withObject(t, other)
	case op == object.MatMul:
		product := toArray(t, a.Binary(t, op, other, false))
		if product.Size() != a.nd().Size() || product.NDim() != len(a.Shape) {
			panic(t.ValueErrorf("inplace matrix multiplication must keep the shape of the first operand"))
		}
		a.nd().Receive(host(t), "matmul", product)
	default:
		binaryOperators[op].InPlace(host(t), a.nd(), toOperand(t, other))
	}
	return object.Of(a)
}

func (a *array) Unary(t *thread, op object.Op) value { return applyOperator(t, op, object.Of(a)) }
