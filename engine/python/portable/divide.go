package portable

import (
	"math"
	"math/bits"
)

// Mod is C's fmod. math.Mod takes a turn for each bit of the quotient, and this one for each 64.
func Mod(x, y float64) float64 {
	switch size, period := math.Abs(x), math.Abs(y); {
	case size < period:
		return x
	case !finite(x) || !finite(y) || y == 0:
		return math.Mod(x, y)
	case size-period < period: // as for an angle that has just wrapped. This difference is exact
		return math.Copysign(size-period, x)
	}
	xFraction, xExponent := math.Frexp(math.Abs(x))
	yFraction, yExponent := math.Frexp(math.Abs(y))
	divisor := uint64(yFraction * (1 << 53))
	rest := uint64(xFraction*(1<<53)) % divisor
	for gap := xExponent - yExponent; gap > 0; gap -= 64 {
		shift := min(gap, 64)
		_, rest = bits.Div64(rest>>(64-shift), rest<<shift, divisor)
	}
	return math.Copysign(math.Ldexp(float64(rest), yExponent-53), x)
}

// DivMod returns Python's divmod(x, y), and numpy's answer where y is zero.
func DivMod(x, y float64) (quotient, remainder float64) {
	remainder = Mod(x, y)
	if y == 0 {
		return x / y, remainder
	}
	exact := (x - remainder) / y
	if remainder == 0 {
		remainder = math.Copysign(0, y)
	} else if (y < 0) != (remainder < 0) {
		remainder += y
		exact--
	}
	if exact == 0 {
		return math.Copysign(0, x/y), remainder
	}
	quotient = math.Floor(exact)
	if exact-quotient > 0.5 {
		quotient++
	}
	return quotient, remainder
}
