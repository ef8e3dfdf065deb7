package stdlib

import (
	"math"
	"math/big"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// statisticsMembers are the computations that CPython does in exact fractions, rounding only at the end.
func statisticsMembers() map[string]value {
	return object.Functions(
		object.NewBuiltin("_sum_over(data, divisor, root, /)", func(t *thread, args []value) value {
			s := summarize(t, args[0])
			return s.result(t, &s.sum.total, t.ToInt(args[1]), args[2].Bool())
		}),
		object.NewBuiltin("_spread_over(data, divisor, root, /)", func(t *thread, args []value) value {
			s := summarize(t, args[0])
			spread := new(big.Float).SetPrec(exactBits).SetInt64(s.count)
			spread.Mul(spread, &s.squares.total)
			spread.Sub(spread, new(big.Float).Mul(&s.sum.total, &s.sum.total))
			return s.result(t, spread, s.count*t.ToInt(args[1]), args[2].Bool())
		}),
	)
}

type summary struct {
	count        int64
	sum, squares accumulator
	kind         object.Kind // of the result: the widest of int, float and numpy's float in the data
}

func summarize(t *thread, data value) *summary {
	const largestExactInt = 1 << 53
	s := &summary{kind: object.KindInt}
	for item := range t.Each(data) {
		x, isNumber := item.Number()
		switch kind := item.Kind(); {
		case item == object.None || item.Type() == object.StrType:
			panic(t.TypeErrorf("can't convert type '%s' to numerator/denominator", item.TypeName()))
		case kind == object.KindFloat || kind == object.KindNpFloat:
			s.kind = max(s.kind, kind)
		case !isNumber || item.IsNumpy() || math.Abs(x) >= largestExactInt:
			panic(t.Refusef("statistics of this %s are not supported; convert it with float()", item.TypeName()))
		}
		s.count++
		s.sum.addProduct(t, x, 1)
		s.squares.addProduct(t, x, x)
	}
	return s
}

// result returns the quotient, or its square root, in the type that CPython gives it.
func (s *summary) result(t *thread, numerator *big.Float, divisor int64, root bool) value {
	t.Work(20 * workPerBigInt)
	const ample = 256 // bits, so that rounding twice does no harm
	quotient := new(big.Float).SetPrec(ample).Quo(numerator, new(big.Float).SetInt64(divisor))
	if root {
		if s.sum.nonFinite != 0 {
			panic(t.Refusef("the standard deviation of nan or inf is not supported; filter with math.isfinite"))
		}
		quotient.Sqrt(quotient)
	}
	x, _ := quotient.Float64()
	switch {
	case s.sum.nonFinite != 0:
		x = s.sum.nonFinite
	case isInf(x):
		panic(t.Errorf(object.OverflowError, "integer division result too large for a float"))
	}
	switch {
	case root:
	case s.kind == object.KindNpFloat:
		return object.NpFloat(x)
	case s.kind == object.KindInt && quotient.IsInt():
		whole, _ := quotient.Int(nil)
		return fromBig(t, whole)
	}
	return object.Float(x)
}
