package object

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"
)

const (
	// maxExactInt is the largest magnitude up to which every integer is a float64.
	maxExactInt = 1 << 53
	workPerPow  = 40
)

// numberBinary returns a op b for two numeric scalars, or NotImplemented.
func (t *Thread) numberBinary(op Op, a, b Value) Value {
	if op == DivMod {
		if b.bits<<1 == 0 && (a.IsFloating() || b.IsFloating()) && !a.IsNumpy() && !b.IsNumpy() {
			panic(t.Errorf(ZeroDivisionError, "float divmod()"))
		}
		return t.Pair(t.numberBinary(FloorDiv, a, b), t.numberBinary(Mod, a, b))
	}
	switch {
	case a.IsNumpy() || b.IsNumpy():
		return t.numpyBinary(op, a, b)
	case a.IsFloat() || b.IsFloat():
		x, _ := a.Number()
		y, _ := b.Number()
		return t.floatBinary(op, x, y)
	case a.IsBool() && b.IsBool() && (op == And || op == Or || op == Xor):
		return Bool(t.intBinary(op, a.Int(), b.Int()).Bool())
	}
	return t.intBinary(op, a.Int(), b.Int())
}

// ieeeBinary is float arithmetic that raises nothing, as numpy's.
func (t *Thread) ieeeBinary(op Op, x, y float64) (float64, bool) {
	switch op {
	case Add:
		return x + y, true
	case Sub:
		return x - y, true
	case Mul:
		return float64(x * y), true
	case Div:
		return x / y, true
	case FloorDiv, Mod:
		quotient, remainder := portable.DivMod(x, y)
		t.Work(workPerPow + max(math.Ilogb(quotient)%1024, 0)*4) // fmod takes a turn for each bit
		if op == Mod {
			return remainder, true
		}
		return quotient, true
	case Pow:
		if y == 2 {
			return float64(x * x), true
		}
		t.Work(workPerPow)
		return portable.Pow(x, y), true
	}
	return 0, false
}

var floatZeroDivision = map[Op]string{
	Div: "float division by zero", FloorDiv: "float floor division by zero", Mod: "float modulo",
}

func (t *Thread) floatBinary(op Op, x, y float64) Value {
	if y == 0 && op >= Div && op <= Mod {
		panic(t.Errorf(ZeroDivisionError, "%s", floatZeroDivision[op]))
	}
	result, ok := t.ieeeBinary(op, x, y)
	if !ok {
		return NotImplemented
	}
	if op == Pow && !isFinite(result) && isFinite(x) && isFinite(y) {
		switch {
		case x == 0:
			panic(t.Errorf(ZeroDivisionError, "0.0 cannot be raised to a negative power"))
		case math.IsNaN(result):
			panic(t.Refusef("a negative number to a fractional power is complex, which is not supported; " +
				"write math.copysign(abs(x) ** p, x)"))
		}
		const rangeErrno = 34
		panic(t.Raise(t.NewException(OverflowError, Int(rangeErrno), Text("Numerical result out of range"))))
	}
	return Float(result)
}

func isFinite(x float64) bool { return x-x == 0 }

func (t *Thread) intBinary(op Op, x, y int64) Value {
	switch op {
	case Add:
		return Int(t.addInts(x, y))
	case Sub:
		if difference := x - y; (difference < x) == (y > 0) {
			return Int(difference)
		}
		panic(t.Overflow())
	case Mul:
		return Int(t.mulInts(x, y))
	case Div:
		return Float(t.divideInts(x, y))
	case FloorDiv, Mod:
		return Int(t.floorDivide(op, x, y))
	case Pow:
		if y < 0 {
			return t.floatBinary(Pow, float64(x), float64(y))
		}
		return Int(t.powInts(x, y))
	case LShift, RShift:
		return Int(t.shift(op, x, y))
	case And:
		return Int(x & y)
	case Or:
		return Int(x | y)
	case Xor:
		return Int(x ^ y)
	}
	return NotImplemented
}

