package compile

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

var binaryOps = map[syntax.Op]object.Op{
	syntax.Add: object.Add, syntax.Sub: object.Sub, syntax.Mult: object.Mul, syntax.MatMult: object.MatMul,
	syntax.Div: object.Div, syntax.FloorDiv: object.FloorDiv, syntax.Mod: object.Mod, syntax.Pow: object.Pow,
	syntax.LShift: object.LShift, syntax.RShift: object.RShift,
	syntax.BitAnd: object.And, syntax.BitOr: object.Or, syntax.BitXor: object.Xor,
}

var unaryOps = map[syntax.Op]object.Op{syntax.USub: object.Neg, syntax.UAdd: object.Pos, syntax.Invert: object.Invert}

// operation is a binary operator at one place in the program.
type operation struct {
	op      object.Op
	inPlace bool
	place   object.Place
}

// binary is an operation with its operands. A closure that captures only a pointer to it has less to load and save.
type binary struct {
	left, right operand
	operation
}

// arithmetic has a closure for each usual shape of the operands, since a test or a call costs as much as the sum.
func (c *compiler) arithmetic(at syntax.Node, op object.Op, left, right operand, inPlace bool) expr {
	n := &binary{left, right, operation{op, inPlace, placeOf(at)}}
	switch {
	case left.isDirect() && right.isDirect():
		return func(f *frame) value {
			a, b := n.left.peek(f), n.right.peek(f)
			if a.IsFloat() && b.IsFloat() && n.op <= object.Mul {
				return floats(n.op, a.Float(), b.Float())
			}
			if areSummable(a, b) && n.op <= object.Sub {
				return ints(n.op, a.Int(), b.Int())
			}
			if a.IsAbsent() || b.IsAbsent() {
				a, b = n.left.eval(f), n.right.eval(f)
			}
			return n.apply(f, a, b)
		}
	case right.isDirect():
		return func(f *frame) value {
			a := n.left.eval(f)
			b := n.right.peek(f)
			if a.IsFloat() && b.IsFloat() && n.op <= object.Mul {
				return floats(n.op, a.Float(), b.Float())
			}
			if areSummable(a, b) && n.op <= object.Sub {
				return ints(n.op, a.Int(), b.Int())
			}
			return n.applyOver(f, a, n.right.get(f), n.left.spent(f, a))
		}
	}
	return func(f *frame) value {
		a := n.left.peek(f)
		if a.IsAbsent() {
			a = n.left.eval(f)
		}
		if !a.IsFloat() {
			spent := n.left.spent(f, a)
			b := n.right.after(f, a)
			return n.applyOver(f, a, b, spent.Or(n.right.spent(f, b)))
		}
		x := a.Float()
		b := n.right.eval(f)
		if b.IsFloat() && n.op <= object.Mul {
			return floats(n.op, x, b.Float())
		}
		return n.applyOver(f, object.Float(x), b, n.right.spent(f, b))
	}
}

// floats adds, subtracts or multiplies.
func floats(op object.Op, x, y float64) value {
	switch op {
	case object.Mul:
		x = float64(x * y)
	case object.Add:
		x += y
	default:
		x -= y
	}
	return object.Float(x)
}

// areSummable reports whether both are ints whose sum and difference cannot overflow.
func areSummable(a, b value) bool {
	return a.IsInt() && b.IsInt() && a.Int() == int64(int32(a.Int())) && b.Int() == int64(int32(b.Int()))
}

// ints adds or subtracts.
func ints(op object.Op, x, y int64) value {
	if op == object.Sub {
		y = -y
	}
	return object.Int(x + y)
}

// spent returns v, which the operand has just given, if it is an array that only the next operator will see.
func (o *operand) spent(f *frame, v value) value {
	if o.isOperation && f.T.NewResult && !v.IsScalar() {
		return v
	}
	return value{}
}

func (o *operation) apply(f *frame, a, b value) value { return o.applyOver(f, a, b, value{}) }

// applyOver may put its result in spent, which saves an allocation at each operator of a formula but the first.
func (o *operation) applyOver(f *frame, a, b, spent value) value {
	if a.IsInt() && b.IsInt() {
		if result, ok := smallInts(o.op, a.Int(), b.Int()); ok {
			return object.Int(result)
		}
	} else if result := mixedFloats(o.op, a, b); !result.IsAbsent() {
		return result
	}
	f.Place = o.place
	if o.inPlace {
		return f.T.InPlace(o.op, a, b)
	}
	result := object.ArrayBinary(f.T, o.op, a, b, spent)
	isNew := !result.IsAbsent()
	if !isNew {
		result = f.T.Binary(o.op, a, b)
	}
	f.T.NewResult = isNew
	return result
}

// smallInts does the integer arithmetic that can neither overflow nor raise.
func smallInts(op object.Op, x, y int64) (int64, bool) {
	if x != int64(int32(x)) || y != int64(int32(y)) {
		return 0, false
	}
	switch {
	case op == object.Add:
		return x + y, true
	case op == object.Sub:
		return x - y, true
	case op == object.Mul:
		return x * y, true
	case x < 0 || y <= 0:
	case op == object.Mod:
		return int64(uint32(x) % uint32(y)), true
	case op == object.FloorDiv:
		return int64(uint32(x) / uint32(y)), true
	}
	return 0, false
}

// maxSquared is a float whose square does not overflow.
const maxSquared = 1e150

// mixedFloats does the plain arithmetic of a float with any number, or returns an absent value.
func mixedFloats(op object.Op, a, b value) value {
	if !a.IsFloating() && !b.IsFloating() {
		return value{}
	}
	x, isNumber := a.Number()
	y, alsoNumber := b.Number()
	switch {
	case !isNumber || !alsoNumber:
		return value{}
	case op <= object.Mul:
		x = floats(op, x, y).Float()
	case op == object.Div && y != 0:
		x /= y
	case op == object.Pow && y == 2 && math.Abs(x) < maxSquared:
		x = float64(x * x)
	default:
		return value{}
	}
	if a.IsNumpy() || b.IsNumpy() {
		return object.NpFloat(x)
	}
	return object.Float(x)
}

func (c *compiler) unary(n *syntax.UnaryOp) expr {
	if n.Op == syntax.Not {
		operand := c.cond(n.Operand)
		return func(f *frame) value { return object.Bool(!operand(f)) }
	}
	op, operand, place := unaryOps[n.Op], c.expr(n.Operand), placeOf(n)
	return func(f *frame) value {
		v := operand(f)
		if op == object.Neg && v.IsFloat() {
			return object.Float(-v.Float())
		}
		f.Place = place
		return f.T.Unary(op, v)
	}
}
