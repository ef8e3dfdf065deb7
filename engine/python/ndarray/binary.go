package ndarray

import (
	"cmp"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"
)

// division is the work for one element of a remainder, which is slow for operands far apart in size.
const division = 32

var (
	narrowBools = binaryLoop{fault: Unsupported, problem: narrowResult}
	noFloats    = binaryLoop{fault: TypeError, problem: noLoop}
	either      = onBools(func(m, n int64) int64 { return m | n })
	both        = onBools(func(m, n int64) int64 { return m & n })
	justOne     = onBools(func(m, n int64) int64 { return m ^ n })
	greaterInt  = onInts(func(m, n int64) int64 { return max(m, n) })
	lesserInt   = onInts(func(m, n int64) int64 { return min(m, n) })
)

// The functions behind the binary operators.
var (
	Add = &Binary{"add", cheap, [3]binaryLoop{
		either, onInts(func(m, n int64) int64 { return m + n }), onFloats(func(x, y float64) float64 { return x + y }),
	}}
	Subtract = &Binary{"subtract", cheap, [3]binaryLoop{
		{fault: TypeError, problem: "numpy boolean %s, the `-` operator, is not supported, use the bitwise_xor, " +
			"the `^` operator, or the logical_xor function instead."},
		onInts(func(m, n int64) int64 { return m - n }), onFloats(func(x, y float64) float64 { return x - y }),
	}}
	Multiply = &Binary{"multiply", cheap, [3]binaryLoop{
		both, onInts(func(m, n int64) int64 { return m * n }), onFloats(func(x, y float64) float64 { return x * y }),
	}}
	Divide      = uniform("divide", cheap, onFloats(func(x, y float64) float64 { return x / y }))
	FloorDivide = &Binary{"floor_divide", division, [3]binaryLoop{narrowBools, onInts(floorDivInts), onFloats(floorDiv)}}
	Remainder   = &Binary{"remainder", division, [3]binaryLoop{narrowBools, onInts(moduloInts), onFloats(modulo)}}
	Power       = &Binary{"power", costly, [3]binaryLoop{narrowBools, onInts(powerInts), onFloats(portable.Pow)}}

	And = &Binary{"bitwise_and", cheap, [3]binaryLoop{both, {apply: both.apply, in: Int, out: Int}, noFloats}}
	Or  = &Binary{"bitwise_or", cheap, [3]binaryLoop{either, {apply: either.apply, in: Int, out: Int}, noFloats}}
	Xor = &Binary{"bitwise_xor", cheap, [3]binaryLoop{justOne, {apply: justOne.apply, in: Int, out: Int}, noFloats}}

	LeftShift = &Binary{"left_shift", cheap, [3]binaryLoop{
		narrowBools, onInts(func(m, n int64) int64 { return m << uint64(n) }), noFloats,
	}}
	RightShift = &Binary{"right_shift", cheap, [3]binaryLoop{
		narrowBools, onInts(func(m, n int64) int64 { return m >> uint64(n) }), noFloats,
	}}

	Less         = comparison("less", func(x, y float64) bool { return x < y })
	LessEqual    = comparison("less_equal", func(x, y float64) bool { return x <= y })
	Equal        = comparison("equal", func(x, y float64) bool { return x == y })
	NotEqual     = comparison("not_equal", func(x, y float64) bool { return x != y })
	Greater      = comparison("greater", func(x, y float64) bool { return x > y })
	GreaterEqual = comparison("greater_equal", func(x, y float64) bool { return x >= y })
)

// Maximum and Minimum give NaN if either operand is NaN, and the second of two that are equal.
var (
	Maximum = &Binary{"maximum", cheap, [3]binaryLoop{either, greaterInt, onFloats(maximum)}}
	Minimum = &Binary{"minimum", cheap, [3]binaryLoop{both, lesserInt, onFloats(minimum)}}
)

// Hypot is the length of the vector (x, y).
var Hypot = ofReals("hypot", costly, portable.Hypot)

func ofReals(name string, cost int, f func(x, y float64) float64) *Binary {
	return &Binary{name, cost, [3]binaryLoop{narrowBools, onFloats(f), onFloats(f)}}
}

// Binaries returns every function of two operands.
func Binaries() []*Binary {
	return []*Binary{
		Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Power, And, Or, Xor, LeftShift, RightShift,
		Less, LessEqual, Equal, NotEqual, Greater, GreaterEqual, Maximum, Minimum,
		ofReals("arctan2", costly, portable.Atan2), Hypot,
		ofReals("copysign", cheap, math.Copysign), ofReals("heaviside", cheap, heaviside),
		ofReals("logaddexp", 2*costly, logAddExp), ofReals("nextafter", cheap, math.Nextafter),
		uniform("float_power", costly, onFloats(portable.Pow)),
		uniform("logical_and", cheap, both), uniform("logical_or", cheap, either), uniform("logical_xor", cheap, justOne),
		{"fmax", cheap, [3]binaryLoop{either, greaterInt, onFloats(skippingNaN(maximum))}},
		{"fmin", cheap, [3]binaryLoop{both, lesserInt, onFloats(skippingNaN(minimum))}},
		{"fmod", division, [3]binaryLoop{narrowBools, onInts(remainderOfInts), onFloats(portable.Mod)}},
	}
}

func onFloats(f func(x, y float64) float64) binaryLoop {
	return binaryLoop{apply: f, in: Float, out: Float}
}

func onInts(f func(m, n int64) int64) binaryLoop {
	return binaryLoop{apply: func(x, y Cell) Cell { return IntCell(f(CellInt(x), CellInt(y))) }, in: Int, out: Int}
}

func onBools(f func(m, n int64) int64) binaryLoop {
	return binaryLoop{apply: onInts(f).apply, in: Bool, out: Bool}
}

func uniform(name string, cost int, l binaryLoop) *Binary {
	return &Binary{name, cost, [3]binaryLoop{l, l, l}}
}

func comparison(name string, holds func(x, y float64) bool) *Binary {
	ints := binaryLoop{in: Int, out: Bool, apply: func(x, y Cell) Cell {
		return boolCell(holds(float64(cmp.Compare(CellInt(x), CellInt(y))), 0))
	}}
	floats := binaryLoop{in: Float, out: Bool, apply: func(x, y Cell) Cell { return boolCell(holds(x, y)) }}
	return &Binary{name, cheap, [3]binaryLoop{ints, ints, floats}}
}

func maximum(x, y float64) float64 {
	if x > y || math.IsNaN(x) {
		return x
	}
	return y
}

func minimum(x, y float64) float64 {
	if x < y || math.IsNaN(x) {
		return x
	}
	return y
}

func skippingNaN(choose func(x, y float64) float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		switch {
		case math.IsNaN(x):
			return y
		case math.IsNaN(y):
			return x
		}
		return choose(x, y)
	}
}

func heaviside(x, atZero float64) float64 {
	if x == 0 {
		return atZero
	}
	return maximum(sign(x), 0)
}

func logAddExp(x, y float64) float64 {
	if x == y {
		return x + math.Ln2
	}
	return max(x, y) + portable.Log1p(portable.Exp(-math.Abs(x-y)))
}