func (t *Thread) addInts(x, y int64) int64 {
	sum := x + y
	if (sum > x) != (y > 0) {
		panic(t.Overflow())
	}
	return sum
}

func (t *Thread) mulInts(x, y int64) int64 {
	high, low := bits.Mul64(uint64(x), uint64(y))
	signedHigh := int64(high) - x>>63&y - y>>63&x
	if signedHigh != int64(low)>>63 {
		panic(t.Overflow())
	}
	return int64(low)
}

func (t *Thread) divideInts(x, y int64) float64 {
	if y == 0 {
		panic(t.Errorf(ZeroDivisionError, "division by zero"))
	}
	if x == 0 || max(x, y) <= maxExactInt && min(x, y) >= -maxExactInt {
		return float64(x) / float64(y)
	}
	t.Work(10 * workPerPow)
	quotient, _ := big.NewRat(x, y).Float64()
	return quotient
}

func (t *Thread) floorDivide(op Op, x, y int64) int64 {
	switch {
	case y == 0 && op == Mod:
		panic(t.Errorf(ZeroDivisionError, "integer modulo by zero"))
	case y == 0:
		panic(t.Errorf(ZeroDivisionError, "integer division or modulo by zero"))
	case y == -1 && op == FloorDiv:
		return t.mulInts(x, -1)
	}
	quotient, remainder := x/y, x%y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if op == Mod {
		return remainder
	}
	return quotient
}

func (t *Thread) powInts(base, exponent int64) int64 {
	result := int64(1)
	for ; exponent > 0; exponent >>= 1 {
		t.Work(1)
		if exponent&1 == 1 {
			result = t.mulInts(result, base)
		}
		if exponent > 1 {
			base = t.mulInts(base, base)
		}
	}
	return result
}

func (t *Thread) shift(op Op, x, count int64) int64 {
	switch {
	case count < 0:
		panic(t.ValueErrorf("negative shift count"))
	case op == RShift:
		return x >> count
	case x<<count>>count != x:
		panic(t.Overflow())
	}
	return x << count
}

func (t *Thread) numberUnary(op Op, v Value) Value {
	if v.IsFloating() {
		const sign = 1 << 63
		switch op {
		case Neg:
			v.bits ^= sign
		case Abs:
			v.bits &^= sign
		case Invert:
			return NotImplemented
		}
		return v
	}
	switch n := v.Int(); {
	case v.IsNumpy():
		return NumpyUnary(t, op, v)
	case op == Invert:
		return Int(^n)
	case op == Neg || op == Abs && n < 0:
		return Int(t.mulInts(n, -1))
	default:
		return Int(n)
	}
}

// compareNumbers compares an int with a float exactly, unless either is numpy's, which rounds the int.
func compareNumbers(op Op, a, b Value) Value {
	switch {
	case a.IsInt() && b.IsInt():
		return Bool(Holds(op, a.Int(), b.Int()))
	case a.IsFloat() && b.IsFloat():
		return Bool(Holds(op, a.Float(), b.Float()))
	}
	x, _ := a.Number()
	y, _ := b.Number()
	numpy := a.IsNumpy() || b.IsNumpy()
	var holds bool
	switch {
	case !a.IsFloating() && !b.IsFloating():
		holds = Holds(op, a.Int(), b.Int())
	case numpy || x != y:
		holds = Holds(op, x, y)
	case a.IsFloat():
		holds = Holds(op.Swapped(), compareRounded(b.Int(), x), 0)
	default:
		holds = Holds(op, compareRounded(a.Int(), y), 0)
	}
	if numpy {
		return NpBool(holds)
	}
	return Bool(holds)
}

// compareRounded compares n with the float that it rounds to.
func compareRounded(n int64, rounded float64) int {
	if rounded >= 1<<63 {
		return -1
	}
	return cmp.Compare(n, int64(rounded))
}
