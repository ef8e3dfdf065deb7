package stdlib

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"
)

// workPerTranscendental is the cost of a sine or a logarithm.
const workPerTranscendental = 15

func mathMembers() map[string]value {
	members := object.Functions(
		object.NewBuiltin("log(x, base=, /)", logarithm),
		object.NewBuiltin("pow(x, y, /)", power),
		object.NewBuiltin("ldexp(x, i, /)", ldexp),
		object.NewBuiltin("frexp(x, /)", frexp),
		object.NewBuiltin("modf(x, /)", modf),
		object.NewBuiltin("isclose(a, b, *, rel_tol=, abs_tol=)", isClose),
		object.NewBuiltin("hypot(*coordinates)", hypot),
		object.NewBuiltin("dist(p, q, /)", distance),
		object.NewBuiltin("fsum(seq, /)", exactSum),
		object.NewBuiltin("sumprod(p, q, /)", sumOfProducts),
		object.NewBuiltin("prod(iterable, /, *, start=)", product),
		object.NewBuiltin("factorial(n, /)", factorial),
		object.NewBuiltin("perm(n, k=, /)", permutations),
		object.NewBuiltin("comb(n, k, /)", combinations),
		object.NewBuiltin("gcd(*integers)", gcd),
		object.NewBuiltin("lcm(*integers)", lcm),
		object.NewBuiltin("isqrt(n, /)", integerRoot),
		rounding("floor", math.Floor),
		rounding("ceil", math.Ceil),
		rounding("trunc", math.Trunc),
		floatTest("isnan", math.IsNaN),
		floatTest("isinf", isInf),
		floatTest("isfinite", isFinite),
		ofTwoFloats("atan2(y, x, /)", workPerTranscendental, portable.Atan2),
		ofTwoFloats("copysign(x, y, /)", 0, math.Copysign),
		ofTwoFloats("nextafter(x, y, /, ...)", 0, nextAfter),
		ofTwoFloats("fmod(x, y, /)", workPerDivision, portable.Mod),
		ofTwoFloats("remainder(x, y, /)", workPerDivision, remainder),
	)
	addFloatFunctions(members)
	members["pi"], members["tau"], members["e"] = object.Float(math.Pi), object.Float(2*math.Pi), object.Float(math.E)
	members["inf"], members["nan"] = object.Float(math.Inf(1)), object.Float(math.NaN())
	return members
}

// workPerDivision is the cost of a remainder, which takes longer the further apart its operands are.
const workPerDivision = 100

// workPerSeries is the cost of the error function or the gamma function.
const workPerSeries = 300

// remainder first takes off whole pairs of y, exactly, which math.Remainder would do a bit at a time.
func remainder(x, y float64) float64 { return math.Remainder(portable.Mod(x, y+y), y) }

func addFloatFunctions(members map[string]value) {
	type functions = map[string]func(float64) float64
	add := func(work int, infinite func(*thread) *object.Exception, table functions) {
		for name, f := range table {
			members[name] = object.Of(object.NewBuiltin(name+"(x, /)", func(t *thread, args []value) value {
				t.Work(work)
				return object.Float(checked(t, f, t.ToFloat(args[0]), infinite))
			}))
		}
	}
	const pi float64 = math.Pi
	add(0, nil, functions{
		"sqrt": math.Sqrt, "fabs": math.Abs, "ulp": ulp,
		"degrees": func(x float64) float64 { return x * (180 / pi) },
		"radians": func(x float64) float64 { return x * (pi / 180) },
	})
	add(workPerTranscendental, domainError, functions{
		"sin": portable.Sin, "cos": portable.Cos, "tan": portable.Tan,
		"asin": portable.Asin, "acos": portable.Acos, "atan": portable.Atan,
		"tanh": portable.Tanh, "asinh": portable.Asinh, "acosh": portable.Acosh, "atanh": portable.Atanh,
		"log2": portable.Log2, "log10": portable.Log10, "log1p": portable.Log1p,
		"cbrt": portable.Cbrt,
	})
	add(workPerSeries, rangeError, functions{
		"erf": portable.Erf, "erfc": portable.Erfc, "gamma": gamma, "lgamma": logGamma,
	})
	add(workPerTranscendental, rangeError, functions{
		"exp": portable.Exp, "exp2": portable.Exp2, "expm1": portable.Expm1, "sinh": portable.Sinh, "cosh": portable.Cosh,
	})
}

func domainError(t *thread) *object.Exception { return t.ValueErrorf("math domain error") }

func rangeError(t *thread) *object.Exception {
	return t.Errorf(object.OverflowError, "math range error")
}

// gamma gives NaN at zero, where Python raises a domain error.
func gamma(x float64) float64 {
	if x == 0 {
		return math.NaN()
	}
	return portable.Gamma(x)
}

// logGamma gives NaN at the poles, for the same reason.
func logGamma(x float64) float64 {
	if x <= 0 && x == math.Floor(x) && isFinite(x) {
		return math.NaN()
	}
	return portable.LogGamma(x)
}

