package numpy

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// Eigenvalues and spectra are complex, and are mostly wanted for their sizes and parts. So they can be indexed, scaled
// and taken apart, and the rest is refused.
const complexAdvice = "take np.abs(z), z.real, z.imag or np.angle(z) first"

var (
	complexArrayType  = object.NewType("numpy.complex_ndarray")
	complexScalarType = object.NewType("numpy.complex128")
)

// complexScalar has two float64 scalars as its parts, and complexArray two arrays of one shape.
type (
	complexScalar struct{ re, im value }
	complexArray  struct{ complexScalar }
)

type complexValue interface{ parts() (re, im value) }

func newComplex(t *thread, re, im value) value {
	t.Alloc(object.ObjectBytes)
	if IsArray(re) {
		return object.Of(&complexArray{complexScalar{re, im}})
	}
	return object.Of(&complexScalar{re, im})
}

func refuseComplex(t *thread, what string) *object.Stop {
	return t.Refusef("%s is not supported for complex numbers; %s", what, complexAdvice)
}

func (*complexScalar) Type() *object.Type        { return complexScalarType }
func (z *complexScalar) parts() (re, im value)   { return z.re, z.im }
func (z *complexScalar) Measure(m *object.Meter) { m.Visit(z.re, z.im) }

func (*complexScalar) Repr(t *thread) string             { panic(refuseComplex(t, "printing")) }
func (*complexScalar) Format(t *thread, _ string) string { panic(refuseComplex(t, "formatting")) }
func (*complexScalar) Truth(t *thread) bool              { panic(refuseComplex(t, "a truth value")) }
func (*complexScalar) ToFloat(t *thread) float64         { panic(refuseComplex(t, "float()")) }
func (*complexScalar) ToInt(t *thread) int64             { panic(refuseComplex(t, "int()")) }
func (*complexScalar) Hash(t *thread) int64              { panic(refuseComplex(t, "hashing")) }

func (*complexScalar) Compare(t *thread, _ object.Op, _ value) value {
	panic(refuseComplex(t, "comparison"))
}

func (*complexScalar) InPlace(t *thread, _ object.Op, _ value) value {
	panic(refuseComplex(t, "augmented assignment"))
}

func (z *complexScalar) Unary(t *thread, op object.Op) value {
	if op != object.Abs {
		panic(refuseComplex(t, "this operator"))
	}
	return magnitude(t, z)
}

func magnitude(t *thread, z complexValue) value {
	re, im := z.parts()
	return applyBinary(t, ndarray.Hypot, toOperand(t, re), toOperand(t, im))
}

func (z *complexScalar) Binary(t *thread, op object.Op, other value, reflected bool) value {
	_, isComplex := other.Object().(complexValue)
	if scales := op == object.Mul || op == object.Div && !reflected; isComplex || !scales {
		panic(refuseComplex(t, "any arithmetic but scaling"))
	}
	by := toOperand(t, other)
	return newComplex(t, operate(t, op, toOperand(t, z.re), by), operate(t, op, toOperand(t, z.im), by))
}

func (*complexArray) Type() *object.Type  { return complexArrayType }
func (z *complexArray) Len(t *thread) int { return t.Len(z.re) }

func (z *complexArray) GetItem(t *thread, key value) value {
	return newComplex(t, t.GetItem(z.re, key), t.GetItem(z.im, key))
}

func (*complexArray) SetItem(t *thread, _, _ value) { panic(refuseComplex(t, "assignment")) }

func (z *complexArray) Iter(t *thread) object.Iterator {
	position := 0
	return t.NewIterator(arrayIteratorType, func(t *thread) (value, bool) {
		if position == z.Len(t) {
			return value{}, false
		}
		position++
		return z.GetItem(t, object.Int(int64(position-1))), true
	}, object.Of(z))
}

// defineComplex needs the attributes of the real types to be defined.
func defineComplex() {
	for typ, base := range map[*object.Type]*object.Type{complexArrayType: arrayType, complexScalarType: genericType} {
		typ.Inherit(base)
		for _, name := range append(base.PublicAttrs(), "imag") {
			typ.Getter(name, func(t *thread, self value) value {
				re, im := self.Object().(complexValue).parts()
				switch name {
				case "real":
					return re
				case "imag":
					return im
				case "shape", "size", "ndim":
					return t.GetAttr(re, name)
				}
				panic(refuseComplex(t, "the attribute "+name))
			})
		}
	}
}

func complexFunctions() map[string]value {
	return object.Functions(
		object.NewBuiltin("_complex(re, im)", func(t *thread, args []value) value {
			return newComplex(t, args[0], args[1])
		}),
		object.NewBuiltin("_is_complex(z)", func(_ *thread, args []value) value {
			_, isComplex := args[0].Object().(complexValue)
			return object.Bool(isComplex)
		}),
	)
}

func fftMembers() map[string]value {
	all := complexFunctions()
	all["_fourier"] = object.Of(object.NewBuiltin("_fourier(a, count)", func(t *thread, args []value) value {
		re, im := ndarray.Fourier(host(t), asArray(args[0]), t.ToIndex(args[1]))
		return t.Pair(wrap(re), wrap(im))
	}))
	return all
}
