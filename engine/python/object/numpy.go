package object

// The numpy package sets these during initialisation. They get what this package leaves to it: numpy's integers
// and bools under //, %, ** and the bit operators, two bools, their unary operators, and a scalar beside a list or
// a tuple. They may return NotImplemented.
var (
	NumpyBinary func(t *Thread, op Op, a, b Value) Value
	NumpyUnary  func(t *Thread, op Op, a Value) Value
)

// ArrayBinary is a short cut for an operator between an array and an array or a number. For other operands it gives an
// absent value. Its result is new, or else it is spent, which is absent or an operand that nothing else can reach.
var ArrayBinary = func(*Thread, Op, Value, Value, Value) Value { return Value{} }

func (t *Thread) numpyBinary(op Op, a, b Value) Value {
	if a.IsFloating() || b.IsFloating() || op == Div {
		x, _ := a.Number()
		y, _ := b.Number()
		if result, ok := t.ieeeBinary(op, x, y); ok {
			return NpFloat(result)
		}
		return NotImplemented
	}
	isInteger := func(v Value) bool { return v.IsInt() || v.Kind() == KindNpInt }
	if op <= Mul && (isInteger(a) || isInteger(b)) {
		return NpInt(t.intBinary(op, a.Int(), b.Int()).Int())
	}
	return NumpyBinary(t, op, a, b)
}

// scalarMeetsArray reports whether the operator is numpy's, between one of its scalars and a sequence.
func scalarMeetsArray(op Op, a, b Value) bool {
	return a.IsNumpy() && IsArrayLike(b) || b.IsNumpy() && IsArrayLike(a) && special(a, forwardNames[op]).IsAbsent()
}

// IsArrayLike reports whether numpy reads v's items, as it does of a list, a tuple, a range, a deque and an array.
func IsArrayLike(v Value) bool {
	switch v.Plain().Object().(type) {
	case *List, *Tuple:
		return true
	case *Str, *Dict, *Instance, *Type:
		return false
	case interface {
		HasLen
		HasGetItem
	}:
		return true
	}
	return false
}

var nameArray = NewName("__array__")

// handedOver returns a left operand as an instance on its right sees it: numpy hands it a plain Python number.
func (t *Thread) handedOver(left, right Value) Value {
	if !left.IsNumpy() || right.instance() == nil || right.Plain() != right {
		return left
	}
	if !special(right, nameGetItem).IsAbsent() || !special(right, nameArray).IsAbsent() {
		panic(t.Refusef("numpy would take a %s for an array here; make the scalar a float(...)", right.TypeName()))
	}
	switch left.Kind() {
	case KindNpFloat:
		return Float(left.Float())
	case KindNpInt:
		return Int(left.Int())
	}
	return Bool(left.Bool())
}