func isInf(x float64) bool    { return math.IsInf(x, 0) }
func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// checked returns f(x). It raises if a number becomes NaN or, where infinite is set, if a finite one becomes infinite.
func checked(t *thread, f func(float64) float64, x float64, infinite func(*thread) *object.Exception) float64 {
	y := f(x)
	switch {
	case isFinite(y):
	case math.IsNaN(y) && !math.IsNaN(x):
		panic(domainError(t))
	case isFinite(x) && infinite != nil:
		panic(infinite(t))
	}
	return y
}

func ofTwoFloats(signature string, work int, f func(x, y float64) float64) *object.Builtin {
	return object.NewBuiltin(signature, func(t *thread, args []value) value {
		t.Work(work)
		x, y := t.ToFloat(args[0]), t.ToFloat(args[1])
		result := f(x, y)
		if math.IsNaN(result) && !math.IsNaN(x) && !math.IsNaN(y) {
			panic(domainError(t))
		}
		return object.Float(result)
	})
}

func floatTest(name string, test func(float64) bool) *object.Builtin {
	return object.NewBuiltin(name+"(x, /)", func(t *thread, args []value) value {
		return object.Bool(test(t.ToFloat(args[0])))
	})
}

func rounding(name string, round func(float64) float64) *object.Builtin {
	method := object.NewName("__" + name + "__")
	return object.NewBuiltin(name+"(x, /)", func(t *thread, args []value) value {
		x := args[0]
		if !x.IsScalar() {
			if result, ok := t.CallSpecial(x, method); ok {
				return result
			}
			x = x.Plain()
		}
		switch {
		case x.IsInt() || x.IsBool():
			return object.Int(x.Int())
		case name == "trunc" && !x.Type().IsSubtype(object.FloatType):
			panic(t.TypeErrorf("type %s doesn't define __trunc__ method", x.TypeName()))
		}
		return object.Int(t.FloatToInt(round(t.ToFloat(x))))
	})
}

func logarithm(t *thread, args []value) value {
	t.Work(2 * workPerTranscendental)
	result := object.Float(checked(t, portable.Log, t.ToFloat(args[0]), domainError))
	if args[1].IsAbsent() {
		return result
	}
	return t.Binary(object.Div, result, object.Float(checked(t, portable.Log, t.ToFloat(args[1]), domainError)))
}

func power(t *thread, args []value) value {
	t.Work(2 * workPerTranscendental)
	x, y := t.ToFloat(args[0]), t.ToFloat(args[1])
	result := portable.Pow(x, y)
	switch {
	case isFinite(result) || !isFinite(x) || !isFinite(y):
		return object.Float(result)
	case math.IsNaN(result) || x == 0:
		panic(domainError(t))
	}
	panic(rangeError(t))
}

func ldexp(t *thread, args []value) value {
	x, exponent := t.ToFloat(args[0]), args[1].Plain()
	if !exponent.IsInt() && !exponent.IsBool() {
		panic(t.TypeErrorf("Expected an int as second argument to ldexp."))
	}
	const beyondAnyFloat = 5000
	scale := func(x float64) float64 {
		return math.Ldexp(x, int(min(max(exponent.Int(), -beyondAnyFloat), beyondAnyFloat)))
	}
	return object.Float(checked(t, scale, x, rangeError))
}

func frexp(t *thread, args []value) value {
	mantissa, exponent := math.Frexp(t.ToFloat(args[0]))
	return t.NewTuple(object.Float(mantissa), object.Int(int64(exponent)))
}

func modf(t *thread, args []value) value {
	x := t.ToFloat(args[0])
	whole, fraction := math.Modf(x)
	if isInf(x) {
		fraction = math.Copysign(0, x)
	}
	return t.NewTuple(object.Float(fraction), object.Float(whole))
}

func nextAfter(x, y float64) float64 {
	if x == y {
		return y // with its sign, if it is zero
	}
	return math.Nextafter(x, y)
}

func ulp(x float64) float64 {
	x = math.Abs(x)
	switch {
	case !isFinite(x):
		return x
	case x == math.MaxFloat64:
		return x - math.Nextafter(x, 0)
	}
	return math.Nextafter(x, math.Inf(1)) - x
}

func isClose(t *thread, args []value) value {
	a, b := t.ToFloat(args[0]), t.ToFloat(args[1])
	relative, absolute := t.ToFloat(args[2].Or(object.Float(1e-9))), t.ToFloat(args[3].Or(object.Float(0)))
	switch {
	case relative < 0 || absolute < 0:
		panic(t.ValueErrorf("tolerances must be non-negative"))
	case a == b || isInf(a) || isInf(b):
		return object.Bool(a == b)
	}
	gap := math.Abs(a - b)
	return object.Bool(gap <= math.Abs(relative*a) || gap <= math.Abs(relative*b) || gap <= absolute)
}
