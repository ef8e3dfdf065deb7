package portable

import "math"

// Below this size the error function is summed from its series, and above it from a continued fraction.
const erfSeriesLimit = 3

func erfSeries(x float64) wide {
	term, ratio := wide{x, 0}, product(x, -x)
	var total wide
	for n := 0; math.Abs(term.hi) > math.Abs(x)*0x1p-85; n++ {
		total = total.add(term.div(whole(2*n + 1)))
		term = term.mul(ratio).div(whole(n + 1))
	}
	return total.mul(invSqrtPi.scale(2))
}

func erfcFraction(x float64) float64 {
	if x > 28 {
		return 0
	}
	denominator := wide{x, 0}
	for n := 48; n > 0; n-- {
		denominator = whole(n).scale(0.5).div(denominator).add(wide{x, 0})
	}
	mantissa, exponent := expParts(product(x, -x))
	return Ldexp(mantissa.mul(invSqrtPi).div(denominator).hi, exponent)
}

// Erf returns the error function of x.
func Erf(x float64) float64 {
	switch size := math.Abs(x); {
	case size < 0x1p-900 || math.IsNaN(x):
		return float64(x * (2 / math.SqrtPi))
	case size < erfSeriesLimit:
		return erfSeries(x).hi
	default:
		return math.Copysign(1-erfcFraction(size), x)
	}
}

// Erfc returns 1 - Erf(x), without the loss of that subtraction.
func Erfc(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case x >= erfSeriesLimit:
		return erfcFraction(x)
	case x <= -erfSeriesLimit:
		return 2 - erfcFraction(-x)
	}
	return one.add(erfSeries(x).neg()).hi
}
