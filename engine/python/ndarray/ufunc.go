package ndarray

import "slices"

// A loop is what a ufunc does to elements of one type.
type loop[Func any] struct {
	apply   Func
	in, out DType
	fault   Fault
	problem string // if set, the loop is an error
}

type (
	unaryLoop  = loop[func(x Cell) Cell]
	binaryLoop = loop[func(x, y Cell) Cell]
)

// A Unary is an elementwise function of one operand.
type Unary struct {
	Name  string
	cost  int
	loops [3]unaryLoop // by the operand's type
}

// A Binary is an elementwise function of two operands, which are broadcast.
type Binary struct {
	Name  string
	cost  int
	loops [3]binaryLoop // by the promoted type
}

func (l *loop[Func]) check(h Host, name string) {
	if l.problem != "" {
		panic(h.Errorf(l.fault, l.problem, name))
	}
}

// Scalar applies the function to a scalar.
func (u *Unary) Scalar(h Host, x Scalar) Scalar {
	l := &u.loops[x.DType]
	l.check(h, u.Name)
	h.Work(u.cost)
	return Scalar{l.apply(x.As(l.in)), l.out}
}

// Apply returns a new array.
func (u *Unary) Apply(h Host, a *Array) *Array {
	l := &u.loops[a.DType]
	l.check(h, u.Name)
	h.Work(u.cost * a.size)
	if a.order() == columnMajor {
		return u.Apply(h, a.T(h)).T(h)
	}
	result := a.As(h, l.in).Copy(h)
	result.DType = l.out
	for i, x := range result.cells {
		result.cells[i] = l.apply(x)
	}
	return result
}

func (b *Binary) loopFor(h Host, x, y Operand) *binaryLoop {
	l := &b.loops[max(x.DType(), y.DType())]
	l.check(h, b.Name)
	if b == Power && l.in == Int && y.hasNegativeInt(h) {
		panic(h.Errorf(ValueError, "Integers to negative integer powers are not allowed."))
	}
	return l
}

func (o Operand) hasNegativeInt(h Host) bool {
	if o.Array == nil {
		return o.Scalar.Int() < 0
	}
	return o.Array.size > 0 && Min.All(h, o.Array).Int() < 0
}

// Scalars applies the function to two scalars.
func (b *Binary) Scalars(h Host, x, y Scalar) Scalar {
	l := b.loopFor(h, Operand{Scalar: x}, Operand{Scalar: y})
	h.Work(b.cost)
	return Scalar{l.apply(x.As(l.in), y.As(l.in)), l.out}
}

// Apply returns a new array.
func (b *Binary) Apply(h Host, x, y Operand) *Array { return b.ApplyOver(h, x, y, nil) }

// ApplyOver is Apply, but may put the result in spent: nil, or an operand that was never seen by anything else.
func (b *Binary) ApplyOver(h Host, x, y Operand, spent *Array) *Array {
	l := b.loopFor(h, x, y)
	shape := x.shape()
	if len(shape) == 0 {
		shape = y.shape()
	} else if y.Array != nil && !slices.Equal(shape, y.Array.Shape) {
		shape = Broadcast(h, shape, y.Array.Shape)
	}
	if len(shape) > 1 && max(x.Array.order(), y.Array.order()) == columnMajor {
		return b.Apply(h, x.transposed(h, shape), y.transposed(h, shape)).T(h)
	}
	result := spent
	if !spent.canHold(l.out, shape) {
		result = New(h, l.out, shape...)
	}
	b.run(h, l, result, x, y)
	return result
}

func (o Operand) transposed(h Host, shape []int) Operand {
	if o.Array == nil {
		return o
	}
	return Of(o.Array.BroadcastTo(h, shape).T(h))
}

// InPlace does a = a op y, as numpy's augmented assignment does.
func (b *Binary) InPlace(h Host, a *Array, y Operand) {
	l := b.loopFor(h, Of(a), y)
	direct := y.Array == nil || (slices.Equal(a.Shape, y.Array.Shape) && !sameBuffer(a, y.Array))
	if direct && (a.packed || a.NDim() == 1) && !a.readOnly && l.out == a.DType {
		b.run(h, l, a, Of(a), y)
		return
	}
	a.Receive(h, b.Name, b.Apply(h, Of(a), y))
}

// Receive stores the result of the named ufunc, as its out argument does.
func (a *Array) Receive(h Host, name string, result *Array) {
	if a.readOnly {
		panic(h.Errorf(ValueError, "output array is read-only"))
	}
	if result.DType > a.DType {
		panic(h.Errorf(TypeError, "Cannot cast ufunc '%s' output from dtype('%s') to dtype('%s') with casting rule "+
			"'same_kind'", name, result.DType, a.DType))
	}
	if shape := Broadcast(h, a.Shape, result.Shape); !slices.Equal(shape, a.Shape) {
		panic(h.Errorf(ValueError, "non-broadcastable output operand with shape %s doesn't match the broadcast shape %s",
			ShapeText(a.Shape), ShapeText(shape)))
	}
	a.Assign(h, Of(result))
}

// Clip limits x to the range from low to high. NaN in any of the three gives NaN.
func Clip(h Host, x, low, high Operand) Operand {
	if x.Array == nil && low.Array == nil && high.Array == nil {
		return Operand{Scalar: Minimum.Scalars(h, high.Scalar, Maximum.Scalars(h, low.Scalar, x.Scalar))}
	}
	raised := Maximum.Apply(h, low, x)
	return Of(Minimum.ApplyOver(h, high, Of(raised), raised))
}
