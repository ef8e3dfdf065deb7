package ndarray

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"
)

// The work for one element of a cheap function, and of one that sums a series.
const cheap, costly = 1, 12

const (
	noLoop = "ufunc '%s' not supported for the input types, and the inputs could not be safely coerced to any " +
		"supported types according to the casting rule ''safe''"
	narrowResult = "numpy's %s of bools gives a narrow dtype, which is not supported; convert them first with " +
		".astype(float) or .astype(int)"
)

// The functions behind the unary operators.
var (
	Negative = &Unary{"negative", cheap, [3]unaryLoop{
		{fault: TypeError, problem: "The numpy boolean %s, the `-` operator, is not supported, use the `~` operator " +
			"or the logical_not function instead."},
		onInt(func(n int64) int64 { return -n }),
		onFloat(func(x float64) float64 { return -x }),
	}}
	Positive = &Unary{"positive", cheap, [3]unaryLoop{{fault: TypeError, problem: noLoop}, same(Int), same(Float)}}
	Absolute = &Unary{"absolute", cheap, [3]unaryLoop{
		same(Bool), onInt(func(n int64) int64 { return max(n, -n) }), onFloat(math.Abs),
	}}
	Invert = &Unary{"invert", cheap, [3]unaryLoop{
		{apply: not, in: Bool, out: Bool}, onInt(func(n int64) int64 { return ^n }), {fault: TypeError, problem: noLoop},
	}}
)

// Unaries returns every function of one operand.
func Unaries() []*Unary {
	narrow := unaryLoop{fault: Unsupported, problem: narrowResult}
	ofReals := func(name string, cost int, f func(float64) float64) *Unary {
		return &Unary{name, cost, [3]unaryLoop{narrow, onFloat(f), onFloat(f)}}
	}
	rounding := func(name string, f func(float64) float64) *Unary {
		return &Unary{name, cheap, [3]unaryLoop{same(Bool), same(Int), onFloat(f)}}
	}
	test := func(name string, f func(float64) bool) *Unary {
		l := unaryLoop{apply: func(x Cell) Cell { return boolCell(f(x)) }, in: Float, out: Bool}
		return &Unary{name, cheap, [3]unaryLoop{l, l, l}}
	}
	return []*Unary{
		Negative, Positive, Absolute, Invert,
		ofReals("sqrt", 2, math.Sqrt), ofReals("cbrt", costly, portable.Cbrt),
		ofReals("fabs", cheap, math.Abs), ofReals("rint", cheap, math.RoundToEven),
		ofReals("exp", costly, portable.Exp), ofReals("exp2", costly, portable.Exp2),
		ofReals("expm1", costly, portable.Expm1), ofReals("log1p", costly, portable.Log1p),
		ofReals("log", costly, portable.Log), ofReals("log2", costly, portable.Log2),
		ofReals("log10", costly, portable.Log10),
		ofReals("sin", costly, portable.Sin), ofReals("arcsin", costly, portable.Asin),
		ofReals("cos", costly, portable.Cos), ofReals("arccos", costly, portable.Acos),
		ofReals("tan", costly, portable.Tan), ofReals("arctan", costly, portable.Atan),
		ofReals("sinh", costly, portable.Sinh), ofReals("arcsinh", costly, portable.Asinh),
		ofReals("cosh", costly, portable.Cosh), ofReals("arccosh", costly, portable.Acosh),
		ofReals("tanh", costly, portable.Tanh), ofReals("arctanh", costly, portable.Atanh),
		ofReals("deg2rad", cheap, func(x float64) float64 { return x * (math.Pi / 180) }),
		ofReals("rad2deg", cheap, func(x float64) float64 { return x * (180 / math.Pi) }),
		rounding("floor", math.Floor), rounding("ceil", math.Ceil), rounding("trunc", math.Trunc),
		test("isnan", math.IsNaN), test("isfinite", finite), test("signbit", math.Signbit),
		test("isinf", func(x float64) bool { return math.IsInf(x, 0) }),
		test("logical_not", func(x float64) bool { return x == 0 }),
		{"square", cheap, [3]unaryLoop{
			narrow, onInt(func(n int64) int64 { return n * n }), onFloat(func(x float64) float64 { return x * x }),
		}},
		{"sign", cheap, [3]unaryLoop{
			{fault: TypeError, problem: noLoop}, onInt(func(n int64) int64 { return min(max(n, -1), 1) }), onFloat(sign),
		}},
		{"reciprocal", cheap, [3]unaryLoop{
			narrow,
			{apply: func(x Cell) Cell { return FloatScalar(1 / x).As(Int) }, in: Float, out: Int},
			onFloat(func(x float64) float64 { return 1 / x }),
		}},
	}
}

func onFloat(f func(float64) float64) unaryLoop { return unaryLoop{apply: f, in: Float, out: Float} }

func onInt(f func(int64) int64) unaryLoop {
	return unaryLoop{apply: func(x Cell) Cell { return IntCell(f(CellInt(x))) }, in: Int, out: Int}
}

func same(dtype DType) unaryLoop {
	return unaryLoop{apply: func(x Cell) Cell { return x }, in: dtype, out: dtype}
}

func not(x Cell) Cell { return IntCell(CellInt(x) ^ 1) }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func sign(x float64) float64 {
	switch {
	case x == 0:
		return 0
	case math.IsNaN(x):
		return x
	}
	return math.Copysign(1, x)
}
